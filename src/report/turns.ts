import type { RunEvent } from "../core/events.ts";
import type { TurnResult } from "../core/results.ts";
import type { TurnStep } from "../core/steps.ts";
import type { Role, Usage } from "../vocabulary.ts";

export interface TurnView {
  id: number;
  task?: string;
  role: Role;
  purpose: TurnStep["purpose"];
  agent: string;
  session?: string;
  startedAt: number;
  endedAt?: number;
  /** `none` where its agent was never started. */
  result?: TurnResult["kind"] | "none";
  usage?: Usage;
}

export function turnsOf(events: RunEvent[]): TurnView[] {
  const turns = new Map<number, TurnView>();
  for (const event of events) {
    if (event.type === "step-started" && event.step.kind === "turn") {
      const { task, role, purpose, agent } = event.step;
      turns.set(event.id, { id: event.id, task, role, purpose, agent, startedAt: event.at });
    }
    const turn = event.type === "step-ended" && turns.get(event.id);
    if (!turn) continue;
    const ended = event.outcome.kind === "turn" ? event.outcome : undefined;
    Object.assign(turn, {
      endedAt: event.at,
      result: ended?.result.kind ?? "none",
      usage: ended?.usage,
      session: ended?.session?.id,
    });
  }
  return [...turns.values()];
}
