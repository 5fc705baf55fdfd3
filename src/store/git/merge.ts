// A merge is made in the store and tested there. The user's branch then only has to fast-forward.
import { DeputantError } from "../../errors.ts";
import { commitTree, mergeTrees, rebase } from "./commits.ts";
import { fieldsOf, git, tryGit } from "./git.ts";
import { importCommit } from "./history.ts";
import type { Incoming } from "./incoming.ts";
import { treeOf } from "./objects.ts";
import { publish, sendCommit, tipOf } from "./publish.ts";
import type { Repository } from "./repository.ts";
import { inStore, type Store, storeGit } from "./store.ts";

type Merge =
  { kind: "merged"; commit: string; from: string } | { kind: "conflict"; files: string[] } | { kind: "already" };

/** Puts the incoming commits, and no others, on top of `from`. The user's branch does not move. */
export async function mergeAside(store: Store, incoming: Incoming, message: string): Promise<Merge> {
  const { into, from, commit, commits, leftOut } = incoming;
  if (commits.length === 0) return { kind: "already" };
  await importCommit(store, from);
  if (leftOut.length > 0) return replay(store, incoming);

  const { stdout: common } = await tryGit(store.path, ["merge-base", from, commit], inStore(store));
  if (!common) {
    throw new DeputantError("unrelated-histories", `${into} has no commit in common with this work. Keep its branch.`);
  }
  if (common === from) return { kind: "merged", commit, from };

  const { tree, conflicts } = await mergeTrees(store, from, commit, from);
  if (conflicts.length > 0) return { kind: "conflict", files: conflicts };
  return {
    kind: "merged",
    commit: await commitTree(store, { tree, parent: [from, commit], message, sign: true }),
    from,
  };
}

/** A merge would bring the commits below the work with it, so each of the work's own is made again on `from`. */
async function replay(store: Store, { into, from, commits }: Incoming): Promise<Merge> {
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
    top = await commitTree(store, { tree: change.tree, parent: top, message, author, sign: true });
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
