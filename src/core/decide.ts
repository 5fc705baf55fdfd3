// Turns an input into events, by today's rules.

import { fenced } from "../text.ts";
import type { CheckResult } from "../vocabulary.ts";
import { decideAddition } from "./additions.ts";
import { describeDoubts } from "./answers.ts";
import { decideTurn, handIn } from "./decide-turn.ts";
import type { Input, Landing, NewEvent, Outcome, Resumed, Ruling, RunEvent } from "./events.ts";
import { evolve } from "./evolve.ts";
import { conflictVerdict } from "./landing.ts";
import { atCheckpoint, isCurrent, isDue } from "./need.ts";
import { revisePoints } from "./points.ts";
import { commandGates, gateOf, LANDING } from "./recipes.ts";
import { decideRequest } from "./requests.ts";
import { describeFinding, isOpen } from "./reviews.ts";
import { allowedToAny } from "./scope.ts";
import type { Running, RunState, Verdict } from "./state.ts";
import { type CheckStep, standingOn } from "./steps.ts";
import { freeId, isManual, standaloneUnit, taskOf } from "./tasks.ts";

/** The input and the rulings on it, with the state that they lead to. A request that makes no sense gives no events. */
export function decide(before: RunState, input: Input, at: number): { events: RunEvent[]; state: RunState } {
  const events: RunEvent[] = [];
  let state = before;
  const add = (some: NewEvent[]): void => {
    for (const each of some) {
      // It goes through JSON first, so that this process comes to the same state as one that reads the journal.
      const event: RunEvent = JSON.parse(JSON.stringify({ ...each, at }));
      state = evolve(state, event);
      events.push(event);
    }
  };
  add(eventsFor({ ...before, now: at }, input));
  add(fixTaskFor(state));
  return { events, state };
}

function eventsFor(state: RunState, input: Input): NewEvent[] {
  switch (input.type) {
    case "answer":
    case "tell":
    case "approve":
    case "retry":
    case "skip":
    case "cancel":
      return decideRequest(state, input);
    case "amend":
    case "sync":
    case "branch-edited":
      return decideAddition(state, input);
    case "revised":
      return [input, ...revisePoints(state, input.source.undecided ?? [])];
    case "resumed":
      return passesCheckpoint(state, input) ? [input, { type: "checkpoint-passed" }] : [input];
    case "step-ended": {
      const running = state.running.find(({ id }) => id === input.id);
      return running ? [input, ...decideOutcome(state, running, input.outcome)] : [];
    }
    default:
      return [input];
  }
}

/** Resuming a run that stopped at a checkpoint is the go-ahead, if the person asked for the resume. */
function passesCheckpoint(state: RunState, { automatic, settings }: Resumed): boolean {
  const atRest = !state.active && state.tasks.every((task) => task.end || !task.begun);
  return !automatic && atRest && atCheckpoint({ ...state, settings });
}

function decideOutcome(state: RunState, running: Running, outcome: Outcome): NewEvent[] {
  const { step } = running;
  if (step.kind === "turn" && outcome.kind === "turn") return decideTurn(state, { ...running, step }, outcome);
  if (step.kind === "baseline" && outcome.kind === "check") return decideBaseline(state, outcome.check);
  if (step.kind === "check" && outcome.kind === "check" && isCurrent(state, step)) {
    return decideCheck(state, step, outcome.check);
  }
  // A proof rests on the results of the tests, so it counts only once those have passed.
  if (step.kind === "check" && outcome.kind === "proof" && isCurrent(state, step) && isDue(state, step)) {
    const verdict = { passed: outcome.proof.verdict !== "doubtful", proof: outcome.proof };
    return [{ type: "gate-judged", task: step.task, gate: step.gate, verdict }];
  }
  if (step.kind === "capture" && outcome.kind === "capture") {
    return handIn(state, taskOf(state, step.task), outcome.work);
  }
  if (step.kind === "merge" && outcome.kind === "merge") {
    const task = taskOf(state, step.task);
    return task.end || outcome.work.conflicted ? [] : handIn(state, task, outcome.work);
  }
  if (step.kind === "rebase" && outcome.kind === "rebase" && isCurrent(state, step)) {
    if (outcome.conflicts.length > 0) return sendBack(step.task, conflictVerdict(outcome.conflicts));
    // A clean rebase keeps the reviews, and never the commands' verdicts.
    const commands = commandGates(state.run.recipe);
    return [
      { type: "candidate-rebased", task: step.task, change: outcome.change, standsOn: standingOn(step.atop) },
      { type: "work-outdated", task: step.task },
      ...commands.map(({ name }): Ruling => ({ type: "verdict-withdrawn", task: step.task, gate: name })),
    ];
  }
  return outcome.kind === "land" ? decideLanding(state, outcome) : [];
}

function decideBaseline({ run, settings }: RunState, check: CheckResult): Input[] {
  if (check.passed || run.recipe.baseline !== "refuse" || settings.allowRed) return [];
  const failed = check.runs.at(-1);
  const message =
    failed?.kind === "setup"
      ? `The set-up command fails before any change: ${failed.command}\n\n${failed.output}\n\nFix it, or name another with --setup.`
      : `The tests fail before any change: ${failed?.command}\n\n${failed?.output}\n\n` +
        "Fix them, name another command with --test, or pass --allow-red to have the first task make them pass." +
        (check.failed ? "\nTo leave them failing, and block only on new failures, pass --known-failures." : "");
  return [{ type: "halted", code: "red-baseline", message }];
}

function decideCheck({ run }: RunState, step: CheckStep, check: CheckResult): NewEvent[] {
  const { task, gate: name } = step;
  const gate = gateOf(run.recipe, step);
  const advisory = gate?.kind === "command" && gate.advisory === true;
  const failed = advisory ? check.runs.filter(({ passed }) => !passed) : [];
  return [
    { type: "gate-judged", task, gate: name, verdict: { passed: check.passed || advisory, check } },
    ...failed.map(({ command }): Input => {
      const text = `\`${command}\` passed when its task landed, and fails on the branch at ${step.change.commit.slice(0, 7)}.`;
      return { type: "notice", text, task, warning: true };
    }),
  ];
}

function decideLanding(state: RunState, { landed, rejected }: Landing): Ruling[] {
  const ids = new Set(landed.map(({ task }) => task));
  // Work that depends on a task which has just landed, and was begun without it, has to move onto the new head.
  const behind = state.tasks.filter(
    ({ id, work, end }) => work && !end && !ids.has(id) && state.order.get(id)?.after.some((other) => ids.has(other)),
  );
  return [
    ...landed.map((each): Ruling => ({ type: "task-landed", ...each })),
    ...behind.map(({ id }): Ruling => ({ type: "work-outdated", task: id })),
    ...(rejected ? sendBack(rejected.task, rejected.verdict) : []),
  ];
}

function sendBack(task: string, verdict: Verdict): Ruling[] {
  return [
    { type: "gate-judged", task, gate: LANDING, verdict },
    { type: "work-outdated", task },
  ];
}

/** Turns what the final gates found into a task, while they have rounds left. */
function fixTaskFor(state: RunState): Ruling[] {
  const { final, settings } = state;
  const failed = Object.values(final.verdicts).find((verdict) => !verdict.passed);
  if (!failed || final.fixTask || final.rounds >= settings.limits.maxFinalRounds) return [];

  const id = freeId(state, "fix");
  const allowedPaths = allowedToAny(
    state.tasks.filter((task) => task.role === "builder" && task.begun && !isManual(task) && !task.merge),
  );
  const text = whatToFix(state, failed);
  const unit = standaloneUnit({ id, title: "Fix what the final review found", text, fields: { allowedPaths } });
  return [{ type: "task-added", task: id, seed: { unit, role: "builder" }, fixesWhole: true }];
}

function whatToFix({ final }: RunState, { check, proof }: Verdict): string {
  const run = check?.runs.at(-1);
  if (run) return `The tasks have landed, and together they fail \`${run.command}\`. Make it pass.\n\n${run.output}`;
  if (proof) {
    return `The engine tried the tests of the whole change, and doubts it. Settle each point.\n\n${fenced(describeDoubts(proof, "result"))}`;
  }
  const open = final.findings.filter(isOpen);
  const list = open.map((finding) => `- ${describeFinding({ ...finding, id: undefined })}`).join("\n");
  return `The review of the whole change found these. Fix each one, and nothing else.\n\n${list}`;
}
