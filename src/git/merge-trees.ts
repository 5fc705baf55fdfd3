// Merging two commits in the store, which itself heeds no attribute, so that no change chooses how it is merged.
import { fieldsOf, git, gitFailure, tryGit } from "./git.ts";
import { changedFiles } from "./read-diff.ts";
import { replaceFiles } from "./replace-files.ts";
import { inStore, PLAIN_INDEX, type Store, withScratchIndex, withStoreObjects } from "./store.ts";

interface Merged {
  tree: string;
  conflicts: string[];
}

/** The values of the `merge` attribute under which git merges as the store does. */
const AS_TEXT = ["unspecified", "set", "text"];

/**
 * With `rulesFrom`, files are merged as that commit's attributes say: `merge=union` keeps both sides, and a file that
 * both changed conflicts if it is not to be merged as text. A merge driver of the user's is never run.
 */
export async function mergeTrees(store: Store, ours: string, theirs: string, rulesFrom?: string): Promise<Merged> {
  const plain = await mergeWith(store, ours, theirs, "text");
  if (!rulesFrom) return plain;
  const sides = await Promise.all([ours, theirs].map((side) => changedFiles(store, side, plain.tree)));
  const fromTheirs = new Set(sides[0]?.map(({ path }) => path));
  const blended = sides[1]?.map(({ path }) => path).filter((path) => fromTheirs.has(path)) ?? [];
  const drivers = await driversOf(store, rulesFrom, blended);
  const special = blended.filter((path) => !AS_TEXT.includes(drivers.get(path) ?? "unspecified"));
  if (special.length === 0) return plain;

  const union = await mergeWith(store, ours, theirs, "union");
  const joined = special.filter((path) => drivers.get(path) === "union" && !union.conflicts.includes(path));
  return {
    tree: await replaceFiles(store, plain.tree, Object.fromEntries(joined.map((path) => [path, { from: union.tree }]))),
    conflicts: [...new Set([...plain.conflicts, ...special])].filter((path) => !joined.includes(path)),
  };
}

async function mergeWith(store: Store, ours: string, theirs: string, driver: "text" | "union"): Promise<Merged> {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
  // Guessing that a folder was renamed moves files where no one put them, or fails without naming a file.
  const config = { "merge.directoryRenames": "false", "merge.default": driver };
  const { code, stdout, stderr } = await tryGit(store.path, args, inStore(store, { config }));
  const [tree, ...conflicts] = fieldsOf(stdout);
  if (!tree || (code !== 0 && conflicts.length === 0)) throw gitFailure(store.path, args, stderr);
  return { tree, conflicts };
}

/** Each path's `merge` attribute, by the commit's `.gitattributes` files and the user's own attribute files. */
async function driversOf(store: Store, commit: string, paths: string[]): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map();
  const { root } = store.repository;
  const fields = await withScratchIndex(async (env) => {
    const config = PLAIN_INDEX;
    await git(root, ["read-tree", commit], withStoreObjects(store, { env, config }));
    const input = paths.map((path) => `${path}\0`).join("");
    const args = ["check-attr", "--cached", "-z", "--stdin", "merge"];
    return fieldsOf(await git(root, args, withStoreObjects(store, { env, config, input })));
  });
  return new Map(paths.map((path, index) => [path, fields[3 * index + 2] ?? "unspecified"]));
}
