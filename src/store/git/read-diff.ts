// Git's account of the difference between two trees, parsed.
import { streamGit } from "./git.ts";
import { inStore, type Store, storeGit } from "./store.ts";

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
export const TEXT_LIMIT_MB = 8;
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
