// Creating, moving and deleting branches in the user's repository.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { FETCH, git, gitFailure, LOCAL_TRANSPORT, tryGit } from "./git.ts";
import { sendLfsObjects } from "./lfs.ts";
import { isAncestor, type Repository, tipOf } from "./repository.ts";
import { DURABLE, LOCK_WAIT, type Store } from "./store.ts";

type Published = { ok: true } | { ok: false; reason: "checked-out" | "moved" };

const config = { ...LOCAL_TRANSPORT, ...DURABLE, ...LOCK_WAIT };

/**
 * Creates the branch or moves it forward. Unlike `update-ref`, a fetch refuses a branch that is checked out.
 * A branch that the user has reset to before `last`, where it was published, counts as moved.
 */
export async function publish(store: Store, commit: string, branch: string, last?: string): Promise<Published> {
  const { repository } = store;
  const tip = last && (await tipOf(repository, branch));
  if (last && tip && tip !== last && (await isAncestor(repository, tip, last))) return { ok: false, reason: "moved" };
  await sendLfsObjects(store, commit);
  const args = [...FETCH, "--", store.path, `${commit}:refs/heads/${branch}`];
  let { code, stderr } = await tryGit(repository.root, args, { config });
  // A fetch that was killed leaves its lock. Only on a run's own branch is that lock ours to remove.
  if (branch.startsWith("deputant/") && stderr.includes(`${branch}.lock': File exists`)) {
    await rm(join(repository.commonDir, "refs/heads", `${branch}.lock`), { force: true });
    ({ code, stderr } = await tryGit(repository.root, args, { config }));
  }
  if (code === 0) return { ok: true };
  if ((await tipOf(repository, branch)) === commit) return { ok: true };
  if (/refusing to fetch into/i.test(stderr)) return { ok: false, reason: "checked-out" };
  if (stderr.includes("(non-fast-forward)")) return { ok: false, reason: "moved" };
  throw gitFailure(repository.root, args, stderr);
}

/** Gives the user's repository the commit's objects, and moves no ref. */
export async function sendCommit(store: Store, commit: string): Promise<void> {
  await sendLfsObjects(store, commit);
  await git(store.repository.root, [...FETCH, "--", store.path, commit], { config });
}

/** Deletes the branch if it is at `expected` and no worktree is using it. */
export async function deleteBranch(repo: Repository, branch: string, expected: string): Promise<boolean> {
  if ((await tipOf(repo, branch)) !== expected) return false;
  return (await tryGit(repo.root, ["branch", "-D", "--", branch])).code === 0;
}
