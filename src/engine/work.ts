// A builder's tree, stored under a ref and described for the gates.
import type { Outcome } from "../core/events.ts";
import { allowedPathsOf } from "../core/scope.ts";
import type { RunState, TaskState, Work } from "../core/state.ts";
import { partsOf, taskOf } from "../core/tasks.ts";
import { commitTree, rebase } from "../store/git/commits.ts";
import { changedFiles } from "../store/git/diff.ts";
import { copiedSecrets, inspectChange, largeFiles } from "../store/git/facts.ts";
import { keepCommit } from "../store/git/store.ts";
import type { WorkBase } from "../worker/jobs.ts";
import { formsOf, maskSecrets } from "../worker/sandbox/mask.ts";
import type { Snapshot } from "../worker/workspace/snapshot.ts";
import { type Engine, ownerOf, send, storeOf } from "./engine.ts";
import { withoutPlanEdit } from "./plan-file.ts";

/** Takes the workspace as the person left it, or the last snapshot where the workspace has been freed. */
export async function captureByHand(engine: Engine, state: RunState, id: number, taskId: string): Promise<Outcome> {
  const task = taskOf(state, taskId);
  if (!task.work) throw new Error(`Task ${taskId} has no work to take.`);
  const last = { on: task.work, snapshot: { tree: task.work.tree, problems: [] } };
  return {
    kind: "capture",
    work: (await captureWorkspace(engine, state, task, id)) ?? (await storeWork(engine, state, task, id, last)),
  };
}

/** What is in the task's workspace now, which may be newer than its last turn left. `undefined` where it has none. */
export async function captureWorkspace(
  engine: Engine,
  state: RunState,
  task: TaskState,
  name: number | string,
): Promise<Work | undefined> {
  const snapshot = await send(engine, { kind: "snapshot", workspace: ownerOf(state.run.id, task.id) });
  if (!snapshot) return undefined;
  return storeWork(engine, state, task, name, {
    on: { base: snapshot.base, standsOn: task.work?.standsOn },
    snapshot,
  });
}

/** Commits a snapshot, keeps it under a ref that ends in `name`, and inspects it. */
export async function storeWork(
  engine: Engine,
  state: RunState,
  task: TaskState,
  name: number | string,
  { on, snapshot }: { on: WorkBase; snapshot: Snapshot },
): Promise<Work> {
  const store = storeOf(engine);
  const { base, standsOn, conflicted = task.work?.conflicted } = on;
  const stored = async (tree: string, ref: number | string) => {
    const commit = await commitTree(store, { tree, parent: base, message: `Work on task ${task.id}` });
    await keepCommit(store, `${engine.layout.refs}/steps/${ref}`, commit);
    return { ...(await inspectChange(store, { base, commit, tree })), tree, commit };
  };

  let found = await stored(snapshot.tree, name);
  // The plan may be among the files that a merge left in conflict.
  const restored = !task.merge && (await withoutPlanEdit(store, state, task, { base, ...found }));
  if (restored) {
    found = await stored(restored.tree, `${name}-plan-restored`);
    found.facts.push(
      `The builder's edit to ${restored.path} was left out. Only a task that lists that file may edit it, and never its ticks.`,
    );
  }

  const { tree, commit, files } = found;
  // A merge's base already holds git's conflict markers. Those that remain show only in a diff against the merged branch.
  const unresolved = task.merge && (await inspectChange(store, { base: task.merge.commit, commit, tree }));
  const conflictMarkers = [
    ...new Set([
      ...found.conflictMarkers,
      ...(unresolved?.conflictMarkers.filter((path) => conflicted?.includes(path)) ?? []),
    ]),
  ];
  // Each stage is held to its own allowed paths, so its files are those that changed since the stage before.
  const start =
    task.stageStart && !task.built && allowedPathsOf(task) && (await rebase(store, task.stageStart, base)).change;
  const stageFiles = start ? (await changedFiles(store, start.tree, tree)).map(({ path }) => path) : undefined;
  const listed = partsOf(task).flatMap((part) => part.files);
  const large = await largeFiles(store, { base, tree }, listed);
  const facts = [...found.facts, ...large.facts];
  const problems = [
    ...snapshot.problems,
    ...large.problems,
    ...(await copiedSecrets(store, { base, tree, files }, formsOf(engine.secrets))),
    ...conflictMarkers.map((path) => `${path} has conflict markers.`),
  ];
  const message = task.work?.message ?? (snapshot.message && maskSecrets(snapshot.message, engine.secrets));
  return {
    base,
    commit,
    tree,
    message,
    files,
    stageFiles,
    facts,
    problems,
    standsOn,
    conflicted,
    refused: snapshot.refused,
  };
}
