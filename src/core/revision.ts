import type { Revised } from "./events.ts";
import type { RunState } from "./state.ts";
import { newTask, taskOf, withOrder } from "./tasks.ts";

/** The plan was edited while the run was stopped. Tasks keep their progress only where the event says so. */
export function afterRevision(state: RunState, { source, tasks: seeds }: Revised): RunState {
  const tasks = seeds.map(({ was, ...seed }) =>
    was === undefined ? newTask(seed) : { ...taskOf(state, was), id: seed.unit.id, unit: seed.unit },
  );
  const renamed = new Map(seeds.map(({ was, unit }) => [was, unit.id]));
  // A superseded task's decisions stay in force for the run, but belong to no task.
  const decisions = state.decisions.map((decision) => ({ ...decision, task: renamed.get(decision.task) ?? "" }));
  const final = {
    ...state.final,
    fixTask: state.final.fixTask && renamed.get(state.final.fixTask),
    rounds: 0,
    verdicts: {},
  };
  return withOrder({ ...state, source, tasks, decisions, final }) ?? state;
}
