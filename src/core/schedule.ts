import { filesOverlap } from "../plan/graph.ts";
import { allowanceOf, REFUSALS } from "./limits.ts";
import { atCheckpoint, finalNeed, mayBuild, type Need, needOf, turn } from "./need.ts";
import type { Running, RunState, TaskState } from "./state.ts";
import type { Step } from "./steps.ts";
import { taskOf } from "./tasks.ts";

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

export function tasksOf(step: Step): string[] {
  if (step.kind === "land") return step.tasks;
  return "task" in step && step.task !== undefined ? [step.task] : [];
}

/** Every step that could start, the most urgent first. */
function wantedSteps(state: RunState): Step[] {
  const { run, head, running } = state;
  if (run.recipe.baseline !== "none" && !state.baseline) return [{ kind: "baseline" }];

  const busy = new Set(running.flatMap(({ step }) => tasksOf(step)));
  const rank = (task: TaskState): number => (state.settings.serial ? 0 : (state.order.get(task.id)?.rank ?? 0));
  const needs = state.tasks
    .filter((task) => !task.end && !busy.has(task.id))
    .map((task) => ({ task, need: needOf(state, task) }))
    .filter(({ need }) => need.kind !== "nothing")
    .sort((a, b) => Number(b.task.begun) - Number(a.task.begun) || rank(b.task) - rank(a.task));
  const landing = needs.filter(({ need }) => need.kind === "landing").map(({ task }) => task.id);
  const all = [...needs.map(({ need }) => need), busy.size === 0 ? finalNeed(state) : undefined];
  const steps = all.flatMap((need) => (need?.kind === "step" ? need.step : []));

  // The sequencer reads the plan while the first task builds.
  const sequencer = wantsSequencer(state) ? turn(state, "sequencer", undefined, { purpose: "sequence" }) : undefined;
  if (sequencer?.kind === "step") steps.splice(1, 0, sequencer.step);
  if (landing.length > 0) steps.unshift({ kind: "land", tasks: landing, head });
  if (wantsPublishing(state)) steps.push({ kind: "publish", commit: head });
  const until = nextReset(state, all);
  if (until) steps.push({ kind: "wait", until });
  return steps;
}

/** `queued` counts the tasks that wait for the next landing. */
function fits(state: RunState, step: Step, others: Step[], queued: number): boolean {
  const { serial, jobs } = state.settings;
  if (serial && others.some((other) => other.kind !== "wait")) return false;
  const [id] = tasksOf(step);
  if (step.kind === "land" || id === undefined) {
    if (others.some((other) => isTwin(step, other))) return false;
  }
  if (step.kind !== "turn") return true;
  if (others.filter((other) => other.kind === "turn").length >= jobs) return false;
  if (id === undefined) return true;

  const task = taskOf(state, id);
  if (!task.begun && task.id !== state.final.fixTask) {
    const underWay = others.flatMap(tasksOf);
    // Each task under way holds a workspace, so slow tests or landings must not let them pile up.
    if (underWay.length + queued >= 2 * jobs) return false;
    if (atCheckpoint(state, underWay.filter((other) => !taskOf(state, other).begun).length)) return false;
  }
  if (!writes(step)) return true;
  // Where a build lands with no review between, waiting for that moment spares the next builder a conflict.
  const rivals = others.filter((other) => writes(other) || (other.kind === "land" && state.run.recipe.independent));
  return rivals.flatMap(tasksOf).every((other) => mayOverlap(state, task, taskOf(state, other)));
}

/** There is one landing queue, and one of each step that concerns the whole run. */
function isTwin(step: Step, other: Step): boolean {
  if (step.kind === "turn" && other.kind === "turn") return step.role === other.role;
  return step.kind === other.kind;
}

export function writes(step: Step): boolean {
  return step.kind === "turn" && (step.role === "builder" || step.role === "delegate");
}

function mayOverlap(state: RunState, a: TaskState, b: TaskState): boolean {
  const follows = (task: TaskState, other: TaskState): boolean =>
    state.order.get(task.id)?.after.includes(other.id) ?? false;
  // A skipped task's builder may still be stopping, and the order no longer shows its edges.
  if (b.end || a.unit.files.length === 0 || b.unit.files.length === 0) return false;
  return !follows(a, b) && !follows(b, a) && !filesOverlap(a.unit.files, b.unit.files);
}

function wantsSequencer({ wantsSequencer: wanted, settings, tasks }: RunState): boolean {
  return wanted && !settings.serial && settings.jobs > 1 && tasks.some((task) => !task.end && !task.begun);
}

/** A recipe that may well change nothing gets its branch with the first landing. */
function wantsPublishing({ branch, published, head, run }: RunState): boolean {
  return branch !== undefined && published !== head && (head !== run.base || !run.recipe.independent);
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
  if (step.kind === "turn" && step.role === "sequencer") return state.tasks.every((task) => task.end);
  const [id] = tasksOf(step);
  if (step.kind === "land") return false;
  if (id === undefined) {
    return "change" in step && step.change !== undefined && state.tasks.some((task) => task.reopened && !task.end);
  }

  const task = taskOf(state, id);
  if (task.end) return true;
  if ("change" in step && step.change) return task.candidate?.commit !== step.change.commit;
  if (step.kind !== "turn") return false;
  if (step.purpose === "answer") return task.hold === undefined;
  return step.role === task.role && (hasNews(state, id, heard) || !mayBuild(state, task));
}

/** Whether a decision for this task came after the first `heard`. */
export function hasNews(state: RunState, id: string, heard: number): boolean {
  return state.decisions.slice(heard).some((decision) => decision.task === id);
}
