import type { Revised } from "./events.ts";
import type { RunState, TaskState } from "./state.ts";
import { newTask, taskOf, withOrder } from "./tasks.ts";

/** The plan was edited while the run was stopped. Tasks keep their progress only where the event says so. */
export function afterRevision(state: RunState, revised: Revised): RunState {
  const { source, tasks: seeds, wantsSequencer = state.wantsSequencer } = revised;
  const tasks = seeds.map(({ was, changed, ...seed }) => {
    const fresh = newTask(seed);
    return was === undefined ? fresh : carryOver(taskOf(state, was), fresh, changed);
  });
  const renamed = new Map(seeds.map(({ was, unit }) => [was, unit.id]));
  // The decisions of a task that is gone stay in force for the run, but belong to no task.
  const decisions = state.decisions.map((decision) => ({ ...decision, task: renamed.get(decision.task) ?? "" }));
  const fixTask = state.final.fixTask && renamed.get(state.final.fixTask);
  const final = { ...state.final, fixTask, rounds: 0, verdicts: {}, reviewed: {} };
  return withOrder({ ...state, source, tasks, decisions, final, wantsSequencer }) ?? state;
}

/** The plan says which tasks are left out, but not what has landed or what the person skipped. */
function carryOver(old: TaskState, fresh: TaskState, changed = false): TaskState {
  const { id, unit } = fresh;
  const end = old.end?.kind === "landed" || old.end?.why === "person" ? old.end : fresh.end;
  if (!changed) return { ...old, id, unit, end };
  const hold = old.hold?.kind === "handed-in" ? old.hold : undefined;
  return { ...fresh, end, hold, begun: old.begun, notes: old.notes, work: old.work, stale: true };
}
