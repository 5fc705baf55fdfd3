// What follows when a builder says that it needs other tasks.
import type { Edge } from "../plan/plan.ts";
import type { Ruling } from "./events.ts";
import type { RunState, TaskState } from "./state.ts";
import { findTask, isManual, partsOf, taskOf, withOrder, withTask } from "./tasks.ts";

/** Has the task wait for the needed ones, or join them. `undefined` where neither can be done, and the builder has to ask. */
export function decideNeeds(state: RunState, task: TaskState, ids: string[]): Ruling[] | undefined {
  const { id, unit } = task;
  const needed = ids
    .flatMap((each) => findTask(state, each) ?? [])
    .filter((other) => other.id !== id && other.end?.kind !== "skipped")
    .filter((other) => !unit.edges.some((edge) => edge.on === other.id && (edge.reason === "needs" || other.end)));
  // Every other task waits for a merge, so a merge can wait for none.
  if (needed.length === 0 || task.merge) return undefined;

  const edges = [...unit.edges, ...needed.map((other): Edge => ({ on: other.id, reason: "needs" }))];
  const waiting = withTask(state, id, { unit: { ...unit, edges } });
  const ruling: Ruling | undefined = withOrder(waiting)
    ? { type: "order-changed", units: [{ id, files: unit.files, edges }], by: "builder" }
    : joinCycle(waiting, taskOf(waiting, id));
  return ruling && [ruling, { type: "work-outdated", task: id }];
}

/**
 * The needed task itself follows this one, as an implementation follows its failing tests. Neither can land alone, so
 * they and all between them become one change, each part still with a fresh builder.
 */
function joinCycle(state: RunState, leader: TaskState): Ruling | undefined {
  const { id } = leader;
  const earlier = reachableFrom(id, (each) => taskOf(state, each).unit.edges.map(({ on }) => on));
  const later = reachableFrom(id, (each) =>
    state.tasks.flatMap((task) => (task.unit.edges.some(({ on }) => on === each) ? task.id : [])),
  );
  // `order` still holds the order from before the new edges, with each task after those that it follows.
  const joined = [...state.order.keys()].filter((each) => each !== id && earlier.has(each) && later.has(each));
  const joining = joined.map((each) => taskOf(state, each));
  if (joining.some((task) => task.begun || task.end || task.added || isManual(task))) return undefined;

  const members = [leader, ...joining];
  const unit = {
    id,
    // The needed tasks' stages go in before the stage that asked, which then runs again.
    stages: leader.unit.stages.toSpliced(leader.stage, 0, ...joining.flatMap((task) => task.unit.stages)),
    files: members.every((task) => task.unit.files.length > 0) ? members.flatMap((task) => task.unit.files) : [],
    edges: members.flatMap((task) => task.unit.edges).filter(({ on }) => on !== id && !joined.includes(on)),
  };
  const approved = leader.approved && !joining.flatMap(partsOf).some((part) => part.fields.approval);
  return { type: "tasks-joined", task: id, joined, unit, approved };
}

function reachableFrom(from: string, next: (id: string) => string[]): Set<string> {
  const found = new Set([from]);
  for (const id of found) for (const each of next(id)) found.add(each);
  return found;
}
