import { addUsage, tokensOf } from "../usage.ts";
import { afterReview } from "./after-gate.ts";
import { afterWork } from "./after-work.ts";
import type { TurnOutcome } from "./events.ts";
import { afterProviderTurn } from "./providers.ts";
import type { TurnResult } from "./results.ts";
import type { RunningTurn, RunState, TaskState } from "./state.ts";
import type { TurnStep } from "./steps.ts";
import { taskOf, taskOfTurn, withOrder, withTask } from "./tasks.ts";

export function afterTurn(before: RunState, running: RunningTurn, outcome: TurnOutcome): RunState {
  const { step } = running;
  const { result } = outcome;
  const state = afterProviderTurn(charge(before, step, outcome), step.agent, result);
  const task = taskOfTurn(state, step);

  if (task && step.role === task.role) return afterWork(state, task, running, outcome);
  if (result.kind === "refusal" || result.kind === "interruption") return state;
  if (step.purpose === "review") return afterReview(state, step, result);
  if (!task) return afterSequencer(state, result);
  return step.purpose === "answer" ? afterAnswer(state, task, result) : afterInstructions(state, task, result);
}

function charge(before: RunState, step: TurnStep, { usage }: TurnOutcome): RunState {
  if (!usage) return before;
  const state = { ...before, usage: addUsage(before.usage, usage) };
  if (step.task === undefined) return state;
  const { counts } = taskOf(state, step.task);
  const spent = { tokens: counts.tokens + tokensOf(usage), cost: counts.cost + (usage.cost ?? 0) };
  return withTask(state, step.task, { counts: { ...counts, ...spent } });
}

/** Whatever goes wrong with the one call, the safe order stands. A task that has begun keeps its edges. */
function afterSequencer(before: RunState, result: TurnResult): RunState {
  const state = { ...before, wantsSequencer: false };
  if (result.kind !== "order") return state;
  const stated = new Map(result.order.map((unit) => [unit.id, unit]));
  const tasks = state.tasks.map((task) => {
    const { files, edges } = stated.get(task.id) ?? task.unit;
    return { ...task, unit: { ...task.unit, files, edges: task.begun ? task.unit.edges : edges } };
  });
  return withOrder({ ...state, tasks }) ?? state;
}

function afterAnswer(state: RunState, task: TaskState, result: TurnResult): RunState {
  const { hold, counts, id } = task;
  if (hold?.kind !== "question") return state;
  if (result.kind !== "reply") {
    const why = result.kind === "escalation" ? result.reason : undefined;
    return withTask(state, id, { hold: { ...hold, to: "person", why } });
  }
  const decisions = [
    ...state.decisions,
    { task: id, question: hold.text, answer: result.text, by: "coordinator" as const },
  ];
  return withTask({ ...state, decisions }, id, {
    reviewed: {},
    hold: undefined,
    counts: { ...counts, answers: counts.answers + 1 },
  });
}

/** The replacement starts in any case: it has the findings even where the coordinator adds nothing. */
function afterInstructions(state: RunState, task: TaskState, result: TurnResult): RunState {
  const instructions = result.kind === "reply" ? result.text : "";
  return withTask(state, task.id, { instructions, session: undefined, stuck: false });
}
