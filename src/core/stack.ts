// With `--lookahead`, tasks form a stack: each is built and judged on the candidates of the tasks below it.

import { commandGates } from "./recipes.ts";
import type { RunState, TaskState, Work } from "./state.ts";
import { changeOf, type Layer } from "./steps.ts";
import { dependenciesOf } from "./tasks.ts";

export function looksAhead({ settings, run }: RunState): boolean {
  return settings.lookahead && !settings.serial && run.recipe.fromPlan;
}

/** The tasks that have to land before this one, each after those that it follows. */
export function tasksBelow(state: RunState, task: TaskState, found = new Set<TaskState>()): TaskState[] {
  for (const other of dependenciesOf(state, task)) {
    if (other.end || found.has(other)) continue;
    tasksBelow(state, other, found);
    found.add(other);
  }
  return [...found];
}

/** Whether each task that it follows has landed or, looking ahead, has a candidate to stand on. */
export function dependenciesAreReady(state: RunState, task: TaskState): boolean {
  return dependenciesOf(state, task).every(
    (other) => other.end || (looksAhead(state) && other.candidate !== undefined && dependenciesAreReady(state, other)),
  );
}

/** The candidates to put on the run's head, for this task to stand on. */
export function layersBelow(state: RunState, task: TaskState): Layer[] {
  return tasksBelow(state, task).flatMap(({ id, candidate }) =>
    candidate ? { ...changeOf(candidate), task: id, submitted: candidate.submitted } : [],
  );
}

/** Whether a candidate that the work stands on has been replaced or skipped since, or one that it needs is missing. */
export function isBehind(state: RunState, task: TaskState, { standsOn = {} }: Work): boolean {
  const isReplaced = ([id, submitted]: [string, string]): boolean => {
    const other = state.tasks[state.order.get(id)?.index ?? -1];
    return other?.candidate?.submitted !== submitted || other.end?.kind === "skipped";
  };
  return Object.entries(standsOn).some(isReplaced) || tasksBelow(state, task).some(({ id }) => !(id in standsOn));
}

/** Whether its candidate has failed its scope, a command or its landing. A review or the proof does not make it red. */
export function isRed({ run }: RunState, { candidate }: TaskState): boolean {
  const failed = Object.entries(candidate?.verdicts ?? {}).filter(([, { passed }]) => !passed);
  const isMild = (name: string): boolean =>
    run.recipe.gates.some((gate) => gate.name === name && gate.kind !== "scope" && gate.kind !== "command");
  return failed.some(([name]) => !isMild(name));
}

/** Whether its candidate has passed every command, on what is below it now. */
export function isGreen(state: RunState, task: TaskState): boolean {
  const { candidate } = task;
  const commands = commandGates(state.run.recipe);
  return (
    candidate !== undefined &&
    !isBehind(state, task, candidate) &&
    commands.every(({ name }) => candidate.verdicts[name]?.passed)
  );
}
