// Where a run's work can be seen.
import { objectionTo } from "../core/requests.ts";
import type { RunState } from "../core/state.ts";
import { findTask } from "../core/tasks.ts";
import { ownerOf } from "../engine/engine.ts";
import { DeputantError } from "../errors.ts";
import { streamDiff } from "../git/diff.ts";
import { openStore } from "../git/open-store.ts";
import { listWorkspaces } from "../git/workspace/pool.ts";
import type { RunLayout } from "../journal/layout.ts";
import { locate, repositoryOf } from "./project.ts";
import { workOf } from "./run-branch.ts";

export async function* diffOf(layout: RunLayout, state: RunState, taskId?: string): AsyncGenerator<string> {
  const { run, head, finished } = state;
  if (finished?.how === "discard") {
    throw new DeputantError("discarded", `The run ${run.id} was discarded, with its work.`);
  }
  const task = taskId === undefined ? undefined : findTask(state, taskId);
  if (taskId !== undefined && !task) {
    throw new DeputantError(
      "bad-request",
      objectionTo({ ...state, finished: undefined }, { type: "skip", task: taskId }) ?? "",
    );
  }
  const change = task ? (task.candidate ?? task.work) : { base: run.subject?.since ?? run.base, commit: head };
  if (!change || change.base === change.commit) return;
  const store = await openStore(repositoryOf(await locate({ cwd: run.folder })), layout.store);
  const { base, commit } = task || !state.branch ? change : await workOf(store, layout, state);
  yield* streamDiff(store, base, commit);
}

export async function workspacesOf(layout: RunLayout, { run, tasks }: RunState): Promise<Record<string, string>> {
  const paths = new Map((await listWorkspaces(layout.project.workspaces)).map(({ owner, path }) => [owner, path]));
  const held = tasks.map(({ id }) => [id, paths.get(ownerOf(run.id, id))]);
  return Object.fromEntries(held.filter(([, path]) => path !== undefined));
}
