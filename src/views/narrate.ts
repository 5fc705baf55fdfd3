// A line for each thing that happens in a run.

import type { GateJudged, Outcome, RunEvent } from "../core/events.ts";
import { evolve, fold } from "../core/evolve.ts";
import { LANDING } from "../core/recipes.ts";
import type { TurnResult } from "../core/results.ts";
import { describeFinding } from "../core/reviews.ts";
import type { RunState } from "../core/state.ts";
import { type Step, type TurnStep, tasksOf } from "../core/steps.ts";
import { partsOf, taskOf } from "../core/tasks.ts";
import { oneLine } from "../text.ts";
import { type CheckResult, hadNothingToProve, type Proof } from "../vocabulary.ts";
import { counted } from "./format.ts";
import { History } from "./history.ts";
import { describeCounts } from "./notes.ts";
import { describeAnswers, describeOpenDoubts, describeProof } from "./proof.ts";
import { mainAgentOf } from "./view.ts";
import { WORDS } from "./words.ts";

export interface Line {
  at: number;
  task?: string;
  text: string;
}

const LONGEST = 400;

/** Returns a function to give each of a run's events to, in order from the first. */
export function narrator(): (event: RunEvent) => Line[] {
  let state: RunState | undefined;
  const history = new History();
  return (event) => {
    history.add(event);
    state = state ? evolve(state, event) : fold([event]);
    const line = (text: string, task?: string): Line => ({
      at: event.at,
      task,
      text: oneLine(text, event.type === "notice" ? 2000 : LONGEST),
    });
    if (event.type !== "step-ended") {
      return [describeEvent(state, history, event) ?? []].flat().map((text) => line(text, subjectOf(event)));
    }
    const step = history.steps.get(event.id)?.step;
    return step ? describeOutcome(step, event.outcome).map((text) => line(text, tasksOf(step)[0])) : [];
  };
}

function subjectOf(event: RunEvent): string | undefined {
  if (event.type === "step-started") return tasksOf(event.step)[0];
  return "task" in event ? event.task : undefined;
}

function describeEvent(state: RunState, history: History, event: RunEvent): string | string[] | undefined {
  switch (event.type) {
    case "started":
      return describeStart(state);
    case "resumed":
      return `Resumed ${state.run.id}.`;
    case "step-started":
      if (event.step.kind === "wait") {
        return `Waiting for the provider until ${new Date(event.step.until).toLocaleTimeString()}.`;
      }
      return event.step.kind === "turn" ? describeTurn(state, history, event.step) : undefined;
    case "gate-judged":
      return event.verdict.proof ? describeProofGate(event.verdict.proof, state) : describeGate(event);
    case "part-reviewed":
      return `${event.gate} review: part ${state.final.parts?.[event.gate]?.length} is read, and more follow`;
    case "point-closed":
      return event.decision && `answered ${event.id}: ${event.decision.answer}`;
    case "round-ended":
      return event.stuck ? "no progress: the fix changed nothing" : undefined;
    case "task-landed":
      return `landed at ${event.commit.slice(0, 7)}`;
    case "amend":
      return `Amending: ${event.title}`;
    case "sync":
      return `Merging ${event.merge.branch} at ${event.merge.commit.slice(0, 7)}.`;
    case "branch-edited":
      return `Took ${event.branch} as you left it, at ${event.commit.slice(0, 7)}.`;
    case "notice":
      return WORDS[state.settings.lang].stored(event.text);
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
  const agent = oneLine(mainAgentOf(state), 60);
  if (run.recipe.returns === "report" || run.recipe.returns === "text") {
    return WORDS[settings.lang].handedOver(agent, run.id);
  }
  const count = tasks.filter((task) => !task.end).flatMap(partsOf).length;
  return `Started ${run.id}: ${counted(count, "task")} of "${oneLine(run.title, 60)}" with ${agent}${branch ? `, on ${branch}` : ""}.`;
}

function describeTurn(
  state: RunState,
  history: History,
  { role, gate, purpose, task: id, session, restates }: TurnStep,
): string {
  if (restates) return `asking the ${gate} reviewer to restate its reply`;
  if (gate) return `${gate} review`;
  if (id === undefined) return "working out which tasks can overlap";
  if (purpose === "account") return "asking its agent for its state";
  if (purpose === "instruct") return "the coordinator briefs a new builder";
  if (purpose !== "work") return "asking the coordinator";
  const task = taskOf(state, id);
  if (task.candidate) return `fixing, round ${history.of(id).rounds + 1}${session ? "" : ", with a new builder"}`;
  if (task.failedTurn) return "a fresh agent takes over";
  const titles = task.unit.stages[task.stage]?.map(({ title }) => title).join("; ");
  return session ? "going on" : `${role === "builder" ? "building" : "working"}: ${titles}`;
}

function describeProofGate(proof: Proof, { settings: { lang } }: RunState): string[] {
  if (hadNothingToProve(proof)) return [];
  return [describeProof(proof, lang), ...describeOpenDoubts(proof), ...describeAnswers(proof, lang)];
}

/** A check gets no line here, since the end of its step has had one. */
function describeGate({ gate, verdict: { passed, problems, check }, review }: GateJudged): string[] {
  if (gate === LANDING) return [`sent back: ${problems?.join(" ") ?? "The tests fail together with what has landed."}`];
  if (!review) return check ? [] : (problems ?? []).slice(0, 5).map((problem) => `refused: ${problem}`);
  const open = review.findings.filter((finding) => finding.state === "open");
  return passed
    ? [`${gate} review passed`]
    : open.map((finding) => `${gate} review failed: ${describeFinding(finding)}`);
}

function describeOutcome(step: Step, outcome: Outcome): string[] {
  if (outcome.kind === "merge") {
    return [outcome.work.conflicted ? `conflicts in ${outcome.work.conflicted.join(", ")}` : "no conflict"];
  }
  if (outcome.kind === "check") {
    if (step.kind !== "baseline") return [describeCheck(outcome.check)];
    const unreported = (outcome.check.unreported ?? []).map(
      (command) => `no result for each test from ${command}, so its exit code decides`,
    );
    return [`baseline: ${describeCheck(outcome.check)}`, ...unreported];
  }
  return outcome.kind === "turn" && step.kind === "turn" ? describeResult(step, outcome.result) : [];
}

function describeCheck(check: CheckResult): string {
  const { passed, tested, runs } = check;
  const last = runs.find((run) => !run.passed) ?? runs.at(-1);
  const tally = last?.kind === "setup" ? "" : describeCounts(check, WORDS.en);
  if (passed) {
    return tested ? `tests passed${tally}` : last?.kind === "verify" ? `passed: ${last.command}` : "no tests to run";
  }
  return `${last?.kind === "setup" ? "set-up" : "tests"} ${last?.timedOut ? "timed out" : "failed"}: ${last?.command}${tally}`;
}

function describeResult(step: TurnStep, result: TurnResult): string[] {
  switch (result.kind) {
    case "report": {
      const { status, summary, question, needs } = result.report;
      if (status === "question" || status === "conflict") return [`${status}: ${question ?? summary}`];
      if (status === "needs") return [`needs task ${needs.join(", ")}`];
      return status === "blocked" ? [`blocked: ${summary}`] : [];
    }
    case "review":
      return step.gate ? [] : [`done, with ${counted(result.review.findings.length, "finding")}`];
    case "reply":
      return step.role === "coordinator" ? [`the coordinator says: ${result.text}`] : [];
    case "escalation":
      // A new builder starts with or without instructions, so nothing waits for the person then.
      return [
        `the coordinator ${step.purpose === "instruct" ? "has no advice" : "leaves it to you"}: ${result.reason}`,
      ];
    case "order":
      return ["the order is settled"];
    case "failure":
      return [
        `the ${step.role} turn gave no result: ${result.reason}${step.role === "sequencer" ? " The safe order stands." : ""}`,
      ];
    case "refusal":
      return [`the provider refused (${result.cause}): ${result.message}`];
    case "interruption":
      return [`the ${step.role} turn was stopped`];
  }
}
