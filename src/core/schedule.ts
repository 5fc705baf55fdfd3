import { filesOverlap } from "../plan/graph.ts";
import { allowanceOf, REFUSALS } from "./limits.ts";
import { atCheckpoint, finalNeed, gatesInPlay, gatesOf, isCurrent, type Need, needOf, turn } from "./need.ts";
import { dependenciesAreReady, looksAhead, tasksBelow } from "./stack.ts";
import type { Running, RunState, TaskState } from "./state.ts";
import { isGate, isOwnTurn, type Step, tasksOf, writes } from "./steps.ts";
import { hasNewDecision, taskOf, taskOfStep } from "./tasks.ts";

/** The steps to start now, beside those that are running. */
export function nextSteps(state: RunState): Step[] {
  if (state.halt || state.finished) return [];
  const steps = state.running.map((running) => running.step);
  let queued = 0;
  for (const step of wantedSteps(state)) {
    if (fits(state, step, steps, queued)) steps.push(step);
    else if (step.kind === "land") queued = step.tasks.length;
  }
  return steps.slice(state.running.length);
}

/** The turns that will start once the baseline has passed. */
export function firstTurns(state: RunState): Step[] {
  const steps = nextSteps({ ...state, running: [], baseline: { passed: true, tested: true, runs: [] } });
  return steps.filter((step) => step.kind === "turn");
}

/** The running steps that are no longer wanted. */
export function stepsToStop(state: RunState): Running[] {
  return state.running.filter((running) => state.halt || isSuperseded(state, running));
}

/** Every step that could start, the most urgent first. */
function wantedSteps(state: RunState): Step[] {
  const { run, head, running } = state;
  if (run.recipe.baseline !== "none" && !state.baseline) return [{ kind: "baseline" }];

  const active = running.map(({ step }) => step);
  const busy = new Set(active.flatMap(tasksOf));
  const rank = (task: TaskState): number => (state.settings.serial ? 0 : (state.order.get(task.id)?.rank ?? 0));
  const needs = state.tasks
    .filter((task) => !task.end)
    .map((task) => ({ task, need: busy.has(task.id) ? needWhileBusy(state, task, active) : needOf(state, task) }))
    .filter(({ need }) => need.kind !== "nothing")
    .sort((a, b) => Number(b.task.begun) - Number(a.task.begun) || rank(b.task) - rank(a.task));
  const landing = needs.filter(({ need }) => need.kind === "landing").map(({ task }) => task.id);
  const all = [...needs.map(({ need }) => need), busy.size === 0 ? finalNeed(state) : undefined];
  const steps = all.flatMap((need) => (need?.kind === "steps" ? need.steps : []));
  if (buildersGoFirst(state)) steps.sort((a, b) => Number(writes(b)) - Number(writes(a)));

  // The sequencer reads the plan while the first task builds.
  const sequencer = wantsSequencer(state) ? turn(state, "sequencer", undefined, { purpose: "sequence" }) : undefined;
  if (sequencer?.kind === "steps") steps.splice(1, 0, ...sequencer.steps);
  if (landing.length > 0) steps.unshift({ kind: "land", tasks: landing, head });
  if (wantsPublishing(state)) steps.push({ kind: "publish", commit: head });
  const until = nextReset(state, all);
  if (until) steps.push({ kind: "wait", until });
  return steps;
}

/** In a stack the next task waits for a build, and not for a review. Reviews catch up once many tasks are open. */
function buildersGoFirst(state: RunState): boolean {
  return looksAhead(state) && state.tasks.filter(({ begun, end }) => begun && !end).length < 2 * state.settings.jobs;
}

/** What a task needs while it has a running step. That can only be further gates on the same candidate. */
function needWhileBusy(state: RunState, task: TaskState, active: Step[]): Need {
  const own = active.filter((step) => tasksOf(step).includes(task.id));
  const judging = own.filter(isGate).filter((step) => isCurrent(state, step));
  const need = judging.length === own.length ? needOf(state, task) : undefined;
  const gates = need?.kind === "steps" ? need.steps.filter(isGate) : [];
  return { kind: "steps", steps: gates.filter(({ gate }) => !judging.some((other) => other.gate === gate)) };
}

/** Whether the step may start beside the `others`. `queued` counts the tasks that wait for the next landing. */
function fits(state: RunState, step: Step, others: Step[], queued: number): boolean {
  const { serial, jobs } = state.settings;
  if (serial && others.some((other) => other.kind !== "wait")) return false;
  const [id] = tasksOf(step);
  if ((step.kind === "land" || id === undefined) && others.some((other) => isTwin(step, other))) return false;
  if (step.kind !== "turn") return true;
  if (others.filter((other) => other.kind === "turn").length >= jobs) return false;
  if (id === undefined) return true;

  const task = taskOf(state, id);
  if (!task.begun && task.id !== state.final.fixTask && !task.added) {
    const underWay = [...new Set(others.flatMap(tasksOf))];
    // Each task under way holds a workspace, so slow tests or landings must not let them pile up.
    if (underWay.length + queued >= 2 * jobs) return false;
    if (atCheckpoint(state, underWay.filter((other) => !taskOf(state, other).begun).length)) return false;
  }
  if (!writes(step)) return true;
  // In `spawn`, a change lands at once. Let it land first, so that the next builder starts from it and cannot conflict.
  const landsAtOnce = state.run.recipe.gates.every(({ kind }) => kind === "scope");
  const rivals = others.filter((other) => writes(other) || (other.kind === "land" && landsAtOnce));
  return rivals.flatMap(tasksOf).every((other) => mayOverlap(state, task, taskOf(state, other)));
}

/** Whether both steps do the same job. Only one landing may run at a time, and one of each step on the whole run. */
function isTwin(step: Step, other: Step): boolean {
  if (isGate(step) && isGate(other)) return step.gate === other.gate;
  if (step.kind === "turn" && other.kind === "turn") return step.role === other.role;
  return step.kind === other.kind;
}

function mayOverlap(state: RunState, a: TaskState, b: TaskState): boolean {
  const follows = (task: TaskState, other: TaskState): boolean => tasksBelow(state, task).includes(other);
  // In a stack, a fix goes on below the builders that stand on its task. They are moved onto it afterwards.
  if (follows(a, b) || follows(b, a)) return looksAhead(state) && (follows(a, b) ? b : a).candidate !== undefined;
  // A skipped task's builder may still be stopping, and the order no longer shows its edges.
  if (b.end || a.unit.files.length === 0 || b.unit.files.length === 0) return false;
  return !filesOverlap(a.unit.files, b.unit.files);
}

function wantsSequencer({ wantsSequencer: wanted, settings, tasks }: RunState): boolean {
  return wanted && !settings.serial && settings.jobs > 1 && tasks.some((task) => !task.end && !task.begun);
}

function wantsPublishing({ branch, published, head, run }: RunState): boolean {
  return branch !== undefined && published !== head && (head !== run.base || run.recipe.branchFrom === "start");
}

/** When the first paused provider is worth another try, if that is within the run's time. */
function nextReset(state: RunState, needs: (Need | undefined)[]): number | undefined {
  const resets = needs.flatMap((need) =>
    need?.kind === "provider" && need.pause.count < REFUSALS ? need.pause.until : [],
  );
  const until = Math.min(...resets);
  return until - state.now < allowanceOf(state).runMs ? until : undefined;
}

function isSuperseded(state: RunState, { step, heard }: Running): boolean {
  if (step.kind === "wait") {
    return !wantedSteps(state).some((next) => next.kind === "wait" && next.until === step.until);
  }
  if (step.kind === "turn" && step.purpose === "sequence") return state.tasks.every((task) => task.end);
  const task = "task" in step ? taskOfStep(state, step) : undefined;
  if (task?.end) return true;
  if (isGate(step)) {
    const inPlay = task?.candidate
      ? gatesInPlay(gatesOf(state, task, task.candidate), task.candidate.verdicts)
      : gatesInPlay(state.run.recipe.finalGates, state.final.verdicts);
    const reopened = !task && state.tasks.some((each) => (each.reopened || each.added) && !each.end);
    return reopened || !isCurrent(state, step) || !inPlay.some(({ name }) => name === step.gate);
  }
  if (step.kind === "rebase") return !isCurrent(state, step);
  if (step.kind !== "turn" || !task) return false;
  if (step.purpose === "answer") return task.hold === undefined;
  return isOwnTurn(step) && (hasNewDecision(state, task.id, heard) || !dependenciesAreReady(state, task));
}
