import type { Effort, Refusal, Role } from "../vocabulary.ts";
import type { NewEvent } from "./events.ts";
import { REFUSALS } from "./limits.ts";
import type { TurnResult } from "./results.ts";
import type { Pause, RunState, TaskState } from "./state.ts";

/** The first wait after a refusal that names no reset, and the longest that doubling it may give. */
const BACK_OFF: Record<Exclude<Refusal, "login">, { first: number; longest: number }> = {
  overloaded: { first: 2000, longest: 300_000 },
  "rate-limit": { first: 10_000, longest: 900_000 },
  "usage-limit": { first: 900_000, longest: 3_600_000 },
};

/**
 * The agent for a turn: the stronger one for a replacement builder, else the task's own, else the role's.
 * While that agent is paused, the fallback stands in.
 */
export function agentFor(state: RunState, role: Role, task?: TaskState): string {
  const { roles, agents, fallback } = state.settings;
  const named = role === task?.role ? task.unit.stages[task.stage]?.[0]?.fields.agent : undefined;
  const agent = escalation(state, role, task) || (named && agents[named]) || roles[role];
  return fallback && pauseOf(state, agent) && !pauseOf(state, fallback) ? fallback : agent;
}

export function effortFor(state: RunState, role: Role, task?: TaskState): Effort | undefined {
  return state.settings.effort?.[escalation(state, role, task) ? "escalate" : role];
}

function escalation({ settings }: RunState, role: Role, task?: TaskState): string | undefined {
  return role === "builder" && task?.instructions !== undefined ? settings.escalate : undefined;
}

/** After too many refusals in a row, a pause lasts until the person resumes the run. */
export function pauseOf(state: RunState, agent: string): Pause | undefined {
  const pause = state.pauses[agent];
  return pause && (pause.until > state.now || pause.count >= REFUSALS) ? pause : undefined;
}

/**
 * A refusal counts against no task. It pauses that agent alone, since a limit can belong to one model.
 * An agent that has a bad login or cannot start stops the run.
 */
export function decideProvider(state: RunState, agent: string, result: TurnResult): NewEvent[] {
  const last = state.pauses[agent];
  if (result.kind !== "refusal") {
    const served = last && last.until <= state.now && result.kind !== "interruption";
    return served ? [{ type: "pause-changed", agent }] : [];
  }
  const { cause, message, resetsAt } = result;
  if (cause === "login" || cause === "cannot-start") return [{ type: "halted", code: cause, message }];

  // Turns that were already under way are refused together, and count once.
  const count = (last?.count ?? 0) + (last && last.until > state.now ? 0 : 1);
  // Where the provider says when it resets, the shortest back-off only guards against a time that has already passed.
  const { first, longest } = BACK_OFF[resetsAt ? "overloaded" : cause];
  const until = Math.max(resetsAt ?? 0, state.now + Math.min(first * 2 ** (count - 1), longest));
  return [{ type: "pause-changed", agent, pause: { until, count, message } }];
}
