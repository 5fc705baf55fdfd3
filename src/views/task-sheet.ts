// All that is known of one task, or of the run as a whole.
import type { RunEvent } from "../core/events.ts";
import type { Remark, Report } from "../core/results.ts";
import type { Decision, Finding, RunState, Verdicts } from "../core/state.ts";
import type { CommandRun } from "../vocabulary.ts";
import type { RunDetails } from "./details.ts";
import { formatCost } from "./format.ts";
import { type Choice, choicesFor } from "./overview.ts";
import { type Span, timelineOf } from "./timeline.ts";

export interface TaskSheet {
  text: string;
  result?: string;
  verdicts: Verdicts;
  findings: SheetFinding[];
  facts: string[];
  reports: Report[];
  decisions: Decision[];
  steps: (Span & { step: number; agent?: string; cost?: string; commands?: CommandRun[] })[];
  choices: Choice[];
}

/** A gate's finding, or a specialist's. */
export type SheetFinding = Remark & Pick<Finding, "id" | "state"> & { gate: string };

/** Without `id`, the sheet of the whole. `undefined` where there is no such task. */
export function taskSheet(run: RunDetails, state: RunState, events: RunEvent[], id?: string): TaskSheet | undefined {
  if (id === undefined) {
    const steps = stepsOf(run, events);
    const { decisions, whole } = run;
    return { text: state.source.context, ...whole, facts: [], reports: [], decisions, steps, choices: [] };
  }
  const part = run.tasks.find((task) => task.id === id);
  const task = run.tasks.find((each) => each.id === part?.with) ?? part;
  if (!part || !task) return undefined;
  const remarks = (task.review?.findings ?? []).map(
    (remark, index): SheetFinding => ({ ...remark, id: `R${index + 1}`, gate: task.role, state: "noted" }),
  );
  return {
    text: part.text,
    result: task.result ?? task.review?.summary,
    verdicts: task.verdicts,
    findings: [...task.findings, ...remarks],
    facts: task.facts,
    reports: task.reports,
    decisions: run.decisions.filter((decision) => decision.task === task.id),
    steps: stepsOf(run, events, task.id),
    choices: choicesFor(state, id),
  };
}

function stepsOf(run: RunDetails, events: RunEvent[], task?: string): TaskSheet["steps"] {
  const outcomes = new Map(events.flatMap((event) => (event.type === "step-ended" ? [[event.id, event.outcome]] : [])));
  const turns = new Map(run.turns.map((turn) => [turn.id, turn]));
  return timelineOf(run, events).spans.flatMap(({ step, ...span }) => {
    if (step === undefined || (task === undefined ? span.tasks.length > 0 : !span.tasks.includes(task))) return [];
    const outcome = outcomes.get(step);
    const check = outcome?.kind === "land" ? outcome.rejected?.verdict.check : undefined;
    const { agent, usage: { cost } = {} } = turns.get(step) ?? {};
    return {
      ...span,
      step,
      agent,
      cost: cost === undefined ? undefined : formatCost({ cost, knownCost: cost }),
      commands: (outcome?.kind === "check" ? outcome.check : check)?.runs,
    };
  });
}
