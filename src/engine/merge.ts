// A task that merges a branch into the run. Its work stands on git's own merge, so its change is only the resolution.
import type { Outcome } from "../core/events.ts";
import type { Merge, RunState } from "../core/state.ts";
import type { Step } from "../core/steps.ts";
import { taskOf } from "../core/tasks.ts";
import { commitTree, mergeTrees } from "../store/git/commits.ts";
import { keep, type Store, storeGit } from "../store/git/store.ts";
import { type Engine, ownerOf, send, storeOf } from "./engine.ts";
import { captureWorkspace } from "./work.ts";

export async function mergeBranch(
  engine: Engine,
  state: RunState,
  id: number,
  step: Step & { kind: "merge" },
): Promise<Outcome> {
  const store = storeOf(engine);
  const task = taskOf(state, step.task);
  const { merge } = task;
  if (!merge) throw new Error(`Task ${task.id} merges nothing.`);
  // A resolution for an earlier head is of no use now, but it is kept under a ref.
  if (task.work) await captureWorkspace(engine, state, task, `${id}-before`);
  await send(engine, { kind: "release", workspace: ownerOf(state.run.id, task.id) });

  const rulesFrom = merge.isTarget ? merge.commit : state.run.base;
  const { tree, conflicts } = await mergeTrees(store, step.onto, merge.commit, rulesFrom);
  const parent = await parentsOf(store, step.onto, merge);
  const base = await commitTree(store, { tree, parent, message: `Merge ${merge.branch}, not yet resolved` });
  const commit = await commitTree(store, { tree, parent: base, message: `Work on task ${task.id}` });
  await keep(store, `${engine.layout.refs}/steps/${id}`, commit);
  const conflicted = conflicts.length > 0 ? conflicts : undefined;
  return { kind: "merge", work: { base, commit, tree, files: [], problems: [], facts: [], conflicted } };
}

/** The run's head, then what is merged in. Where one holds the other, only that one. */
export async function parentsOf(store: Store, head: string, { commit }: Merge): Promise<string[]> {
  const independent = await storeGit(store, ["merge-base", "--independent", head, commit]);
  return [...new Set([head, commit])].filter((each) => independent.includes(each));
}
