// The limits on rounds, tokens, cost and time, and what is left of each.
import type { Usage } from "../vocabulary.ts";
import type { Running, RunState, TaskState } from "./state.ts";
import { currentParts, taskOfStep, withUsage } from "./tasks.ts";

export const ROUNDS_WITH_SAME_BUILDER = 3;
export const REVIEW_TRIES = 3;
/** How many of a task's questions the coordinator answers. Further ones go to the person. */
export const COORDINATOR_ANSWERS = 3;
/** How often a fresh agent continues after a turn that gave no result. */
export const TAKEOVERS = 2;
/** After this many refusals in a row, the run stops waiting for a provider by itself. */
export const REFUSALS = 10;
/** How deep delegates may nest. */
export const MAX_DEPTH = 2;

/** What the next turn may still use. */
export interface Allowance {
  tokens: number;
  /** What is left of the task's own budget, and of the run's. */
  taskCost: number;
  runCost: number;
  runMs: number;
  turnMs: number;
  toolCalls: number;
}

export function allowanceOf(state: RunState, task?: TaskState): Allowance {
  const { limits } = state.settings;
  const budget = (key: "tokens" | "cost" | "ms" | "toolCalls", limit = Number.POSITIVE_INFINITY): number =>
    Math.min(limit, ...(task ? currentParts(task) : []).map((part) => part.fields.budget?.[key] ?? limit));
  return {
    tokens: budget("tokens", limits.maxTokens) - (task?.counts.tokens ?? 0),
    taskCost: budget("cost") - (task?.counts.cost ?? 0),
    runCost: (limits.maxCost ?? Number.POSITIVE_INFINITY) - (state.usage.cost ?? 0),
    runMs: limits.maxTime - (state.elapsed - state.timeRenewedAt),
    turnMs: budget("ms", limits.turnTimeout),
    toolCalls: budget("toolCalls", limits.maxToolCalls),
  };
}

/** The limit that forbids another turn, if one does. */
export function spentLimit(state: RunState, task?: TaskState): string | undefined {
  const left = allowanceOf(state, task);
  if (left.runMs <= 0) return "The run reached its time limit. Retry, or resume with a higher --max-time.";
  if (left.runCost <= 0) return "The run reached its cost limit. Resume with a higher --max-cost.";
  if (left.tokens <= 0) return "It reached its token limit. Resume with a higher --max-tokens or Budget.";
  if (left.taskCost <= 0) return "It reached the cost in its Budget. Raise that in the plan, or retry it.";
  return undefined;
}

/** The state at `now`, counting what each running turn has used so far. */
export function withLiveUsage(state: RunState, spending: Map<number, Usage>, now: number): RunState {
  let live = { ...state, now, elapsed: state.elapsed + (state.running.length > 0 ? now - state.now : 0) };
  for (const { id, step } of state.running) if (step.kind === "turn") live = withUsage(live, step, spending.get(id));
  return live;
}

export function turnsPastLimit(state: RunState): Running[] {
  return state.running.filter(({ step }) => step.kind === "turn" && spentLimit(state, taskOfStep(state, step)));
}
