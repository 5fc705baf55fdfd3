import { MANIFEST } from "../../check/project.ts";
import type { Outcome } from "../../core/events.ts";
import { allowedPathsOf, outOfScope } from "../../core/scope.ts";
import type { TaskState, Work } from "../../core/state.ts";
import { partsOf, taskOf } from "../../core/tasks.ts";
import { commitTree, rebase, replaceFiles } from "../../git/commits.ts";
import { changedFiles } from "../../git/diff.ts";
import { inspectChange } from "../../git/facts/facts.ts";
import { largeFiles } from "../../git/facts/large-files.ts";
import { keep } from "../../git/refs.ts";
import type { Snapshot } from "../../git/workspace/snapshot.ts";
import { sameTicks } from "../../plan/tick.ts";
import { type Context, ownerOf, workshopOf } from "../context.ts";
import { type PlanFile, planIn } from "../plan-file.ts";

/** What a builder's workspace stands on, and which files conflicted when its work was moved there. */
export type Footing = Pick<Work, "base" | "ahead" | "conflicted">;

/** Stores a task's workspace under a ref, as it is, and applies the scope rules to it. It cannot be stopped. */
export async function capture(
  context: Context,
  name: number | string,
  task: TaskState,
  footing: Footing,
  reported: string[] = [],
): Promise<Work> {
  const workspace = await workshopOf(context).pool.claim("build", ownerOf(context.layout.id, task.id));
  const work = await appraise(context, name, task, footing, await workspace.snapshot(reported));
  // The builder may have installed or removed packages, and the next one here may start without this change.
  if (work.files.some((path) => MANIFEST.test(path))) workspace.expireSetUp();
  return work;
}

/** Takes the workspace as the person left it, or the last snapshot where the workspace has been freed. */
export async function captureByHand(context: Context, id: number, taskId: string): Promise<Outcome> {
  const task = taskOf(context.journal.state, taskId);
  const { work } = task;
  if (!work) throw new Error(`Task ${taskId} has no work to take.`);
  const workspace = await workshopOf(context).pool.claim("build", ownerOf(context.layout.id, taskId));
  const base = await workspace.base();
  const snapshot = base ? await workspace.snapshot() : { tree: work.tree, problems: [] };
  return {
    kind: "capture",
    work: await appraise(context, id, task, { base: base ?? work.base, ahead: work.ahead }, snapshot),
  };
}

async function appraise(
  context: Context,
  name: number | string,
  task: TaskState,
  footing: Footing,
  snapshot: Snapshot,
): Promise<Work> {
  const { store } = workshopOf(context);
  const { base, ahead, conflicted = task.work?.conflicted } = footing;
  const stored = async (tree: string, ref: number | string) => {
    const commit = await commitTree(store, { tree, parent: base, message: `Work on task ${task.id}` });
    const [inspection] = await Promise.all([
      inspectChange(store, { base, commit, tree }),
      keep(store, `${context.layout.refs}/steps/${ref}`, commit),
    ]);
    return { ...inspection, tree, commit };
  };

  let found = await stored(snapshot.tree, name);
  const plan = await planIn(context, base);
  const restored =
    plan && found.files.includes(plan.path) && (await restorePlan(context, task, plan, base, found.tree));
  if (restored) {
    found = await stored(restored, `${name}-plan-restored`);
    found.facts.push(
      `The builder's edit to ${plan.path} was left out. Only a task that lists that file may edit it, and never its ticks.`,
    );
  }

  const { tree, commit, files, facts, conflictMarkers } = found;
  const own =
    task.stageStart && !task.built && allowedPathsOf(task) && (await rebase(store, task.stageStart, base)).change;
  const touched = own ? (await changedFiles(store, own.tree, tree)).map(({ path }) => path) : files;
  const listed = partsOf(task).flatMap((part) => part.files);
  const large = await largeFiles(store, { base, tree }, listed);
  facts.push(...large.facts);
  const problems = [
    ...snapshot.problems,
    ...large.problems,
    ...conflictMarkers.map((path) => `${path} has conflict markers.`),
    ...outOfScope(task, touched).map((path) => `${path} is outside the allowed paths. Undo that change.`),
  ];
  return { base, commit, tree, files, facts, problems, ahead, conflicted, refused: snapshot.refused };
}

/** The tree without an edit to the plan that the task may not make. Only the engine ticks it, but a task may move it. */
async function restorePlan(
  context: Context,
  task: TaskState,
  before: PlanFile,
  base: string,
  tree: string,
): Promise<string | undefined> {
  const after = await planIn(context, tree);
  const listed = partsOf(task).some(({ files }) => files.includes(before.path));
  if (after?.text === before.text) return undefined;
  if (listed && sameTicks(before.text, after?.text ?? "", before.path)) return undefined;
  const moved = after && after.path !== before.path;
  const files = moved ? { [after.path]: before.text } : { [before.path]: { from: base } };
  return replaceFiles(workshopOf(context).store, tree, files);
}
