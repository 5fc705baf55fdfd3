// The plan's own file in a tree. Only the engine ticks it, but a task may move it.
import type { RunState, TaskState } from "../core/state.ts";
import { partsOf } from "../core/tasks.ts";
import { movedPlan, sameTicks, tick } from "../plan/tick.ts";
import { changedFiles } from "../store/git/diff.ts";
import { readFileAt, replaceFiles } from "../store/git/objects.ts";
import type { Store } from "../store/git/store.ts";

/** The tree with the task ticked in its plan, where the plan is a tracked file. */
export async function ticked(store: Store, state: RunState, task: TaskState, tree: string): Promise<string> {
  const plan = await planIn(store, state, tree);
  if (!plan) return tree;
  const after = tick(plan.text, plan.path, partsOf(task));
  return after === plan.text ? tree : replaceFiles(store, tree, { [plan.path]: after });
}

/** Where the task has edited the plan and may not: the tree with that edit undone, and the plan's path. */
export async function withoutPlanEdit(
  store: Store,
  state: RunState,
  task: TaskState,
  { base, tree, files }: { base: string; tree: string; files: string[] },
): Promise<{ tree: string; path: string } | undefined> {
  const before = await planIn(store, state, base);
  if (!before || !files.includes(before.path)) return undefined;
  const after = await planIn(store, state, tree);
  const listed = partsOf(task).some((part) => part.files.includes(before.path));
  if (after?.text === before.text || (listed && sameTicks(before.text, after?.text ?? "", before.path))) {
    return undefined;
  }
  const moved = after && after.path !== before.path;
  const restored = moved ? { [after.path]: before.text } : { [before.path]: { from: base } };
  return { tree: await replaceFiles(store, tree, restored), path: before.path };
}

/** A tracked plan as a tree holds it: at its own path, or where a task has moved it. */
async function planIn(
  store: Store,
  { source, run }: RunState,
  tree: string,
): Promise<{ path: string; text: string } | undefined> {
  if (!source.tracked) return undefined;
  const read = async (path?: string) => {
    const text = path && (await readFileAt(store, tree, path));
    return path && text ? { path, text } : undefined;
  };
  const unmoved = await read(source.tracked);
  if (unmoved) return unmoved;
  const added = (await changedFiles(store, run.base, tree)).filter(({ status }) => status === "added");
  const paths = added.map(({ path }) => path);
  return read(movedPlan(source.tracked, paths));
}
