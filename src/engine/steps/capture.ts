import type { Outcome } from "../../core/events.ts";
import { outOfScope } from "../../core/scope.ts";
import type { TaskState, Work } from "../../core/state.ts";
import { taskOf } from "../../core/tasks.ts";
import { commitTree, replaceFiles } from "../../git/commits.ts";
import { inspectChange } from "../../git/facts.ts";
import { keep } from "../../git/store.ts";
import { type Context, ownerOf, workshopOf } from "../context.ts";

/** Stores a task's workspace under a ref, as it is, and applies the scope rules to it. It cannot be stopped. */
export async function capture(
  context: Context,
  name: number | string,
  task: TaskState,
  { base, ahead }: { base: string; ahead: boolean },
): Promise<Work> {
  const { store, pool } = workshopOf(context);
  const { run, source } = context.journal.state;
  const workspace = await pool.claim("build", ownerOf(run.id, task.id));
  const snapshot = await workspace.snapshot(new AbortController().signal);

  const stored = async (
    tree: string,
    ref: string,
  ): Promise<Awaited<ReturnType<typeof inspectChange>> & { tree: string; commit: string }> => {
    const commit = await commitTree(store, { tree, parent: base, message: `Work on task ${task.id}` });
    const [inspection] = await Promise.all([
      inspectChange(store, { base, commit, tree }),
      keep(store, `${context.layout.refs}/steps/${ref}`, commit),
    ]);
    return { ...inspection, tree, commit };
  };
  let found = await stored(snapshot.tree, String(name));
  // Only the engine ticks the plan, and only for a task that lands.
  if (source.tracked && found.files.includes(source.tracked)) {
    found = await stored(
      await replaceFiles(store, found.tree, { [source.tracked]: { from: base } }),
      `${name}-plan-restored`,
    );
    found.facts.push("The builder edited the plan file. That edit was left out.");
  }

  const { tree, commit, files, facts, conflictMarkers } = found;
  const problems = [
    ...snapshot.problems,
    ...conflictMarkers.map((path) => `${path} has conflict markers.`),
    ...outOfScope(task, files).map((path) => `${path} is outside the allowed paths. Undo that change.`),
  ];
  return { base, commit, tree, files, facts, problems, ahead, refused: snapshot.refused };
}

/** Takes the workspace as the person left it, or the last snapshot where the workspace has been cleaned away. */
export async function captureByHand(context: Context, id: number, taskId: string): Promise<Outcome> {
  const { state } = context.journal;
  const task = taskOf(state, taskId);
  if (!task.work) throw new Error(`Task ${taskId} has no work to take.`);
  const workspace = await workshopOf(context).pool.claim("build", ownerOf(state.run.id, taskId));
  const base = await workspace.base();
  return {
    kind: "capture",
    work: base ? await capture(context, id, task, { base, ahead: task.work.ahead }) : task.work,
  };
}
