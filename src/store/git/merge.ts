// A merge is made in the store and tested there. The user's branch then only has to fast-forward.

import { DeputantError } from "../../errors.ts";
import { commitTree, mergeTrees, rebase } from "./commits.ts";
import { fieldsOf, git, linesOf, tryGit } from "./git.ts";
import { importCommit, UNCOMMITTED_WORK } from "./history.ts";
import { treeOf } from "./objects.ts";
import { publish, sendCommit } from "./publish.ts";
import { type Repository, tipOf } from "./repository.ts";
import { borrowingFrom, inStore, type Store, storeGit } from "./store.ts";

export interface ListedCommit {
  id: string;
  parents: string[];
  subject: string;
}

/** The commits that a run's work would bring to the user's branch `into`. */
export interface Incoming {
  into: string;
  /** The tip of `into`. */
  from: string;
  commit: string;
  /** The run's commits that `into` lacks, and those that the user added to them. Oldest first. */
  commits: ListedCommit[];
  /** Commits that the run only started from, and that `into` lacks: it never had them, or the user removed them. */
  leftOut: ListedCommit[];
}

interface RunCommits {
  /** Where the run started or, after a sync, what it merged in. */
  base: string;
  /** Its last landing. */
  head: string;
  /** The tip of its branch, which differs from `head` where the user has edited that. */
  commit: string;
}

/** Throws where the work's own history would bring back a commit that the user took off `into`. */
export async function findIncoming(store: Store, { base, head, commit }: RunCommits, into: string): Promise<Incoming> {
  const from = await tipOf(store.repository, into);
  if (!from) {
    throw new DeputantError("unknown-ref", `There is no branch ${into} to merge with.\ngit branch lists them.`);
  }
  // Uncommitted work that the user asked the run to include is part of its work.
  const [start] = await listCommits(store, [base], ["--no-walk"]);
  const since = start?.subject === UNCOMMITTED_WORK ? (start.parents[0] ?? base) : base;
  const { stdout: reflog } = await tryGit(store.repository.root, ["rev-list", "-g", `refs/heads/${into}`, "--"]);
  const formerTips = linesOf(reflog);
  const range = [commit, `^${from}`];
  const [all, commits, neverThere, own] = await Promise.all([
    listCommits(store, range),
    listCommits(store, [...range, `^${since}`]),
    listCommits(store, [...range, ...formerTips.map((tip) => `^${tip}`)]),
    listCommits(store, [head, `^${since}`], ["--first-parent"]),
  ]);

  // What `into` once had and no longer has, unless the run made it, is what the user removed.
  const removed = without(commits, [...neverThere, ...own]);
  if (removed.length > 0) {
    throw new DeputantError(
      "removed-commits",
      `The run's branch holds commits that were removed from ${into}, so it was not taken:\n${describeCommits(removed)}\n` +
        `Drop them from it with git rebase -i ${into}, then try again. If you want them back, merge it by hand.`,
    );
  }
  return { into, from, commit, commits, leftOut: without(all, commits) };
}

/** A line for each of the last few. */
export function describeCommits(commits: ListedCommit[], most = 20): string {
  const lines = commits.slice(-most).map(({ id, subject }) => `  ${id.slice(0, 12)} ${subject}`);
  return [...(commits.length > most ? [`  (${commits.length - most} earlier ones)`] : []), ...lines].join("\n");
}

export function rebaseAdvice({ into, leftOut }: Incoming, branch: string): string {
  const since = leftOut.at(-1)?.id.slice(0, 12);
  return `To leave out the commits that ${into} lacks: git rebase --onto ${into} ${since} ${branch}, then try again.`;
}

/** Oldest first. It runs in the user's repository, since only that has a branch's former tips. */
export async function listCommits(store: Store, revisions: string[], flags: string[] = []): Promise<ListedCommit[]> {
  const format = ["--reverse", "--topo-order", "--no-commit-header", "--encoding=UTF-8", "--format=%H%x00%P%x00%s"];
  const listing = await git(store.repository.root, ["rev-list", ...format, ...flags, "--stdin"], {
    input: `${revisions.join("\n")}\n`,
    env: borrowingFrom(store),
  });
  return linesOf(listing).map((line) => {
    const [id = "", parents = "", subject = ""] = line.split("\0");
    return { id, parents: parents.split(" ").filter(Boolean), subject };
  });
}

function without(commits: ListedCommit[], others: ListedCommit[]): ListedCommit[] {
  const ids = new Set(others.map(({ id }) => id));
  return commits.filter(({ id }) => !ids.has(id));
}

type MergeResult =
  { kind: "merged"; commit: string; from: string } | { kind: "conflict"; files: string[] } | { kind: "already" };

/** Puts the incoming commits, and no others, on top of `from`. The user's branch does not move. */
export async function mergeAside(
  store: Store,
  incoming: Incoming,
  message: string,
  signal?: AbortSignal,
): Promise<MergeResult> {
  const { into, from, commit, commits, leftOut } = incoming;
  if (commits.length === 0) return { kind: "already" };
  await importCommit(store, from);
  if (leftOut.length > 0) return replay(store, incoming, signal);

  const { stdout: common } = await tryGit(store.path, ["merge-base", from, commit], inStore(store));
  if (!common) {
    throw new DeputantError("unrelated-histories", `${into} has no commit in common with this work. Keep its branch.`);
  }
  if (common === from) return { kind: "merged", commit, from };

  const { tree, conflicts } = await mergeTrees(store, from, commit, from);
  if (conflicts.length > 0) return { kind: "conflict", files: conflicts };
  return {
    kind: "merged",
    commit: await commitTree(store, { tree, parent: [from, commit], message, sign: true, signal }),
    from,
  };
}

/** Makes each of the work's commits again on `from`. A merge would also bring the `leftOut` commits below them. */
async function replay(store: Store, { into, from, commits }: Incoming, signal?: AbortSignal): Promise<MergeResult> {
  let top = from;
  for (const { id, parents } of commits) {
    const [base, other] = parents;
    if (!base || other) {
      throw new DeputantError(
        "cannot-replay",
        `The run started from commits that ${into} does not have, and its branch holds a merge, so nothing was merged.\n` +
          `Rebase the branch onto ${into} without them, then merge again.`,
      );
    }
    const { change, conflicts } = await rebase(store, { base, commit: id, tree: await treeOf(store, id) }, top, from);
    if (conflicts.length > 0) return { kind: "conflict", files: conflicts };
    if (change.tree === (await treeOf(store, top))) continue;
    const fields = await storeGit(store, ["log", "-1", "--format=%an%x00%ae%x00%aI%x00%B", id, "--"]);
    const [name = "", email = "", date = "", message = ""] = fields.split("\0");
    const author = { name, email, date };
    top = await commitTree(store, { tree: change.tree, parent: top, message, author, sign: true, signal });
  }
  return top === from ? { kind: "already" } : { kind: "merged", commit: top, from };
}

/** Fast-forwards the user's branch from `from` to `commit`, with the worktree that has it checked out, or throws. */
export async function advance(
  store: Store,
  { branch, from, commit }: { branch: string; from: string; commit: string },
): Promise<void> {
  const { repository } = store;
  await sendCommit(store, commit);
  const [tip, worktree] = await Promise.all([tipOf(repository, branch), worktreeOf(repository, branch)]);
  if (tip === commit) return;
  if (tip !== from) throw moved(branch);
  if (worktree) return fastForward(worktree, branch, commit);

  const published = await publish(store, commit, branch);
  if (published.ok) return;
  throw published.reason === "moved" ? moved(branch) : inTheWay(branch, "A rebase or a bisection is using it.");
}

async function fastForward(worktree: string, branch: string, commit: string): Promise<void> {
  // Each flag overrides a default or a setting that would overwrite a file, stash work or stop halfway.
  const flags = ["--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures"];
  const config = { [`branch.${branch}.mergeOptions`]: "", "maintenance.auto": "false" };
  const { code, stderr } = await tryGit(worktree, ["merge", "--quiet", ...flags, commit], { config });
  if (code !== 0) throw inTheWay(branch, `In ${worktree}, git says:\n${stderr}`);
}

async function worktreeOf(repo: Repository, branch: string): Promise<string | undefined> {
  const fields = fieldsOf(await git(repo.root, ["worktree", "list", "--porcelain", "-z"]));
  const at = fields.indexOf(`branch refs/heads/${branch}`);
  if (at < 0) return undefined;
  const listed = fields
    .slice(0, at)
    .findLast((field) => field.startsWith("worktree "))
    ?.slice("worktree ".length);
  // Where the git folder lies elsewhere, as a submodule's does, git lists that in place of the checkout.
  return listed === repo.commonDir ? repo.root : listed;
}

function moved(branch: string): DeputantError {
  return new DeputantError(
    "branch-moved",
    `${branch} moved while the merge was being tested, so nothing was merged.\nMerge again.`,
  );
}

function inTheWay(branch: string, cause: string): DeputantError {
  return new DeputantError(
    "checkout-in-the-way",
    `${branch} cannot move without disturbing your work, so nothing was merged. ${cause}\n` +
      "Stash that work (git stash -u) or move it, then merge again.",
  );
}
