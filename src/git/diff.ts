import { generatedFiles } from "./generated.ts";
import { streamGit } from "./git.ts";
import { DIFF_TREE, readDiff, TEXT_LIMIT_MB } from "./read-diff.ts";
import { inStore, type Store, storeBytes } from "./store.ts";

export { changedFiles } from "./read-diff.ts";

interface PreparedDiff {
  patch: string;
  omitted: { path: string; reason: string }[];
}

/**
 * The diff for a reviewer, in at most `maxChars`. Each changed file is in `patch` whole, or named in `omitted`,
 * except the `plan`, whose only changes are the engine's own ticks.
 */
export async function prepareDiff(
  store: Store,
  from: string,
  to: string,
  maxChars: number,
  plan?: string,
): Promise<PreparedDiff> {
  const { files, patches } = await readDiff(store, from, to, 3);
  const paths = files.map((file) => file.path);
  let generated: Map<string, string> | undefined;
  const diff: PreparedDiff = { patch: "", omitted: [] };
  for await (const [{ path, status, added, removed, binary }, patch] of patches) {
    // Inside the loop, so that a failure here also ends the git that is writing the patches.
    generated ??= await generatedFiles(store, from, paths);
    if (path === plan) continue;
    const omit = (reason: string) => diff.omitted.push({ path, reason });
    const size = `${status}, +${added} -${removed} lines`;
    if (binary) omit(`binary or over ${TEXT_LIMIT_MB} MB (${status})`);
    else if (generated.has(path)) omit(`${generated.get(path)} (${size})`);
    else if (diff.patch.length + patch.length > maxChars) omit(`does not fit (${size})`);
    else diff.patch += patch;
  }
  return diff;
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
