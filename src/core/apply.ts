import { NO_USAGE } from "../usage.ts";
import { afterGate, afterLanding, afterRebase, withFixTask } from "./after-gate.ts";
import { afterTurn } from "./after-turn.ts";
import { handIn } from "./candidate.ts";
import type { Outcome, RunEvent, Started } from "./events.ts";
import { atCheckpoint } from "./need.ts";
import { afterRequest } from "./requests.ts";
import { afterRevision } from "./revision.ts";
import type { Running, RunState } from "./state.ts";
import type { Step } from "./steps.ts";
import { newTask, taskOf, withOrder, withTask } from "./tasks.ts";

/** The state that a whole journal comes to. */
export function fold([first, ...rest]: RunEvent[]): RunState {
  if (first?.type !== "started") throw new Error("A journal begins with the start of its run.");
  return rest.reduce(apply, initialState(first));
}

export function apply(before: RunState, event: RunEvent): RunState {
  const state = { ...before, now: event.at, elapsed: before.elapsed + runningTimeUntil(event, before) };

  switch (event.type) {
    case "resumed": {
      const { settings, flags, pid, agentFolder = state.agentFolder } = event;
      return afterResume({ ...state, settings, flags, pid, agentFolder }, event.automatic);
    }
    case "revised":
      return afterRevision(state, event);
    case "step-started":
      return afterStart(state, { id: event.id, step: event.step, token: event.token, heard: state.decisions.length });
    case "step-ended": {
      const running = state.running.find(({ id }) => id === event.id);
      if (!running) return state;
      const rest = state.running.filter((other) => other !== running);
      return withFixTask(afterStep({ ...state, running: rest }, running, event.outcome));
    }
    case "shelved":
      return withTask(state, event.task, { work: event.work });
    case "halted":
      return { ...state, halt: state.halt ?? { kind: "error", code: event.code, message: event.message } };
    case "stopped":
      return { ...state, active: false };
    case "finished":
      return { ...state, finished: event.finished };
    case "started":
    case "notice":
      return before;
    default:
      return withFixTask(afterRequest(before, event));
  }
}

/** Only the engine's own steps move the clock: the time between a crash and the resume is not running time. */
function runningTimeUntil(event: RunEvent, { active, running, now }: RunState): number {
  if (!active || running.length === 0) return 0;
  if (event.type === "resumed") return Math.max(0, (event.diedAt ?? now) - now);
  const isEngines = event.type === "step-started" || event.type === "step-ended" || event.type === "halted";
  return isEngines ? Math.max(0, event.at - now) : 0;
}

function initialState(started: Started & RunEvent): RunState {
  const { run, source, branch, tasks, wantsSequencer, settings, flags, pid, at } = started;
  const state = withOrder({
    run,
    source,
    settings,
    flags,
    tasks: tasks.map(newTask),
    order: new Map(),
    head: run.base,
    branch,
    wantsSequencer,
    final: { findings: [], reviewed: {}, misfires: [], verdicts: {}, rounds: 0 },
    decisions: [],
    running: [],
    counts: { steps: 0, begun: 0, checkpoint: 0 },
    pauses: {},
    active: true,
    pid,
    agentFolder: run.cwd,
    usage: NO_USAGE,
    elapsed: 0,
    timeRenewedAt: 0,
    now: at,
  });
  if (!state) throw new Error("A run cannot start with a cycle among its tasks.");
  return state;
}

/** A resume tries again whatever the world outside may have mended. It resets no count. */
function afterResume(state: RunState, automatic = false): RunState {
  const { counts, baseline } = state;
  // Resuming a run that stopped at a checkpoint is the go-ahead, if the person asked for the resume.
  const passes =
    !automatic && !state.active && atCheckpoint(state) && state.tasks.every((task) => task.end || !task.begun);
  return withFixTask({
    ...state,
    active: true,
    halt: undefined,
    pauses: {},
    baseline: baseline?.passed || counts.begun > 0 ? baseline : undefined,
    counts: passes ? { ...counts, checkpoint: counts.begun } : counts,
  });
}

function afterStart(before: RunState, running: Running): RunState {
  const { step } = running;
  const begins =
    step.kind === "turn" && step.task !== undefined && !taskOf(before, step.task).begun ? step.task : undefined;
  const counts = { ...before.counts, steps: running.id, begun: before.counts.begun + (begins ? 1 : 0) };
  const state = { ...before, counts, running: [...before.running, running] };
  return begins ? withTask(state, begins, { begun: true }) : state;
}

function afterStep(state: RunState, running: Running, outcome: Outcome): RunState {
  const { step } = running;
  if (outcome.kind === "turn" && step.kind === "turn") return afterTurn(state, { ...running, step }, outcome);
  if (outcome.kind === "land") return afterLanding(state, outcome);
  if (outcome.kind === "rebase" && step.kind === "rebase") return afterRebase(state, step, outcome);
  if (outcome.kind === "check") return afterCheck(state, step, outcome);
  if (outcome.kind === "capture" && step.kind === "capture") {
    const taken = withTask(state, step.task, { work: outcome.work, hold: undefined, candidate: undefined });
    return handIn(taken, step.task, outcome.work, "already_done");
  }
  if (outcome.kind === "publish" && step.kind === "publish") {
    return { ...state, branch: outcome.branch, published: step.commit };
  }
  return state;
}

function afterCheck(state: RunState, step: Step, { check }: Outcome & { kind: "check" }): RunState {
  if (step.kind === "check") return afterGate(state, step, "check", { passed: check.passed, check });
  if (check.passed || state.run.recipe.baseline !== "refuse" || state.settings.allowRed) {
    return { ...state, baseline: check };
  }

  const failed = check.runs.at(-1);
  const message =
    failed?.kind === "setup"
      ? `The set-up command fails before any change: ${failed.command}\n\n${failed.output}\n\nFix it, or name another with --setup.`
      : `The tests fail before any change: ${failed?.command}\n\n${failed?.output}\n\n` +
        "Fix them, name another command with --test, or pass --allow-red to have the first task make them pass." +
        (check.failed ? "\nTo leave them failing, and block only on new failures, pass --known-failures." : "");
  return { ...state, baseline: check, halt: state.halt ?? { kind: "error", code: "red-baseline", message } };
}
