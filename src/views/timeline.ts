// When each step ran, on a clock that stands still while the run is stopped.
import type { Outcome, RunEvent } from "../core/events.ts";
import { type Step, tasksOf } from "../core/steps.ts";
import type { RunView } from "./view.ts";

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
  failed?: boolean;
  running?: boolean;
  critical?: boolean;
}

export interface Timeline {
  length: number;
  spans: Span[];
}

/** Steps that end this close together free the engine at the same moment. */
const TOGETHER_MS = 250;

export function timelineOf(view: RunView, events: readonly RunEvent[], now = Date.now()): Timeline {
  const spans: Span[] = [];
  const open = new Map<number, Span>();
  const ended: Span[] = [];
  const causes = new Map<Span, Span | undefined>();
  const latest = new Map<string, Span>();
  const needs = new Map(view.tasks.map((task) => [task.id, task.dependsOn]));
  const end = (span: Span): void => {
    ended.push(span);
    for (const task of span.tasks) latest.set(task, span);
  };
  // A step starts because another ended: one that it depends on, or one that held the place it needed.
  const causeOf = ({ tasks }: Span): Span | undefined => {
    const last = ended.at(-1);
    const [own] = tasks
      .flatMap((task) => [task, ...(needs.get(task) ?? [])])
      .flatMap((task) => latest.get(task) ?? [])
      .sort((one, other) => other.to - one.to);
    return own && last && last.to - own.to <= TOGETHER_MS ? own : last;
  };

  let clock = 0;
  let before = view.startedAt;
  let stopped = false;
  for (const event of events) {
    const ranUntil =
      event.type === "resumed" ? (event.diedAt ?? before) : event.at - (event.type === "woke" ? event.slept : 0);
    if (!stopped) clock += Math.max(0, ranUntil - before);
    before = event.at;
    if (event.type === "stopped" || event.type === "resumed") stopped = event.type === "stopped";

    if (event.type === "step-started") {
      const described = describeStep(event.step);
      if (!described) continue;
      const span: Span = { step: event.id, tasks: tasksOf(event.step), ...described, from: clock, to: clock };
      causes.set(span, causeOf(span));
      open.set(event.id, span);
      spans.push(span);
    } else if (event.type === "step-ended") {
      const span = open.get(event.id);
      open.delete(event.id);
      if (span) end(Object.assign(span, { to: clock }, describeOutcome(event.outcome)));
    } else if (event.type === "gate-judged" && event.review) {
      // A ruling follows the end of its step.
      Object.assign(ended.at(-1) ?? {}, judged(event.verdict.passed));
    } else if (event.type === "answer" || event.type === "approve" || event.type === "retry") {
      const cause = latest.get(event.task);
      if (!cause) continue;
      const span: Span = { tasks: [event.task], kind: "wait", label: "waited for you", from: cause.to, to: clock };
      causes.set(span, cause);
      spans.push(span);
      end(span);
    }
  }

  const running = view.status === "running";
  const length = clock + (running ? Math.max(0, now - before) : 0);
  for (const span of open.values()) Object.assign(span, { to: length }, running ? { running } : { result: "stopped" });
  for (let span = [...open.values()].at(-1) ?? ended.at(-1); span; span = causes.get(span)) span.critical = true;
  return { length, spans };
}

function describeStep(step: Step): Pick<Span, "kind" | "label"> | undefined {
  switch (step.kind) {
    case "turn":
      return step.gate
        ? { kind: "review", label: `${step.gate} review` }
        : { kind: step.role === "reviewer" ? "review" : "build", label: step.role };
    case "baseline":
      return { kind: "check", label: "baseline tests" };
    case "check":
      return { kind: "check", label: "tests" };
    case "land":
    case "rebase":
      return { kind: "land", label: step.kind === "land" ? "landing" : "rebase" };
    case "wait":
      return { kind: "wait", label: "waited for the provider" };
    default:
      return undefined;
  }
}

function judged(passed: boolean): Pick<Span, "result" | "failed"> {
  return { result: passed ? "passed" : "failed", failed: !passed || undefined };
}

function describeOutcome(outcome: Outcome): Pick<Span, "result" | "failed"> {
  if (outcome.kind === "check") {
    return outcome.check.passed && !outcome.check.tested ? { result: "no tests" } : judged(outcome.check.passed);
  }
  if (outcome.kind === "land") return outcome.rejected ? { result: "sent back", failed: true } : {};
  if (outcome.kind === "rebase") return outcome.conflicts.length > 0 ? { result: "conflict", failed: true } : {};
  if (outcome.kind !== "turn") return {};
  const { result } = outcome;
  if (result.kind === "interruption") return { result: "stopped" };
  if (result.kind === "report") {
    const { status } = result.report;
    return { result: status.replace("_", " "), failed: status === "blocked" };
  }
  if (result.kind === "review") {
    const { verdict, findings } = result.review;
    return judged(verdict === "pass" && findings.every(({ severity }) => severity === "minor"));
  }
  return { result: result.kind, failed: result.kind === "failure" || result.kind === "refusal" };
}
