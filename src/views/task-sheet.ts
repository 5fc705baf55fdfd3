// The dashboard's side panel: all that is known of one task, or of the run as a whole, in the run's language.
import type { Remark } from "../core/results.ts";
import type { Finding, RunState, Verdicts } from "../core/state.ts";
import type { CheckResult, Proof } from "../vocabulary.ts";
import type { RunDetails, TaskDetails } from "./details.ts";
import { formatCost, formatPlace } from "./format.ts";
import type { History, StepRecord } from "./history.ts";
import { type Note, notesOf, outcomeOf, reasonsOf } from "./notes.ts";
import { type Choice, choicesFor } from "./overview.ts";
import { describeProof, proofsOf } from "./proof.ts";
import { describeStep, type Span } from "./timeline.ts";
import { nameOfAgent } from "./view.ts";
import { gateName, WORDS, type Words } from "./words.ts";

export interface TaskSheet {
  text: string;
  results: string[];
  /** The verdicts on its last candidate. */
  gates: { name: string; passed: boolean; lines: string[] }[];
  findings: SheetFinding[];
  /** The mutants that its tests did not catch. */
  survivors: Proof["mutants"]["survived"];
  notes: Note[];
  steps: SheetStep[];
  choices: Choice[];
  questionId: number;
}

/** A gate's finding, or a specialist's. */
export type SheetFinding = Remark & Pick<Finding, "id" | "state" | "gate"> & { task?: string };

export interface SheetStep extends Span {
  step: number;
  agent?: string;
  worker?: string;
  cost?: string;
  check?: CheckResult;
  proof?: string;
  /** Why it failed, or why its work was sent back. */
  reasons: string[];
}

/** What a person who did not follow the run should know first. */
export interface RunOutcome {
  proofs: { task?: string; verdict: Proof["verdict"]; text: string }[];
  /** Those that are not closed. */
  findings: SheetFinding[];
  notes: Note[];
}

export function runOutcome(run: RunDetails): RunOutcome {
  const words = WORDS[run.lang];
  return {
    proofs: proofsOf(run).map(({ task, proof }) => ({
      task,
      verdict: proof.verdict,
      text: describeProof(proof, run.lang),
    })),
    findings: [...run.tasks.flatMap(findingsOf), ...run.whole.findings].filter(({ state }) => state !== "closed"),
    notes: notesOf(run, words),
  };
}

/** Without `id`, the sheet of the whole. `undefined` where there is no such task. */
export function taskSheet(run: RunDetails, state: RunState, history: History, id?: string): TaskSheet | undefined {
  const words = WORDS[run.lang];
  const part = run.tasks.find((task) => task.id === id);
  const task = run.tasks.find((each) => each.id === part?.with) ?? part;
  if (id !== undefined && !task) return undefined;

  const notes = notesOf(run, words).filter((note) => note.task === task?.id);
  const now = run.status === "running" ? history.clockAt(Date.now()) : undefined;
  const steps = history.of(task?.id).steps.flatMap((record): SheetStep[] => {
    // A step can land several tasks at once. The sheet shows only what it did to this one.
    const span = describeStep({ ...record, tasks: task ? [task.id] : [] }, history, words, now);
    return span
      ? [{ ...span, ...stepDetails(record, state, notes, words), step: record.id, worker: record.worker }]
      : [];
  });
  const result = task?.result ?? task?.review?.summary;
  return {
    text: part?.text ?? state.source.context,
    results: result ? [result] : [...new Set(task?.reports.map(({ summary }) => summary))],
    gates: gatesOf((task ?? run.whole).verdicts, words),
    findings: task ? findingsOf(task) : run.whole.findings,
    survivors: (task ?? run).proof?.mutants.survived ?? [],
    notes,
    steps,
    choices: id === undefined ? [] : choicesFor(state, id),
    questionId: history.of(task?.id).questionId,
  };
}

function findingsOf({ id: task, findings, review, specialist, role }: TaskDetails): SheetFinding[] {
  const remarks = (review?.findings ?? []).map((remark, index): SheetFinding => {
    const state = remark.severity === "minor" ? "noted" : "open";
    return { ...remark, id: `R${index + 1}`, gate: specialist ?? role, state };
  });
  return [...findings, ...remarks].map((finding) => ({ ...finding, task }));
}

function gatesOf(verdicts: Verdicts, words: Words): TaskSheet["gates"] {
  return Object.entries(verdicts).map(([gate, verdict]) => {
    const { passed, summary, evidence = [], check, proof } = verdict;
    const lines = [
      ...reasonsOf(verdict, words),
      ...(summary ? [summary] : []),
      ...evidence.map((each) => `\`${formatPlace(each)}\` ${each.note}`),
    ];
    const lead = proof || lines.length === 0 ? [outcomeOf(verdict, words)] : [];
    return { name: gateName(gate, words), passed: check?.passed ?? passed, lines: [...lead, ...lines] };
  });
}

function stepDetails(
  { id, step, outcome }: StepRecord,
  state: RunState,
  notes: Note[],
  words: Words,
): Pick<SheetStep, "agent" | "cost" | "check" | "proof" | "reasons"> {
  const failures = notes.filter((note) => note.step === id && (note.kind === "rejected" || note.kind === "failedTurn"));
  const reasons = failures.flatMap(({ lines }) => lines);
  if (step.kind === "turn") {
    const { result, usage: { cost } = {} } = outcome?.kind === "turn" ? outcome : {};
    return {
      agent: nameOfAgent(state, step.agent),
      cost: cost === undefined ? undefined : formatCost({ cost, knownCost: cost }),
      reasons: result?.kind === "refusal" ? [result.message] : reasons,
    };
  }
  if (outcome?.kind === "proof") return { proof: describeProof(outcome.proof, words.lang), reasons };
  if (outcome?.kind === "land") {
    return { check: failures.length > 0 ? outcome.rejected?.verdict.check : undefined, reasons };
  }
  return { check: outcome?.kind === "check" ? outcome.check : undefined, reasons };
}
