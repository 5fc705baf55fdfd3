// A run's history in words: what was rejected, what went wrong, and what was decided, with or without the person.
import type { Verdict } from "../core/state.ts";
import type { CheckResult, Proof } from "../vocabulary.ts";
import type { RunDetails, TaskDetails } from "./details.ts";
import { formatPlace } from "./format.ts";
import type { Moment } from "./history.ts";
import { describeAnswers, describeOpenDoubts, describeProof } from "./proof.ts";
import { gateName, type Words } from "./words.ts";

export type NoteKind = keyof Words["note"];

/** The notes that come from a builder's report, which lists each kind under its plural. */
export type ReportedKind = "deviation" | "judgmentCall" | "openIssue";

/** In its text, commands and names stand in backticks. */
export interface Note {
  kind: NoteKind;
  /** Absent for the run as a whole. */
  task?: string;
  /** The id of the step that has the details. */
  step?: number;
  /** Shown in bold before the lines, such as the gate's name or the question. */
  lead?: string;
  lines: string[];
}

/** Task by task, each in the order in which it happened. */
export function notesOf({ tasks, whole, proof }: RunDetails, words: Words): Note[] {
  return [
    ...tasks.flatMap((task) => notesOnTask(task, words)),
    ...whole.history.map((moment) => noteOn(moment, words)),
    ...declarations(proof, words),
  ];
}

/** Why a gate sent its work back, a line each. Empty once it has a newer candidate that no gate has failed. */
export function unmetOf({ verdicts, history }: TaskDetails, words: Words): string[] {
  const last = history.findLast(({ kind }) => kind === "rejected");
  return last && Object.values(verdicts).some(({ passed }) => !passed) ? noteOn(last, words).lines : [];
}

/** A verdict in a word or, for a proof, in a line. */
export function outcomeOf({ passed, check, proof }: Verdict, words: Words): string {
  if (proof) return describeProof(proof, words.lang);
  if (passed && check && hadNothingToRun(check)) return words.noTests;
  return (check?.passed ?? passed) ? words.passed : words.failed;
}

/** Whether a check passed only because there was no test command, and no other command, to run. */
export function hadNothingToRun({ passed, tested, runs }: CheckResult): boolean {
  return passed && !tested && runs.every(({ kind }) => kind === "setup");
}

/** The engine's own grounds for a verdict, as opposed to a reviewer's: refusals, commands, failed tests and doubts. */
export function reasonsOf({ problems = [], check, proof }: Verdict, words: Words): string[] {
  return [
    ...problems.map(words.stored),
    ...(check ? commandLines(check, words) : []),
    ...(check?.failed?.length ? [`${words.failing}: ${check.failed.map((test) => `\`${test}\``).join(", ")}`] : []),
    ...(proof ? describeOpenDoubts(proof) : []),
  ];
}

/** A line for each command, apart from a set-up that passed. The last test command's line has the counts of tests. */
export function commandLines(check: CheckResult, words: Words): string[] {
  const runs = check.runs.filter(({ kind, passed }) => kind !== "setup" || !passed);
  const last = runs.findLast(({ kind }) => kind === "test");
  return runs.map((run) => {
    const counts = run === last ? describeCounts(check, words) : "";
    return `\`${run.command}\`: ${run.timedOut ? words.timedOut : run.passed ? words.passed : words.failed}${counts}`;
  });
}

/** Such as ` (82 passed, 2 failed)`. Empty where the runner reported no tests. */
export function describeCounts({ passed, counts, flaky = [] }: CheckResult, words: Words): string {
  const { count } = words;
  const figures = [
    { label: count.passed, tests: counts?.passed },
    { label: passed ? count.known : count.failed, tests: counts?.failed },
    { label: count.skipped, tests: counts?.skipped },
    { label: count.flaky, tests: flaky.length },
  ].flatMap(({ label, tests }) => (tests ? words.tally(tests, label) : []));
  return figures.length > 0 ? ` (${figures.join(", ")})` : "";
}

function notesOnTask({ id, with: leader, history, reports, proof, facts }: TaskDetails, words: Words): Note[] {
  if (leader) return [];
  const reported = (kind: ReportedKind): Note[] =>
    [...new Set(reports.flatMap((report) => report[`${kind}s`]))].map((text) => ({ kind, lines: [text] }));
  return [
    ...history.map((moment) => noteOn(moment, words)),
    ...declarations(proof, words),
    ...facts.map((text): Note => ({ kind: "fact", lines: [text] })),
    ...reported("deviation"),
    ...reported("judgmentCall"),
    ...reported("openIssue"),
  ].map((note) => ({ ...note, task: id }));
}

function declarations(proof: Proof | undefined, words: Words): Note[] {
  return (proof ? describeAnswers(proof, words.lang) : []).map((text) => ({ kind: "declared", lines: [text] }));
}

function noteOn(moment: Moment, words: Words): Note {
  const { step } = moment;
  switch (moment.kind) {
    case "rejected": {
      const { gate, round, verdict, findings } = moment;
      const lead = gateName(gate, words) + (round > 0 ? ` (${words.fixRound(round)})` : "");
      const found = findings.map((each) => `${each.file ? `\`${formatPlace(each)}\` ` : ""}${each.message}`);
      const lines = [...reasonsOf(verdict, words), ...found];
      return { kind: "rejected", step, lead, lines: lines.length > 0 ? lines : [outcomeOf(verdict, words)] };
    }
    case "failed-turn":
      return { kind: "failedTurn", step, lead: moment.role, lines: [words.stored(moment.reason)] };
    case "flaky":
      return { kind: "flaky", step, lines: [`\`${moment.test}\``] };
    case "replaced":
      return { kind: "replaced", step, lines: [words.newBuilder, moment.instructions].filter(Boolean) };
    case "decided":
      return { kind: moment.by, lead: moment.question, lines: [moment.answer] };
    case "requested":
      return { kind: "person", lines: [words.request[moment.request]] };
  }
}
