// What happens when a builder says that it needs other tasks.
import type { Edge } from "../plan/plan.ts";
import { freshStage } from "./candidate.ts";
import { isManual } from "./need.ts";
import type { RunState, TaskState } from "./state.ts";
import { findTask, withOrder, withTask } from "./tasks.ts";

/** `undefined` where the engine can do nothing about it, so that it becomes a question. */
export function afterNeeds(state: RunState, task: TaskState, ids: string[]): RunState | undefined {
  const { unit } = task;
  const needed = ids
    .flatMap((id) => findTask(state, id) ?? [])
    .filter((other) => other.id !== task.id && other.end?.kind !== "skipped")
    .filter((other) => !unit.edges.some((edge) => edge.on === other.id && (edge.reason === "needs" || other.end)));
  if (needed.length === 0) return undefined;

  const edges = [...unit.edges, ...needed.map(({ id }): Edge => ({ on: id, reason: "needs" }))];
  const waiting = withTask(state, task.id, { unit: { ...unit, edges }, stale: true });
  return withOrder(waiting) ?? joinCycle(waiting, task.id);
}

/**
 * The needed task itself follows this one, as an implementation follows its failing tests. Neither can land alone, so
 * they and all between them become one change, each part still with a fresh builder.
 */
function joinCycle(state: RunState, id: string): RunState | undefined {
  const byId = new Map(state.tasks.map((task) => [task.id, task]));
  const earlier = reach(id, (each) => byId.get(each)?.unit.edges.map(({ on }) => on) ?? []);
  const later = reach(id, (each) =>
    state.tasks.flatMap((task) => (task.unit.edges.some(({ on }) => on === each) ? task.id : [])),
  );
  // `order` still holds the order from before the new edges, with each task after those that it follows.
  const between = [...state.order.keys()].filter((each) => each !== id && earlier.has(each) && later.has(each));
  const joining = between.flatMap((each) => byId.get(each) ?? []);
  const leader = byId.get(id);
  if (!leader || joining.some((task) => task.begun || task.end || isManual(task))) return undefined;

  const members = [leader, ...joining];
  const inside = new Set(members.map((task) => task.id));
  const unit = {
    id,
    // The stage that asked comes again after those that it needs.
    stages: leader.unit.stages.toSpliced(leader.stage, 0, ...joining.flatMap((task) => task.unit.stages)),
    files: members.every((task) => task.unit.files.length > 0) ? members.flatMap((task) => task.unit.files) : [],
    edges: members.flatMap((task) => task.unit.edges).filter(({ on }) => !inside.has(on)),
  };
  const approved =
    leader.approved && !joining.some((task) => task.unit.stages.flat().some((part) => part.fields.approval));
  const joined = { ...leader, ...freshStage(leader.work), unit, approved };
  const tasks = state.tasks.flatMap((task) => {
    if (inside.has(task.id)) return task.id === id ? joined : [];
    const edges = task.unit.edges.map((edge) => (inside.has(edge.on) ? { ...edge, on: id } : edge));
    return { ...task, unit: { ...task.unit, edges } };
  });
  return withOrder({ ...state, tasks });
}

function reach(from: string, next: (id: string) => string[]): Set<string> {
  const found = new Set([from]);
  for (const id of found) for (const each of next(id)) found.add(each);
  return found;
}
