// Applies the events after which the tasks are put in order again: a retry, a join and an edit of the plan.
import type { Revised, Ruling, RunEvent } from "./events.ts";
import { FRESH_AGENT, freshStage } from "./evolve-task.ts";
import type { RunState, TaskState } from "./state.ts";
import { newTask, taskOf, withOrder, withTask } from "./tasks.ts";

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
  { source, tasks: seeds, wantsSequencer = state.wantsSequencer }: Revised,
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
  const renamed = new Map(seeds.map(({ was, unit }) => [was, unit.id]));
  // The decisions of a task that is gone stay in force for the run, but belong to no task.
  const decisions = state.decisions.map((decision) => ({ ...decision, task: renamed.get(decision.task) ?? "" }));
  const fixTask = state.final.fixTask && renamed.get(state.final.fixTask);
  const final = { ...state.final, fixTask, rounds: 0, verdicts: {}, reviewed: {}, parts: {} };
  return reordered({ ...state, source, tasks, decisions, final, wantsSequencer });
}

export function reordered(state: RunState): RunState {
  const ordered = withOrder(state);
  if (!ordered) throw new Error("The run's tasks have a cycle, or depend on a task that does not exist.");
  return ordered;
}
