// A line for each thing that happens in a run.
import { apply, fold } from "../core/apply.ts";
import type { Outcome, RunEvent } from "../core/events.ts";
import { describeFinding } from "../core/findings.ts";
import type { TurnResult } from "../core/results.ts";
import { tasksOf } from "../core/schedule.ts";
import type { RunState } from "../core/state.ts";
import type { Step, TurnStep } from "../core/steps.ts";
import { partsOf, taskOf, taskOfTurn } from "../core/tasks.ts";
import { oneLine } from "../text.ts";
import type { CheckResult } from "../vocabulary.ts";
import { counted } from "./format.ts";
import { nameOfAgent } from "./view.ts";

export interface Line {
  at: number;
  task?: string;
  text: string;
}

const LONGEST = 400;

/** Returns a function to give each of a run's events to, in order from the first. */
export function narrator(): (event: RunEvent) => Line[] {
  let state: RunState | undefined;
  return (event) => {
    const before = state ?? fold([event]);
    state = state ? apply(state, event) : before;
    const line = (text: string, task?: string): Line => ({
      at: event.at,
      task,
      text: oneLine(text, event.type === "notice" ? 2000 : LONGEST),
    });
    if (event.type !== "step-ended") {
      const text = describeEvent(state, event);
      return text ? [line(text, subjectOf(event))] : [];
    }
    const step = before.running.find(({ id }) => id === event.id)?.step;
    const { outcome } = event;
    if (!step) return [];
    if (outcome.kind !== "land") {
      return describeOutcome(state, step, outcome).map((text) => line(text, tasksOf(step)[0]));
    }
    const { landed, rejected } = outcome;
    const refusal =
      rejected && (rejected.verdict.problems?.join(" ") ?? "The tests fail together with what has landed.");
    return [
      ...landed.map(({ task, commit }) => line(`landed at ${commit.slice(0, 7)}`, task)),
      ...(rejected ? [line(`sent back: ${refusal}`, rejected.task)] : []),
    ];
  };
}

function subjectOf(event: RunEvent): string | undefined {
  if (event.type === "step-started") return tasksOf(event.step)[0];
  return "task" in event ? event.task : undefined;
}

function describeEvent(state: RunState, event: RunEvent): string | undefined {
  switch (event.type) {
    case "started":
      return describeStart(state);
    case "resumed":
      return `Resumed ${state.run.id}.`;
    case "step-started":
      if (event.step.kind === "wait") {
        return `Waiting for the provider until ${new Date(event.step.until).toLocaleTimeString()}.`;
      }
      return event.step.kind === "turn" ? describeTurn(state, event.step) : undefined;
    case "notice":
      return event.text;
    case "answer":
    case "tell":
      return `${event.type === "answer" ? "answered" : "told"}: ${event.text}`;
    case "approve":
    case "retry":
    case "skip":
      return { approve: "approved", retry: "to be tried again", skip: "skipped" }[event.type];
    case "cancel":
      return "Cancelling.";
    default:
      return undefined;
  }
}

function describeStart(state: RunState): string {
  const { run, settings, tasks, branch } = state;
  const agent = oneLine(nameOfAgent(state, settings.roles[tasks[0]?.role ?? "builder"]), 60);
  if (run.recipe.name === "implement" || run.recipe.name === "delegate") {
    return settings.lang === "ja"
      ? `${agent} に作業を委譲しました (${run.id})。`
      : `Handed over to ${agent} (${run.id}).`;
  }
  const count = tasks.filter((task) => !task.end).flatMap(partsOf).length;
  return `Started ${run.id}: ${counted(count, "task")} of "${oneLine(run.title, 60)}" with ${agent}${branch ? `, on ${branch}` : ""}.`;
}

function describeTurn(state: RunState, { role, purpose, task: id, session }: TurnStep): string {
  if (purpose === "review") return `${role} review`;
  if (id === undefined) return "working out which tasks can overlap";
  if (purpose === "account") return "asking its agent for its state";
  if (purpose === "instruct") return "the coordinator briefs a new builder";
  if (purpose !== "work") return "asking the coordinator";
  const task = taskOf(state, id);
  if (task.candidate) return `fixing, round ${task.counts.rounds + 1}${session ? "" : ", with a new builder"}`;
  if (task.setback) return "a fresh agent takes over";
  const titles = task.unit.stages[task.stage]?.map(({ title }) => title).join("; ");
  return session ? "going on" : `${role === "builder" ? "building" : "working"}: ${titles}`;
}

function describeOutcome(state: RunState, step: Step, outcome: Outcome): string[] {
  if (outcome.kind === "check") {
    if (step.kind !== "baseline") return [describeCheck(outcome.check)];
    const unreported = (outcome.check.unreported ?? []).map(
      (command) => `no result for each test from ${command}, so its exit code decides`,
    );
    return [`baseline: ${describeCheck(outcome.check)}`, ...unreported];
  }
  if (outcome.kind === "rebase" && outcome.conflicts.length > 0) {
    return [`sent back: it conflicts in ${outcome.conflicts.join(", ")}`];
  }
  return outcome.kind === "turn" && step.kind === "turn" ? describeResult(state, step, outcome.result) : [];
}

function describeCheck({ passed, tested, runs, counts, flaky = [] }: CheckResult): string {
  const last = runs.at(-1);
  const figures = Object.entries({ ...counts, flaky: flaky.length })
    .filter(([, count]) => count > 0)
    .map(([status, count]) => `${count} ${passed && status === "failed" ? "known to fail" : status}`);
  const tally = figures.length > 0 && last?.kind !== "setup" ? ` (${figures.join(", ")})` : "";
  if (passed) return tested ? `tests passed${tally}` : "no tests to run";
  return `${last?.kind === "setup" ? "set-up" : "tests"} ${last?.timedOut ? "timed out" : "failed"}: ${last?.command}${tally}`;
}

function describeResult(state: RunState, step: TurnStep, result: TurnResult): string[] {
  const task = taskOfTurn(state, step);
  switch (result.kind) {
    case "report": {
      const { status, summary, question, needs } = result.report;
      if (status === "question" || status === "conflict") return [`${status}: ${question ?? summary}`];
      if (status === "needs") return [`needs task ${needs.join(", ")}`];
      if (status === "blocked") return [`blocked: ${summary}`];
      if (task?.stuck) return ["no progress: the fix changed nothing"];
      return task?.candidate?.verdicts.scope?.problems?.slice(0, 5).map((problem) => `refused: ${problem}`) ?? [];
    }
    case "review": {
      if (step.purpose !== "review") return [`done, with ${counted(result.review.findings.length, "finding")}`];
      const open = (task ?? state.final).findings.filter(
        (finding) => finding.state === "open" && finding.gate === step.role,
      );
      return open.length === 0
        ? [`${step.role} review passed`]
        : open.map((finding) => `${step.role} review failed: ${describeFinding(finding)}`);
    }
    case "reply":
      return step.role === "coordinator" ? [`the coordinator says: ${result.text}`] : [];
    case "escalation":
      return [`the coordinator leaves it to you: ${result.reason}`];
    case "order":
      return ["the order is settled"];
    case "failure":
      return [
        `the ${step.role} turn came to nothing: ${result.reason}${step.role === "sequencer" ? " The safe order stands." : ""}`,
      ];
    case "refusal":
      return [`the provider refused (${result.cause}): ${result.message}`];
    case "interruption":
      return [`the ${step.role} turn was stopped`];
  }
}
