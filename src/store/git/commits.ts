// Making commits in the store.
import { DeputantError, messageOf } from "../../errors.ts";
import type { Change } from "../../vocabulary.ts";
import { changedFiles } from "./diff.ts";
import { fieldsOf, git, gitFailure, joinFields, tryGit } from "./git.ts";
import { replaceFiles } from "./objects.ts";
import { inStore, PLAIN_INDEX, type Store, storeGit, withScratchIndex, withStoreObjects } from "./store.ts";

interface NewCommit {
  tree: string;
  parent: string | string[];
  message: string;
  /** Signs the commit if the user's settings sign theirs. */
  sign?: boolean;
  /** The default is the user, now. */
  author?: { name: string; email: string; date: string };
  /** Ends the wait for a signature, which may need a passphrase or a touch. */
  signal?: AbortSignal;
}

interface Committer {
  /** Stands in for the parts of an identity that the user has not set. */
  fallback: Record<string, string>;
  signs: boolean;
}

const NEUTRAL = { "user.name": "deputant", "user.email": "deputant@localhost" };
const committers = new WeakMap<Store, Promise<Committer>>();

/** Commits as the user. Git runs in their checkout, so that it finds their identity and keys as it does for them. */
export async function commitTree(store: Store, commit: NewCommit): Promise<string> {
  const { tree, parent, message, sign, author, signal } = commit;
  const { fallback, signs } = await committerOf(store);
  const parents = [parent].flat().flatMap((commit) => ["-p", commit]);
  const args = ["commit-tree", sign && signs ? "--gpg-sign" : "--no-gpg-sign", ...parents, tree];
  const input = `${message.replaceAll("\0", "").trimEnd()}\n`;
  const config = { ...fallback, "i18n.commitEncoding": "UTF-8" };
  const env = author && { GIT_AUTHOR_NAME: author.name, GIT_AUTHOR_EMAIL: author.email, GIT_AUTHOR_DATE: author.date };
  return git(store.repository.root, args, withStoreObjects(store, { input, config, env, signal }));
}

/** Makes one trial signature, if the user signs their commits. */
export async function checkSigning(store: Store, signal?: AbortSignal): Promise<void> {
  if (!(await committerOf(store)).signs) return;
  const tree = await storeGit(store, ["mktree"]);
  try {
    await commitTree(store, { tree, parent: [], message: "Try signing", sign: true, signal });
  } catch (error) {
    signal?.throwIfAborted();
    throw new DeputantError(
      "cannot-sign",
      `Your git settings sign commits, but signing does not work.\n${messageOf(error)}\n` +
        "Unlock or set your signing key, or stop signing in this repository: git config commit.gpgsign false",
    );
  }
}

/** The same change on another base. Where there are `conflicts`, the new tree holds git's markers. See `mergeTrees` for `rulesFrom`. */
export async function rebase(
  store: Store,
  change: Change,
  onto: string,
  rulesFrom?: string,
): Promise<{ change: Change; conflicts: string[] }> {
  if (onto === change.base) return { change, conflicts: [] };
  // Git 2.39's merge-tree cannot be told the merge base. So it merges with a child of that base which has `onto`'s tree.
  const sibling = await commitTree(store, { tree: `${onto}^{tree}`, parent: change.base, message: "New base" });
  const { tree, conflicts } = await mergeTrees(store, sibling, change.commit, rulesFrom);
  const commit = await commitTree(store, { tree, parent: onto, message: "Rebased change" });
  return { change: { base: onto, commit, tree }, conflicts };
}

function committerOf(store: Store): Promise<Committer> {
  const committer = committers.get(store) ?? readCommitter(store.repository.root);
  committers.set(store, committer);
  return committer;
}

async function readCommitter(root: string): Promise<Committer> {
  const keys = String.raw`^(user\.name|user\.email|commit\.gpgsign)$`;
  const { stdout } = await tryGit(root, ["config", "-z", "--type=bool-or-str", "--get-regexp", keys]);
  const settings = Object.fromEntries(fieldsOf(stdout).map((field) => field.split("\n")));
  // Git reads an empty value as false.
  const unset = Object.entries(NEUTRAL).filter(([key]) => (settings[key] ?? "false") === "false");
  return { fallback: Object.fromEntries(unset), signs: settings["commit.gpgsign"] === "true" };
}

// Merging two commits. The store ignores `.gitattributes`, so that a change cannot choose how it is merged.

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
  // The files that both sides changed are those in which the result differs from each side.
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
    const args = ["check-attr", "--cached", "-z", "--stdin", "merge"];
    return fieldsOf(await git(root, args, withStoreObjects(store, { env, config, input: joinFields(paths) })));
  });
  return new Map(paths.map((path, index) => [path, fields[3 * index + 2] ?? "unspecified"]));
}
