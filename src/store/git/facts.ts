// What the engine looks for in a change: conflict markers, instructions for agents, large files and secrets.
import type { Change } from "../../vocabulary.ts";
import { DIFF_TREE, readDiff } from "./diff.ts";
import { fieldsOf, gitFailure, tryGit } from "./git.ts";
import { inStore, type Store, storeGit } from "./store.ts";

interface Inspection {
  files: string[];
  /** Files to which the change adds conflict markers. */
  conflictMarkers: string[];
  /** Sentences for the reviewers. Text from the change appears in them only as a JSON string. */
  facts: string[];
}

export async function inspectChange(store: Store, change: Change): Promise<Inspection> {
  const diff = await readDiff(store, change.base, change.tree, 0);
  const conflictMarkers: string[] = [];
  const facts: string[] = [];
  for await (const [file, patch] of diff.patches) {
    if (addsConflictMarkers(file.path, addedLines(patch))) conflictMarkers.push(file.path);
    if (instructsAgents(file.path)) {
      facts.push(`${JSON.stringify(file.path)}, which instructs or configures agents, was ${file.status}.`);
    }
  }
  return { files: diff.files.map((file) => file.path), conflictMarkers, facts };
}

function addedLines(patch: string): string[] {
  const start = patch.indexOf("\n@@");
  const lines = start < 0 ? [] : patch.slice(start).split("\n");
  return lines.filter((line) => line.startsWith("+")).map((line) => line.slice(1));
}

/** The engine's own merges label each side with a commit id. */
const OWN_MARKER = /^(<{7}|>{7}) [0-9a-f]{40}/;
const FENCE = /^\s*(```|~~~)/;
const TEST_DATA = /(^|\/)(_*fixtures?_*|testdata|__snapshots__)\//;

/**
 * Whether these lines, added to this file, leave a conflict unresolved. Test data and fenced Markdown may show a
 * conflict on purpose, and a line of equals signs alone underlines a heading.
 */
function addsConflictMarkers(path: string, added: string[]): boolean {
  if (added.some((line) => OWN_MARKER.test(line))) return true;
  if (TEST_DATA.test(path)) return false;
  const lines = /\.mdx?$/i.test(path) ? outsideFences(added) : added;
  return [/^<{7}(\s|$)/, /^>{7}(\s|$)/].every((marker) => lines.some((line) => marker.test(line)));
}

function outsideFences(lines: string[]): string[] {
  let fenced = false;
  return lines.filter((line) => {
    if (FENCE.test(line)) fenced = !fenced;
    return !fenced;
  });
}

const LARGE_MB = 10;
/** Where GitHub starts to warn of a file. */
const MOST_MB = 50;

/**
 * Reviewers cannot read a large file, and it stays in the history for good. So each is a fact for them, and one that
 * grows past the limit is a problem for the builder, unless it is among the `expected` paths.
 */
export async function largeFiles(
  store: Store,
  { base, tree }: Pick<Change, "base" | "tree">,
  expected: string[],
): Promise<{ facts: string[]; problems: string[] }> {
  // Two fields for each file: its modes, ids and status, then its path.
  const fields = fieldsOf(await storeGit(store, [...DIFF_TREE, "-z", "--diff-filter=d", base, tree, "--"]));
  const paths = fields.filter((_, index) => index % 2 === 1);
  const ids = fields.flatMap((field, index) => (index % 2 === 0 ? field.split(" ").slice(2, 4) : []));
  const input = ids.map((id) => `${id}\n`).join("");
  const sizes = (await storeGit(store, ["cat-file", "--batch-check=%(objectsize)"], { input }))
    .split("\n")
    .map((line) => (Number(line) || 0) / 2 ** 20);

  const facts: string[] = [];
  const problems: string[] = [];
  for (const [index, path] of paths.entries()) {
    const [before = 0, after = 0] = sizes.slice(2 * index, 2 * index + 2);
    const size = `has ${Math.ceil(after)} MB`;
    if (after > LARGE_MB) facts.push(`${JSON.stringify(path)} ${size}.`);
    if (after > MOST_MB && before <= MOST_MB && !expected.includes(path)) {
      problems.push(
        `${path} ${size}, and a file over ${MOST_MB} MB lands only if its task lists it. Delete or ignore it, or keep it in Git LFS.`,
      );
    }
  }
  return { facts, problems };
}

const INSTRUCTIONS = /^((agents?|claude|gemini|qwen)(\.local|\.override)?|copilot-instructions)\.md$/;
const SETTINGS = /^(deputant\.json|opencode\.jsonc?|\.mcp\.json|\.(cursor|windsurf|cline)rules|\.aider\.conf\.yml)$/;
const FOLDERS = /^\.(claude|codex|gemini|qwen|agents?|opencode|cursor|windsurf|deputant)$/;

/**
 * Whether an agent that works in the tree would take instructions or settings from this path. Case is ignored, as it
 * is on macOS, and a folder's name counts by itself, since it may be a link.
 */
export function instructsAgents(path: string): boolean {
  const names = path.toLowerCase().split("/");
  return names.some((name) => INSTRUCTIONS.test(name) || SETTINGS.test(name) || FOLDERS.test(name));
}

const PATHS_AT_ONCE = 200;

/**
 * For the builder: where these files hold a secret, binary files too. A value that the base already holds, such as
 * the password of a local database, is no secret.
 */
export async function copiedSecrets(
  store: Store,
  { base, tree, files }: Pick<Change, "base" | "tree"> & { files: string[] },
  secrets: string[],
): Promise<string[]> {
  const values = secrets.map(longestLine).filter(Boolean);
  if (values.length === 0) return [];
  const isPublic = new Map<string, boolean>();
  const places = new Map<string, string>();
  for (let from = 0; from < files.length; from += PATHS_AT_ONCE) {
    const paths = files.slice(from, from + PATHS_AT_ONCE);
    const found = await search(store, values, ["--null", "--line-number", "--only-matching", tree, "--", ...paths]);
    for (const [, path = "", line, value = ""] of found?.matchAll(/[0-9a-f]+:([^\0]+)\0(\d+)\0([^\n]*)/g) ?? []) {
      if (!isPublic.has(value)) isPublic.set(value, (await search(store, [value], ["--quiet", base])) !== undefined);
      if (!isPublic.get(value) && !places.has(path)) places.set(path, `${path}:${line}`);
    }
  }
  return [...places.values()].map(
    (place) =>
      `${place} holds the value of a secret from the environment or an untracked file. Read it from there at run time, or use a made-up value.`,
  );
}

/** Git searches line by line, and the short lines of a key, such as its header, are no secret. */
function longestLine(secret: string): string {
  return secret.split(/\r?\n/).reduce((longest, line) => (line.length > longest.length ? line : longest));
}

/** `undefined` where nothing matches. The values go through stdin, since any process can read a command line. */
async function search(store: Store, values: string[], args: string[]): Promise<string | undefined> {
  const grep = ["grep", "--text", "--fixed-strings", "-f", "-", ...args];
  const { code, stdout, stderr } = await tryGit(store.path, grep, inStore(store, { input: values.join("\n") }));
  if (code > 1) throw gitFailure(store.path, grep, stderr);
  return code === 0 ? stdout : undefined;
}
