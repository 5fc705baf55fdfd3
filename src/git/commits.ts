// Making commits in the store.
import { DeputantError, messageOf } from "../errors.ts";
import type { Change } from "../vocabulary.ts";
import { fieldsOf, git, tryGit } from "./git.ts";
import { mergeTrees } from "./merge-trees.ts";
import { type Store, storeGit, withStoreObjects } from "./store.ts";

export { replaceFiles } from "./replace-files.ts";

interface NewCommit {
  tree: string;
  parent: string | string[];
  message: string;
  /** Signs the commit if the user's settings sign theirs. */
  sign?: boolean;
  /** The default is the user, now. */
  author?: { name: string; email: string; date: string };
}

interface Committer {
  /** Stands in for the parts of an identity that the user has not set. */
  fallback: Record<string, string>;
  signs: boolean;
}

const NEUTRAL = { "user.name": "deputant", "user.email": "deputant@localhost" };
const committers = new WeakMap<Store, Promise<Committer>>();

/** Commits as the user. Git runs in their checkout, so that it finds their identity and keys as it does for them. */
export async function commitTree(store: Store, { tree, parent, message, sign, author }: NewCommit): Promise<string> {
  const { fallback, signs } = await committerOf(store);
  const parents = [parent].flat().flatMap((commit) => ["-p", commit]);
  const args = ["commit-tree", sign && signs ? "--gpg-sign" : "--no-gpg-sign", ...parents, tree];
  const input = `${message.replaceAll("\0", "").trimEnd()}\n`;
  const config = { ...fallback, "i18n.commitEncoding": "UTF-8" };
  const env = author && { GIT_AUTHOR_NAME: author.name, GIT_AUTHOR_EMAIL: author.email, GIT_AUTHOR_DATE: author.date };
  return git(store.repository.root, args, withStoreObjects(store, { input, config, env }));
}

/** Makes one trial signature, if the user signs their commits. */
export async function checkSigning(store: Store): Promise<void> {
  if (!(await committerOf(store)).signs) return;
  const tree = await storeGit(store, ["mktree"]);
  try {
    await commitTree(store, { tree, parent: [], message: "Try signing", sign: true });
  } catch (error) {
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
  // Git 2.39 cannot be told the merge base, so `onto` is restated as a child of it.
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
