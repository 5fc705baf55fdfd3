// The agents' turns in a run's history, and what they used.
import type { TurnResult } from "../core/results.ts";
import type { TurnStep } from "../core/steps.ts";
import { addUsage, NO_USAGE, type Role, tokensOf, type Usage } from "../vocabulary.ts";
import type { StepRecord } from "./history.ts";

export interface TurnView {
  id: number;
  task?: string;
  role: Role;
  purpose: TurnStep["purpose"];
  gate?: string;
  agent: string;
  /** The machine that took it, where that is another. */
  worker?: string;
  session?: string;
  startedAt: number;
  endedAt?: number;
  /** How long it ran, once it has ended. Time during which the run was dead or asleep is left out. */
  ms: number;
  /** `none` where its agent was never started. */
  result?: TurnResult["kind"] | "none";
  usage?: Usage;
}

/** `tokens` and `cost` are null unless every turn reported them. `knownCost` and the parts sum those that did. */
export interface Spend extends Omit<Usage, "cost"> {
  turns: number;
  tokens: number | null;
  cost: number | null;
  knownCost: number;
}

export function turnsOf(steps: Iterable<StepRecord>): TurnView[] {
  return [...steps].flatMap(({ id, step, tasks: [task], startedAt, endedAt, from, to = from, outcome, worker }) => {
    if (step.kind !== "turn") return [];
    const { role, purpose, gate, agent } = step;
    const ended = outcome?.kind === "turn" ? outcome : undefined;
    const result = outcome && (ended?.result.kind ?? "none");
    const times = { startedAt, endedAt, ms: outcome ? to - from : 0 };
    return {
      id,
      task,
      role,
      purpose,
      gate,
      agent,
      worker,
      ...times,
      result,
      usage: ended?.usage,
      session: ended?.session?.id,
    };
  });
}

export function agentTimeOf(turns: TurnView[]): number {
  return turns.reduce((sum, { ms }) => sum + ms, 0);
}

export function spendOf(all: TurnView[]): Spend {
  // A turn that its provider refused, or whose agent never started, counts only if it used tokens.
  const turns = all.filter(
    (turn) => turn.endedAt !== undefined && (turn.usage || (turn.result !== "refusal" && turn.result !== "none")),
  );
  const { cost = 0, ...parts } = turns.reduce((sum, turn) => addUsage(sum, turn.usage ?? NO_USAGE), NO_USAGE);
  return {
    ...parts,
    turns: turns.length,
    tokens: turns.every((turn) => turn.usage) ? tokensOf(parts) : null,
    cost: turns.every((turn) => turn.usage?.cost !== undefined) ? cost : null,
    knownCost: cost,
  };
}
