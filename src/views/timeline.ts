// When each step ran, on a clock that stands still while the run is stopped.
import { isGate, tasksOf } from "../core/steps.ts";
import type { History, StepRecord } from "./history.ts";
import { describeCounts, hadNothingToRun } from "./notes.ts";
import { describeVerdict } from "./proof.ts";
import type { RunView } from "./view.ts";
import { gateName, WORDS, type Words } from "./words.ts";

export interface Span {
  /** The step's id. Absent for a wait for the person. */
  step?: number;
  /** Empty for work on the whole run. */
  tasks: string[];
  kind: "build" | "check" | "review" | "land" | "wait";
  label: string;
  /** Milliseconds from the start of the run. */
  from: number;
  to: number;
  result?: string;
  /** `asked` ended with a question, and `stopped` with no verdict. */
  state: "running" | "passed" | "failed" | "asked" | "stopped";
  /** It is on the critical path: the chain of steps, each waiting for the one before, that made the run this long. */
  critical?: boolean;
}

export interface Timeline {
  length: number;
  spans: Span[];
}

type SpanEnd = Pick<Span, "state" | "result">;

const REPORTED: Record<string, Span["state"]> = { done: "passed", already_done: "passed", blocked: "failed" };

/** Steps that end within this time of each other count as ending together. */
const TOGETHER_MS = 250;

/** To find the critical path, it notes which span each one waited for, and follows that back from the last. */
export function timelineOf(view: RunView, history: History, now = Date.now()): Timeline {
  const words = WORDS[view.lang];
  const live = view.status === "running";
  const length = live ? history.clockAt(now) : history.clock;
  const spans: Span[] = [];
  const spanOf = new Map<StepRecord, Span>();
  const causes = new Map<Span, Span | undefined>();
  const needs = new Map(view.tasks.map((task) => [task.id, task.dependsOn]));
  const latest = new Map<string, Span>();
  let last: Span | undefined;
  let ended = 0;
  const endUpTo = (count: number): void => {
    for (const record of history.ended.slice(ended, count)) {
      const span = spanOf.get(record);
      last = span ?? last;
      if (span) for (const task of span.tasks) latest.set(task, span);
    }
    ended = count;
  };
  // A step starts because another ended: one of its own task or a dependency, or else the last to free a job slot.
  const causeOf = ({ tasks }: Span): Span | undefined => {
    const [own] = tasks
      .flatMap((task) => [task, ...(needs.get(task) ?? [])])
      .flatMap((task) => latest.get(task) ?? [])
      .sort((one, other) => other.to - one.to);
    return own && last && last.to - own.to <= TOGETHER_MS ? own : last;
  };

  for (const record of history.steps.values()) {
    const span = describeStep(record, history, words, live ? length : undefined);
    // An edit of the plan may have taken its task away.
    if (!span || (span.tasks.length === 0 && tasksOf(record.step).length > 0)) continue;
    endUpTo(record.endedBefore);
    const before = record.afterWait ? latest.get(span.tasks[0] ?? "") : undefined;
    if (before) {
      const times = { from: before.to, to: span.from };
      const wait: Span = { tasks: span.tasks, kind: "wait", label: words.step.person, state: "passed", ...times };
      causes.set(wait, before).set(span, wait);
      spans.push(wait);
    } else causes.set(span, causeOf(span));
    spanOf.set(record, span);
    spans.push(span);
  }
  endUpTo(history.ended.length);

  const open = spans.findLast(({ state }) => state === "running");
  for (let span = open ?? last; span; span = causes.get(span)) span.critical = true;
  return { length, spans };
}

/** The step as a span, or `undefined` if it is of no interest to a person. Give `now`, the run's clock, while it is live. */
export function describeStep(record: StepRecord, history: History, words: Words, now?: number): Span | undefined {
  const { id, tasks, from, to = now ?? history.clock, outcome } = record;
  const name = nameOf(record, words);
  if (!name) return undefined;
  const end = !outcome && now !== undefined ? { state: "running" as const } : endOf(record, history, words);
  return { step: id, tasks, ...name, from, to, ...end };
}

function nameOf({ step }: StepRecord, words: Words): Pick<Span, "kind" | "label"> | undefined {
  if (isGate(step)) return { kind: step.kind === "turn" ? "review" : "check", label: gateName(step.gate, words) };
  switch (step.kind) {
    case "turn":
      return { kind: step.role === "reviewer" ? "review" : "build", label: step.role };
    case "baseline":
      return { kind: "check", label: words.step.baseline };
    case "land":
    case "rebase":
    case "merge":
      return { kind: "land", label: words.step[step.kind] };
    case "capture":
      return { kind: "build", label: words.step.byHand };
    case "wait":
      return { kind: "wait", label: words.step.provider };
    default:
      return undefined;
  }
}

function endOf({ id, step, tasks, outcome, verdict }: StepRecord, history: History, words: Words): SpanEnd {
  const judged = (passed: boolean, more = ""): SpanEnd =>
    passed ? { state: "passed", result: words.passed + more } : { state: "failed", result: words.failed + more };
  if (outcome?.kind === "check") {
    if (hadNothingToRun(outcome.check)) return { state: "passed", result: words.result.noTests };
    return judged(outcome.check.passed, describeCounts(outcome.check, words));
  }
  if (verdict?.proof) return { ...judged(verdict.passed), result: describeVerdict(verdict.proof, words.lang) };
  if (verdict) return judged(verdict.passed);
  const moments = tasks.flatMap((task) => history.of(task).moments);
  if (moments.some(({ kind, step: cause }) => kind === "rejected" && cause === id)) {
    return { state: "failed", result: words.result.rejected };
  }
  const stopped: SpanEnd = { state: "stopped", result: words.result.stopped };
  if (!outcome || (outcome.kind === "none" && step.kind !== "wait")) return stopped;
  if (outcome.kind !== "turn") return { state: "passed" };

  const { result } = outcome;
  switch (result.kind) {
    case "report":
      return { state: REPORTED[result.report.status] ?? "asked", result: words.result[result.report.status] };
    case "review":
      // A gate's review has no verdict where it read only a part, or came too late to count.
      return { state: isGate(step) ? "stopped" : "passed", result: words.findingCount(result.review.findings.length) };
    case "interruption":
      return stopped;
    case "escalation":
      return { state: "asked", result: words.result.escalation };
    case "refusal":
      return { state: "failed", result: words.result.refusal };
    case "failure":
      return judged(false);
    default:
      return { state: "passed" };
  }
}
