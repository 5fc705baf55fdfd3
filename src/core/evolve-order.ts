// Applies the events after which the tasks are put in order again: a retry, a join and an edit of the plan.
import type { Revised, Ruling, RunEvent } from "./events.ts";
import { FRESH_AGENT, freshStage } from "./evolve-task.ts";
import type { Decision, RunState, TaskState } from "./state.ts";
import { newTask, partsOf, taskOf, withOrder, withTask } from "./tasks.ts";

/** A retry keeps the work and the findings, and renews every limit. Where its id is no task's, it retries the final gates. */
export function withRetry(state: RunState, { task: id, asIs }: RunEvent & { type: "retry" }): RunState {
  if (!state.order.has(id)) return { ...state, final: { ...state.final, rounds: 0, failedReviews: [] } };
  const final = taskOf(state, id).end ? { ...state.final, reviewed: {} } : state.final;
  return reordered(
    withTask({ ...state, final }, id, {
      ...FRESH_AGENT,
      end: undefined,
      hold: asIs ? { kind: "handed-in" } : undefined,
      failedTurn: undefined,
      failedReviews: [],
    }),
  );
}

/** The task takes in the `joined` ones as further stages, and whatever followed those now follows it. */
export function withJoin(
  state: RunState,
  { task: id, joined, unit, approved }: Ruling & { type: "tasks-joined" },
): RunState {
  const tasks = state.tasks.flatMap((task) => {
    if (task.id === id) return { ...task, ...freshStage(task), unit, approved };
    if (joined.includes(task.id)) return [];
    const edges = task.unit.edges.map((edge) => (joined.includes(edge.on) ? { ...edge, on: id } : edge));
    return { ...task, unit: { ...task.unit, edges } };
  });
  return reordered({ ...state, tasks });
}

export function withRevision(
  state: RunState,
  { source, tasks: seeds, movedTo = {}, wantsSequencer = state.wantsSequencer }: Revised,
): RunState {
  const tasks = seeds.map(({ was, changed, ...seed }): TaskState => {
    const fresh = newTask(seed);
    if (was === undefined) return fresh;
    const old = taskOf(state, was);
    // The plan says which tasks are left out, but not what has landed or what the person skipped.
    const end = old.end?.kind === "landed" || old.end?.why === "person" ? old.end : fresh.end;
    const revised = old.revised ?? (old.session && source.context !== state.source.context ? "context" : undefined);
    if (!changed) return { ...old, id: fresh.id, unit: fresh.unit, end, revised };
    const hold = old.hold?.kind === "handed-in" ? old.hold : undefined;
    return { ...fresh, end, hold, begun: old.begun, notes: old.notes, work: old.work, stale: true, revised: "task" };
  });
  const renamed = new Map([...seeds.map(({ was, unit }) => [was, unit.id] as const), ...Object.entries(movedTo)]);
  const decisions = movedDecisions(state, renamed);
  const points = state.points.map((point) => ({ ...point, tasks: point.tasks.flatMap((id) => renamed.get(id) ?? []) }));
  const fixTask = state.final.fixTask && renamed.get(state.final.fixTask);
  const final = { ...state.final, fixTask, rounds: 0, verdicts: {}, reviewed: {}, parts: {} };
  return reordered({ ...state, source, tasks, decisions, points, final, wantsSequencer });
}

/**
 * The decisions of a task that is gone stay in force for the run, but belong to no task. Where tasks that were built
 * as one have come apart, each gets the messages to the whole. Those go last, since `heard` counts from the start.
 */
function movedDecisions({ decisions, tasks }: RunState, renamed: Map<string | undefined, string>): Decision[] {
  const copies = decisions.flatMap((decision) => {
    const whole = decision.question === undefined ? tasks.find(({ id }) => id === decision.task) : undefined;
    const heirs = new Set((whole ? partsOf(whole) : []).flatMap(({ id }) => renamed.get(id) ?? []));
    return [...heirs].filter((task) => task !== renamed.get(decision.task)).map((task) => ({ ...decision, task }));
  });
  return [...decisions.map((decision) => ({ ...decision, task: renamed.get(decision.task) ?? "" })), ...copies];
}

export function reordered(state: RunState): RunState {
  const ordered = withOrder(state);
  if (!ordered) throw new Error("The run's tasks have a cycle, or depend on a task that does not exist.");
  return ordered;
}
