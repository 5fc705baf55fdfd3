import type { Change, Role } from "../vocabulary.ts";
import { REVIEW_TRIES, ROUNDS_WITH_SAME_BUILDER, spentLimit, TAKEOVERS } from "./limits.ts";
import { isOwnCommand } from "./own-gates.ts";
import { agentFor, pauseOf } from "./providers.ts";
import { type Gate, gateOf, LANDING } from "./recipes.ts";
import { dependenciesAreReady, isBehind, isGreen, isRed, layersBelow, looksAhead, tasksBelow } from "./stack.ts";
import type { Candidate, Pause, RunState, TaskState, Verdicts } from "./state.ts";
import { type CheckStep, changeOf, type Step, type TurnStep } from "./steps.ts";
import { dependenciesOf, isManual, landedTasks, openMerge, partsOf, taskOf, verifyCommands } from "./tasks.ts";

export type Need =
  /** Several only where gates may run together. */
  | { kind: "steps"; steps: Step[] }
  | { kind: "landing" }
  /** It has ended, or other tasks come first. */
  | { kind: "nothing" }
  | { kind: "person"; wants: "answer" | "approval" | "manual" | "checkpoint"; text: string }
  | { kind: "provider"; pause: Pause }
  | { kind: "blocked"; reason: string };

const NOTHING: Need = { kind: "nothing" };
/** Tests that take longer than this are worth the risk of a gate that starts beside them and is thrown away. */
const SLOW_TESTS_MS = 1000;

/** What a task needs next. Verdicts belong to a candidate, so any edit starts the gates again. */
export function needOf(state: RunState, task: TaskState): Need {
  const need = ownNeed(state, task);
  const moves = need.kind === "steps" && !task.hold;
  return moves && tasksBelow(state, task).some((other) => parksThoseAbove(state, other)) ? NOTHING : need;
}

function ownNeed(state: RunState, task: TaskState): Need {
  if (task.end) return NOTHING;
  const held = heldUp(state, task);
  if (held) return held;

  const { candidate, id } = task;
  if (task.merge && task.merge.onto !== state.head) {
    const landing = state.running.some((running) => running.step.kind === "land");
    return landing ? NOTHING : step({ kind: "merge", task: id, onto: state.head });
  }
  if (!candidate) return work(state, task);
  if (candidate.verdicts[LANDING]) return fix(state, task);

  const gates = gatesOf(state, task, candidate);
  const gate = firstUnpassed(gates, candidate.verdicts);
  const failed = gate && candidate.verdicts[gate.name];
  if (failed && gate.kind !== "command") return fix(state, task);
  if (isBehind(state, task, candidate) || isOvertaken(state, task, candidate)) {
    return step({
      kind: "rebase",
      task: id,
      change: changeOf(candidate),
      onto: state.head,
      atop: layersBelow(state, task),
    });
  }
  const below = tasksBelow(state, task);
  // A command may fail through the fault of a task below, so it counts only when those are green.
  if (failed) return below.every((other) => isGreen(state, other)) ? fix(state, task) : NOTHING;
  if (gate) return runGates(state, gates, changeOf(candidate), task);
  return below.length === 0 ? { kind: "landing" } : NOTHING;
}

/**
 * Whether other tasks have landed since it was begun, and nothing has tried it yet. Moved onto the head first, it
 * meets a conflict before any review is paid for, and its check can stand for its landing.
 */
function isOvertaken(state: RunState, task: TaskState, candidate: Candidate): boolean {
  const gates = gatesOf(state, task, candidate).filter(({ kind }) => kind !== "scope");
  const isUntried = gates.length > 0 && gates.every(({ name }) => !candidate.verdicts[name]);
  const isMoved = candidate.commit !== candidate.submitted;
  const isStacked = Object.keys(candidate.standsOn ?? {}).length > 0;
  return isUntried && !isMoved && !isStacked && !task.merge && candidate.base !== state.head;
}

/** In a stack, nothing goes on above a task that is red, blocked or waiting for the person. */
function parksThoseAbove(state: RunState, task: TaskState): boolean {
  return isRed(state, task) || ["blocked", "person"].includes(ownNeed(state, task).kind);
}

/** What the final gates need. They start once every task has ended or, where the recipe allows it, cannot go on. */
export function finalNeed(state: RunState): Need {
  const { final, head, run } = state;
  const over = (task: TaskState): boolean =>
    task.end !== undefined || (run.recipe.goesOnWithoutBlocked && isOutOfReach(state, task));
  if (head === run.base || !state.tasks.every(over)) return NOTHING;

  const gates = finalGatesOf(state);
  const gate = firstUnpassed(gates, final.verdicts);
  if (!gate) return NOTHING;
  if (final.verdicts[gate.name]) {
    return blocked(`The whole did not pass its final ${gate.kind === "command" ? "tests" : gate.kind}.`);
  }
  return runGates(state, gates, { base: run.base, commit: head, tree: head });
}

export function finalGatesOf(state: RunState): Gate[] {
  const idle = (gate: Gate): boolean =>
    gate.kind === "command" && gate.runs === "verify" && verifyCommands(landedTasks(state)).length === 0;
  return state.run.recipe.finalGates.filter((gate) => !idle(gate));
}

/** Whether what a step looks at is still the task's candidate or, without a task, the run's head. */
export function isCurrent(state: RunState, { task, change }: { task?: string; change: Change }): boolean {
  return change.commit === (task === undefined ? state.head : taskOf(state, task).candidate?.commit);
}

/** The gates that come before any that has failed. What a later one says can no longer matter. */
export function gatesInPlay(gates: Gate[], verdicts: Verdicts): Gate[] {
  const failed = gates.findIndex(({ name }) => verdicts[name]?.passed === false);
  return failed < 0 ? gates : gates.slice(0, failed);
}

function firstUnpassed(gates: Gate[], verdicts: Verdicts): Gate | undefined {
  return gates.find(({ name }) => !verdicts[name]?.passed);
}

export function gatesOf(state: RunState, task: TaskState, { files, conflicted, verdicts }: Candidate): Gate[] {
  if (isManual(task)) return [];
  // As with a clean rebase, git's own merge keeps the reviews of both sides, and never their tests.
  if (task.merge && !conflicted && files.length === 0) {
    return state.run.recipe.gates.filter(({ kind }) => kind === "scope" || kind === "command");
  }
  const gates = state.run.recipe.gates.filter((gate) => gate.kind !== "review" || gate.judgesEmpty || files.length > 0);
  // Others wait for the fix, so a candidate that a review has rejected is not proven to the end. The next one is.
  const isRejected =
    looksAhead(state) && gates.some(({ kind, name }) => kind === "review" && verdicts[name]?.passed === false);
  return gates.filter(({ kind, name }) => !(isRejected && kind === "proof" && !verdicts[name]));
}

export function atCheckpoint({ settings, counts }: RunState, starting = 0): boolean {
  return settings.checkpoint !== undefined && counts.begun + starting >= counts.checkpoint + settings.checkpoint;
}

/** The stack is no deeper than `jobs`, and only builders that need no approval start on work that has not landed. */
function mayStart(state: RunState, task: TaskState): boolean {
  const depth = (each: TaskState): number =>
    Math.max(0, ...dependenciesOf(state, each).map((other) => (other.end ? 0 : 1 + depth(other))));
  if (!dependenciesAreReady(state, task)) return false;
  const most = task.role === "builder" && !needsApproval(task) ? state.settings.jobs : 0;
  return depth(task) <= most || (task.begun && most > 0);
}

/** What keeps the task from its own work and gates: a hold, other tasks, an approval or a checkpoint. */
function heldUp(state: RunState, task: TaskState): Need | undefined {
  const { hold } = task;
  if (hold?.kind === "blocked") return blocked(hold.reason);
  if (hold?.kind === "handed-in") return step({ kind: "capture", task: task.id });
  if (hold?.to === "person") return { kind: "person", wants: "answer", text: hold.text };
  if (hold) return turn(state, "coordinator", task, { purpose: "answer" });

  if (!mayStart(state, task) || (openMerge(state) ?? task).id !== task.id) return NOTHING;
  if (needsApproval(task)) {
    const wants = isManual(task) ? "manual" : "approval";
    const text = isManual(task)
      ? "This task is for a person. Approve it once it is done."
      : `This task needs approval before it starts.${probesOf(task)}${namedByIssue(state, task)}`;
    return { kind: "person", wants, text };
  }
  if (!task.begun && atCheckpoint(state) && task.id !== state.final.fixTask && !task.added) {
    return {
      kind: "person",
      wants: "checkpoint",
      text: "Checkpoint: look at the branch, then approve this task to go on.",
    };
  }
  return undefined;
}

function work(state: RunState, task: TaskState): Need {
  const { failedTurn, session, work: last } = task;
  if (failedTurn && !failedTurn.ask && task.counts.failedTurns > TAKEOVERS) {
    return blocked(`${task.counts.failedTurns} turns gave no result. The last: ${failedTurn.reason}`);
  }
  const stays = last && (task.merge || (!task.stale && !isBehind(state, task, last)));
  return turn(state, task.role, task, {
    purpose: failedTurn?.ask ? "account" : "work",
    session: session?.agent === agentFor(state, task.role, task) ? session : undefined,
    ...(stays ? { base: last.base } : { atop: layersBelow(state, task) }),
  });
}

function fix(state: RunState, task: TaskState): Need {
  const { rounds } = task.counts;
  const replaced = task.instructions !== undefined;
  if (rounds >= state.settings.limits.maxRounds) {
    return blocked(
      `It did not pass its gates in ${rounds} fix round${rounds === 1 ? "" : "s"}. Resume with a higher --max-rounds, or retry it.`,
    );
  }
  if (task.stuck && replaced) return blocked("No progress: a fix round changed nothing.");
  if (!replaced && (task.stuck || rounds >= ROUNDS_WITH_SAME_BUILDER)) {
    return turn(state, "coordinator", task, { purpose: "instruct" });
  }
  return work(state, task);
}

/** Every gate that has no verdict yet and waits for no other. */
function runGates(state: RunState, gates: Gate[], change: Change, task?: TaskState): Need {
  const verdicts = task?.candidate?.verdicts ?? state.final.verdicts;
  const unpassed = gates.filter(({ name }) => !verdicts[name]?.passed);
  const needs = gatesInPlay(gates, verdicts)
    .filter((gate) => !verdicts[gate.name] && !unpassed.some((other) => waitsFor(state, gate, other, task)))
    .map((gate) => runGate(state, gate, change, task));
  const [first = NOTHING] = needs;
  return first.kind === "steps"
    ? { ...first, steps: needs.flatMap((need) => (need.kind === "steps" ? need.steps : [])) }
    : first;
}

function waitsFor(state: RunState, gate: Gate, other: Gate, task?: TaskState): boolean {
  if (!gate.after.includes(other.name)) return false;
  if (!task) return true;
  if (gate.kind === "review" && looksAhead(state)) return false;
  return !(gate.early && hasSlowTests(state) && other.kind !== "review" && !isOwnCommand(other));
}

export function provesBesideTests(state: RunState): boolean {
  return hasSlowTests(state) && state.run.recipe.gates.some(({ kind, early }) => kind === "proof" && early);
}

function hasSlowTests({ baseline }: RunState): boolean {
  return (baseline?.runs.reduce((sum, { kind, ms }) => sum + (kind === "test" ? ms : 0), 0) ?? 0) > SLOW_TESTS_MS;
}

/** Whether the gates that a step's gate comes after have passed. One that started early may end before that. */
export function isDue(state: RunState, step: CheckStep): boolean {
  const { verdicts = {} } = (step.task === undefined ? state.final : taskOf(state, step.task).candidate) ?? {};
  return gateOf(state.run.recipe, step)?.after.every((name) => verdicts[name]?.passed) ?? false;
}

function runGate(state: RunState, gate: Gate, change: Change, task?: TaskState): Need {
  // A candidate gets its scope verdict as it is made.
  if (gate.kind === "scope") return NOTHING;
  if (gate.kind !== "review") return step({ kind: "check", gate: gate.name, task: task?.id, change });
  const tries = (task ?? state.final).failedReviews.filter((failure) => failure.gate === gate.name);
  if (tries.length >= REVIEW_TRIES) {
    return blocked(
      `The ${gate.name} review gave no usable verdict in ${tries.length} tries. The last: ${tries.at(-1)?.reason}`,
    );
  }
  const ask = tries.at(-1)?.ask;
  const again = ask?.session.agent === agentFor(state, gate.role, task) && { session: ask.session, restates: ask.turn };
  return turn(state, gate.role, task, { purpose: "review", base: change.commit, gate: gate.name, change, ...again });
}

export function turn(
  state: RunState,
  role: Role,
  task: TaskState | undefined,
  details: Pick<TurnStep, "purpose"> & Partial<TurnStep>,
): Need {
  const limit = spentLimit(state, task);
  if (limit) return blocked(limit);
  const agent = agentFor(state, role, task);
  const pause = pauseOf(state, agent);
  if (pause) return { kind: "provider", pause };
  const base = (role === "coordinator" && task?.work?.commit) || state.head;
  return step({ kind: "turn", role, task: task?.id, agent, base, ...details });
}

function isOutOfReach(state: RunState, task: TaskState): boolean {
  const need = needOf(state, task);
  return need.kind === "blocked" || need.kind === "nothing";
}

function needsApproval(task: TaskState): boolean {
  return !task.approved && partsOf(task).some((part) => part.fields.approval || part.kind === "manual");
}

function probesOf(task: TaskState): string {
  const targets = partsOf(task).flatMap(({ fields }) => fields.specialist?.targets ?? []);
  return targets.length > 0
    ? ` It will probe: ${[...new Set(targets)].join(", ")}. Approve only targets that you may test.`
    : "";
}

/** Someone else wrote an issue, so the person who approves is told which commands and agents it names. */
function namedByIssue({ source }: RunState, task: TaskState): string {
  const named = partsOf(task).flatMap(({ fields: { verify = [], agent } }) => [
    ...verify.map((command) => `the command ${JSON.stringify(command)}`),
    ...(agent ? [`the agent ${JSON.stringify(agent)}`] : []),
  ]);
  return source.issue && named.length > 0 ? ` Its text comes from ${source.issue}, and names ${named.join(", ")}.` : "";
}

function step(next: Step): Need {
  return { kind: "steps", steps: [next] };
}

function blocked(reason: string): Need {
  return { kind: "blocked", reason };
}
