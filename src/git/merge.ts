// A merge is made in the store and tested there. The user's branch then only has to fast-forward.
import { DeputantError } from "../errors.ts";
import { commitTree, mergeTrees } from "./commits.ts";
import { fieldsOf, git, tryGit } from "./git.ts";
import { importCommit } from "./import.ts";
import { publish, sendCommit, tipOf } from "./publish.ts";
import type { Repository } from "./repository.ts";
import { inStore, type Store } from "./store.ts";

type Merge =
  { kind: "merged"; commit: string; from: string } | { kind: "conflict"; files: string[] } | { kind: "already" };

/** Merges `commit` into the tip of the user's branch `into`, which is `from` in the result and does not move. */
export async function mergeAside(
  store: Store,
  { commit, into, message }: { commit: string; into: string; message: string },
): Promise<Merge> {
  const from = await tipOf(store.repository, into);
  if (!from) {
    throw new DeputantError("unknown-ref", `There is no branch ${into} to merge into.\ngit branch lists them.`);
  }
  await importCommit(store, from);

  const { stdout: common } = await tryGit(store.path, ["merge-base", from, commit], inStore(store));
  if (!common) {
    throw new DeputantError("unrelated-histories", `${into} has no commit in common with this work. Keep its branch.`);
  }
  if (common === commit) return { kind: "already" };
  if (common === from) return { kind: "merged", commit, from };

  const { tree, conflicts } = await mergeTrees(store, from, commit);
  if (conflicts.length > 0) return { kind: "conflict", files: conflicts };
  return {
    kind: "merged",
    commit: await commitTree(store, { tree, parent: [from, commit], message, sign: true }),
    from,
  };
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
