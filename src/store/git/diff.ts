// The difference between two trees: as a list of files, as a reviewer's diff, and as a person's.
import { posix } from "node:path";
import { fieldsOf, joinFields, streamGit } from "./git.ts";
import { readFiles } from "./objects.ts";
import { inStore, type Store, storeBytes, storeGit, withScratchIndex } from "./store.ts";

export interface ChangedFile {
  path: string;
  status: "added" | "modified" | "deleted";
  added: number;
  removed: number;
  /** Also true for text over `TEXT_LIMIT_MB`. */
  binary: boolean;
}

export const DIFF_TREE = ["diff-tree", "-r", "--no-renames", "--ignore-submodules=none"];
const LISTING = [...DIFF_TREE, "-z", "--raw", "--numstat"];

/** Git prints no lines for a larger file, which bounds the size of one file's patch. */
const TEXT_LIMIT_MB = 8;
const config = { "core.bigFileThreshold": `${TEXT_LIMIT_MB}m` };

/** A renamed file is one deleted and one added. */
export async function changedFiles(store: Store, from: string, to: string): Promise<ChangedFile[]> {
  return parseListing(await storeGit(store, [...LISTING, from, to, "--"], { config }));
}

/** One git call, read one file's patch at a time. `patches` has to be read to its end. */
export async function readDiff(
  store: Store,
  from: string,
  to: string,
  contextLines: number,
): Promise<{ files: ChangedFile[]; patches: AsyncGenerator<[ChangedFile, string]> }> {
  const args = [...LISTING, `--unified=${contextLines}`, from, to, "--"];
  const sections = splitSections(streamGit(store.path, args, inStore(store, { config })));
  const files = parseListing((await sections.next()).value ?? "");
  return { files, patches: pair(files, sections) };
}

/** Yields the listing, then each patch. A line of a file cannot pass for a header, since it starts with its sign. */
async function* splitSections(chunks: AsyncIterable<string>): AsyncGenerator<string, undefined> {
  const header = "diff --git ";
  let boundary = "\0\0";
  let section = "";
  let unread = "";
  for await (const chunk of chunks) {
    unread += chunk;
    for (let at = unread.indexOf(boundary + header); at >= 0; at = unread.indexOf(boundary + header)) {
      yield section + unread.slice(0, at + 1);
      section = "";
      unread = unread.slice(at + boundary.length);
      boundary = "\n";
    }
    // The last few characters may be the start of a header that ends in the next chunk.
    const held = header.length + boundary.length;
    section += unread.slice(0, -held);
    unread = unread.slice(-held);
  }
  yield section + unread;
}

/** Patches come in the listing's order. A file that became a link, or the reverse, has two: out, then in. */
async function* pair(files: ChangedFile[], sections: AsyncIterable<string>): AsyncGenerator<[ChangedFile, string]> {
  let index = 0;
  let patch = "";
  for await (const section of sections) {
    const file = files[index];
    if (!file) throw new Error("git printed more patches than it listed files.");
    patch += section;
    if (file.status === "modified" && /^[^\n]*\ndeleted file mode /.test(section)) continue;
    yield [file, patch];
    patch = "";
    index++;
  }
}

/** Two fields for each file (its modes and status, its path), then one for each (its counts). */
function parseListing(listing: string): ChangedFile[] {
  const fields = listing.split("\0");
  const count = Math.floor(fields.length / 3);
  return Array.from({ length: count }, (_, index) => {
    const letter = fields[2 * index]?.at(-1);
    const [added, removed] = fields[2 * count + index]?.split("\t", 2) ?? [];
    return {
      path: fields[2 * index + 1] ?? "",
      status: letter === "A" ? "added" : letter === "D" ? "deleted" : "modified",
      added: Number(added) || 0,
      removed: Number(removed) || 0,
      binary: added === "-",
    };
  });
}

export interface PreparedDiff {
  /** By path, in git's order. */
  patches: Map<string, string>;
  omitted: { path: string; reason: string }[];
  /** Those in `patches` that are text with a NUL byte, which git takes for binary. */
  disguised: string[];
}

/** Each costs a git call, so a change of many binary files is searched for text only this far. */
const BINARIES_TRIED = 50;
const MEDIA = /\.(png|jpe?g|gif|webp|ico|woff2?|[ot]tf|pdf|zip|gz|jar|mp[34]|wasm)$/i;

/**
 * The diff for a reviewer, in at most `maxBytes`. Each changed file is in `patches` whole, or named in `omitted`,
 * except the `plan`, whose only changes are the engine's own ticks.
 */
export async function prepareDiff(
  store: Store,
  from: string,
  to: string,
  maxBytes: number,
  plan?: string,
): Promise<PreparedDiff> {
  const { files, patches } = await readDiff(store, from, to, 3);
  const paths = files.map((file) => file.path);
  const suspects = files.filter(({ path, binary }) => binary && !MEDIA.test(path)).slice(0, BINARIES_TRIED);
  let generated: Map<string, string> | undefined;
  let room = maxBytes;
  const diff: PreparedDiff = { patches: new Map(), omitted: [], disguised: [] };
  for await (const [file, printed] of patches) {
    const { path, status, added, removed, binary } = file;
    // Inside the loop, so that a failure here also ends the git that is writing the patches.
    generated ??= await generatedFiles(store, from, paths);
    if (path === plan) continue;
    const omit = (reason: string) => diff.omitted.push({ path, reason });
    const size = `${status}, +${added} -${removed} lines`;
    const patch = binary ? suspects.includes(file) && (await patchAsText(store, [from, to], path, room)) : printed;
    if (!patch) omit(`binary or over ${TEXT_LIMIT_MB} MB (${status})`);
    else if (generated.has(path)) omit(`${generated.get(path)} (${size})`);
    else if (Buffer.byteLength(patch) > room) omit(`does not fit (${size})`);
    else {
      diff.patches.set(path, patch.replace(/\0+/g, "␀"));
      room -= Buffer.byteLength(patch);
      if (binary) diff.disguised.push(path);
    }
  }
  return diff;
}

/** The patch of a file that git takes for binary, if its lines are text apart from NUL bytes, and it is short enough. */
async function patchAsText(store: Store, range: string[], path: string, most: number): Promise<string | undefined> {
  const args = [...DIFF_TREE, "--patch", "--text", ...range, "--", path];
  let patch = "";
  for await (const chunk of streamGit(store.path, args, inStore(store))) {
    patch += chunk;
    if (patch.length > most) return undefined;
  }
  // The text of its hunks, without their headers and signs.
  const lines = patch.slice(patch.indexOf("\n@@")).replace(/^[@\\].*|^.|\0|\s/gm, "");
  const odd = lines.match(/[\p{Cc}\ufffd]/gu)?.length ?? 0;
  return odd * 10 < lines.length ? patch : undefined;
}

/** The whole diff for a person, with renames shown as renames. It comes in pieces, since it may be of any size. */
export function streamDiff(store: Store, from: string, to: string): AsyncGenerator<string> {
  return streamGit(store.path, patchArguments(from, to), inStore(store));
}

/** The same as one text. Throws where that would be over 100 MB. */
export async function fullDiff(store: Store, from: string, to: string): Promise<string> {
  return (await storeBytes(store, patchArguments(from, to))).toString();
}

function patchArguments(from: string, to: string): string[] {
  return [...DIFF_TREE, "--find-renames", "--patch", from, to, "--"];
}

// Files that tools write, and that a reviewer need not read line by line.

const LOCKFILE =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go(\.work)?\.sum|packages\.lock\.json|[^/]+\.lock)$/;
const GENERATED = /\.(min\.(js|css)|(js|css)\.map|pb\.go)$|_pb2(_grpc)?\.py$/;

/** Maps each such path to "lockfile" or "generated". Only the attributes in `base` count, so a change cannot exempt itself. */
async function generatedFiles(store: Store, base: string, paths: string[]): Promise<Map<string, string>> {
  const marked = await markedAsGenerated(store, base, paths);
  const kinds = new Map<string, string>();
  for (const path of paths) {
    if (LOCKFILE.test(path)) kinds.set(path, "lockfile");
    else if (GENERATED.test(path) || marked.has(path)) kinds.set(path, "generated");
  }
  return kinds;
}

async function markedAsGenerated(store: Store, base: string, paths: string[]): Promise<Set<string>> {
  const found = await readFiles(store, base, paths.flatMap(attributeFilesFor));
  const files = [...found].filter(([, { content }]) => content.includes("linguist-generated"));
  if (files.length === 0) return new Set();

  // Git 2.39 reads attributes from an index but not from a tree.
  const answers = await withScratchIndex(async (env) => {
    const entries = joinFields(files.map(([path, { id }]) => `100644 ${id}\t${path}`));
    await storeGit(store, ["update-index", "-z", "--index-info"], { env, input: entries });
    const args = ["check-attr", "--cached", "-z", "--stdin", "linguist-generated"];
    return fieldsOf(await storeGit(store, args, { env, input: joinFields(paths) }));
  });
  return new Set(paths.filter((_, index) => ["set", "true"].includes(answers[3 * index + 2] ?? "")));
}

function attributeFilesFor(path: string): string[] {
  const folder = posix.dirname(path);
  return [posix.join(folder, ".gitattributes"), ...(folder === "." ? [] : attributeFilesFor(folder))];
}
