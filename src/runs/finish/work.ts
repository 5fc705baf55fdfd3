// A run's branch lies in the user's repository, where they may edit or delete it and a later run may take its name.

import { noSuchTask } from "../../core/requests.ts";
import type { RunState } from "../../core/state.ts";
import { findTask } from "../../core/tasks.ts";
import { ownerOf } from "../../engine/engine.ts";
import { DeputantError } from "../../errors.ts";
import { changedFiles, streamDiff } from "../../store/git/diff.ts";
import { tryGit } from "../../store/git/git.ts";
import { importCommit } from "../../store/git/history.ts";
import { readFileAt } from "../../store/git/objects.ts";
import { isAncestor, type Repository, tipOf } from "../../store/git/repository.ts";
import type { Store } from "../../store/git/store.ts";
import type { RunLayout } from "../../store/layout.ts";
import { listWorkspaces } from "../../worker/workspace/pool.ts";
import { readJournal, runsOf, storeOfRun } from "../project.ts";

/** The change that `diff` shows, and that `finish` merges or proposes. */
export interface RunWork {
  base: string;
  commit: string;
}

/** What has landed or, where the person has edited the run's branch, that branch as they left it. */
export async function workOf(store: Store, layout: RunLayout, state: RunState): Promise<RunWork> {
  const { run, branch, head, published, finished } = state;
  const landed = { base: run.base, commit: head };
  if (finished?.how === "merge") return finished.edited ?? landed;
  const tip = branch && (await tipOf(store.repository, branch));
  if (!tip || tip === head || tip === published || !(await ownTip(store.repository, layout, state))) return landed;
  if (published !== head) {
    // A landing is on its way to the branch.
    if (state.active) return landed;
    throw new DeputantError(
      "branch-moved",
      `${branch} has been edited, and lacks what the run ${run.id} landed last.\n` +
        "To use the work as it landed, without those edits, rename that branch.",
    );
  }

  await importCommit(store, tip);
  const work = { base: await startOf(store.repository, state, tip), commit: tip };
  // A branch that changes none of the landed files is other work under the same name.
  const [before, after] = await Promise.all(
    [landed, work].map(({ base, commit }) => changedFiles(store, base, commit)),
  );
  const kept = new Set(after?.map(({ path }) => path));
  if (before?.length === 0 || before?.some(({ path }) => kept.has(path))) return work;
  throw new DeputantError(
    "branch-replaced",
    `${branch} no longer holds any of the work of the run ${run.id}.\n` +
      `To use the work as it landed, rename or delete that branch. To drop it: deputant finish discard --run ${run.id}`,
  );
}

/** The tip of the run's branch. `undefined` where there is none, or a branch of that name is another run's. */
export async function ownTip(repository: Repository, layout: RunLayout, state: RunState): Promise<string | undefined> {
  const { branch, published } = state;
  const tip = branch && published ? await tipOf(repository, branch) : undefined;
  if (!tip) return undefined;
  const runs = runsOf(layout.project).filter(({ id }) => !id.startsWith("delegate-"));
  const place = runs.findIndex(({ id }) => id === layout.id);
  const isTaken = runs.some((each, index) => {
    const other = index === place ? undefined : readJournal(each)?.state;
    if (!other?.published || other.branch !== branch) return false;
    // A newer run got the name only because this run's branch was gone. An older one may have been resumed since.
    return index < place || (other.published === tip && tip !== published);
  });
  return isTaken ? undefined : tip;
}

/** The run's base, unless the person rebased the branch or merged its target into it. */
async function startOf(repository: Repository, { run }: RunState, tip: string): Promise<string> {
  const { stdout: fork } = await tryGit(repository.root, ["merge-base", `refs/heads/${run.target}`, tip]);
  if (!fork || fork === tip) return run.base;
  const isOnBase = (await isAncestor(repository, run.base, tip)) && (await isAncestor(repository, fork, run.base));
  return isOnBase ? run.base : fork;
}

// Where a run's work can be seen.

export async function* diffOf(layout: RunLayout, state: RunState, taskId?: string): AsyncGenerator<string> {
  const { run, head, finished } = state;
  if (finished?.how === "discard") {
    throw new DeputantError("discarded", `The run ${run.id} was discarded, with its work.`);
  }
  const task = taskId === undefined ? undefined : findTask(state, taskId);
  if (taskId !== undefined && !task) throw new DeputantError("bad-request", noSuchTask(state, taskId));
  // The specialists of a review all look at its subject.
  const change =
    task && !run.subject ? (task.candidate ?? task.work) : { base: run.subject?.since ?? run.base, commit: head };
  if (!change || change.base === change.commit) return;
  const store = await storeOfRun(layout, run);
  const { base, commit } = task || !state.branch ? change : await workOf(store, layout, state);
  yield* streamDiff(store, base, commit);
}

export async function sourceOf(
  layout: RunLayout,
  state: RunState,
  path: string,
  taskId = "",
): Promise<string | undefined> {
  const task = findTask(state, taskId);
  return readFileAt(await storeOfRun(layout, state.run), (task?.candidate ?? task?.work)?.commit ?? state.head, path);
}

export async function workspacesOf(layout: RunLayout, { run, tasks }: RunState): Promise<Record<string, string>> {
  const paths = new Map((await listWorkspaces(layout.project.workspaces)).map(({ owner, path }) => [owner, path]));
  const held = tasks.map(({ id }) => [id, paths.get(ownerOf(run.id, id))]);
  return Object.fromEntries(held.filter(([, path]) => path !== undefined));
}
