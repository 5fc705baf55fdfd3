import type { Change, Role } from "../vocabulary.ts";
import { REVIEW_TRIES, ROUNDS_WITH_SAME_BUILDER, spentLimit, TAKEOVERS } from "./limits.ts";
import { agentFor, pauseOf } from "./providers.ts";
import type { Gate } from "./recipes.ts";
import type { Candidate, Dossier, Pause, RunState, TaskState } from "./state.ts";
import { changeOf, type Step, type TurnStep } from "./steps.ts";
import { dependenciesOf, partsOf } from "./tasks.ts";

export type Need =
  | { kind: "step"; step: Step }
  | { kind: "landing" }
  /** It has ended, or other tasks come first. */
  | { kind: "nothing" }
  | { kind: "person"; wants: "answer" | "approval" | "manual" | "checkpoint"; text: string }
  | { kind: "provider"; pause: Pause }
  | { kind: "blocked"; reason: string };

const NOTHING: Need = { kind: "nothing" };

/** What a task needs next. Verdicts belong to a candidate, so any edit starts the gates again. */
export function needOf(state: RunState, task: TaskState): Need {
  if (task.end) return NOTHING;
  const held = heldUp(state, task);
  if (held) return held;

  const { candidate } = task;
  if (!candidate) return work(state, task);
  if (candidate.verdicts.land) return fix(state, task);
  if (candidate.ahead) return step({ kind: "rebase", task: task.id, change: changeOf(candidate), onto: state.head });

  for (const gate of gatesOf(state, task, candidate)) {
    const verdict = candidate.verdicts[gate];
    if (!verdict) return runGate(state, gate, changeOf(candidate), task, task);
    if (!verdict.passed) return fix(state, task);
  }
  return { kind: "landing" };
}

/** What the run as a whole needs, once its tasks allow a look at it. */
export function finalNeed(state: RunState): Need {
  const { final, head, run } = state;
  const over = (task: TaskState): boolean =>
    task.end !== undefined || (run.recipe.independent && isOutOfReach(state, task));
  if (head === run.base || !state.tasks.every(over)) return NOTHING;

  for (const gate of run.recipe.finalGates) {
    const verdict = final.verdicts[gate];
    if (!verdict) return runGate(state, gate, { base: run.base, commit: head, tree: head }, final);
    if (!verdict.passed) return blocked(`The whole did not pass its final ${gate === "check" ? "tests" : "review"}.`);
  }
  return NOTHING;
}

function gatesOf(state: RunState, task: TaskState, candidate: Candidate): Gate[] {
  if (isManual(task)) return [];
  const { gates } = state.run.recipe;
  return candidate.files.length > 0 ? gates : gates.filter((gate) => gate !== "quality");
}

export function isManual(task: TaskState): boolean {
  return partsOf(task)[0]?.kind === "manual";
}

export function atCheckpoint({ settings, counts }: RunState, starting = 0): boolean {
  return settings.checkpoint !== undefined && counts.begun + starting >= counts.checkpoint + settings.checkpoint;
}

/** Whether a builder may work now: all that it depends on has landed or, looking ahead, is in review. */
export function mayBuild(state: RunState, task: TaskState): boolean {
  const ahead = state.settings.lookahead && !state.settings.serial && task.role === "builder" && !needsApproval(task);
  return dependenciesOf(state, task).every((other) => other.end || (ahead && isPromising(other)));
}

/** Everything that comes before a task's own work and gates. */
function heldUp(state: RunState, task: TaskState): Need | undefined {
  const { hold } = task;
  if (hold?.kind === "blocked") return blocked(hold.reason);
  if (hold?.kind === "handed-in") return step({ kind: "capture", task: task.id });
  if (hold?.to === "person") return { kind: "person", wants: "answer", text: hold.text };
  if (hold) return turn(state, "coordinator", task, { purpose: "answer" });

  const ready = task.candidate ? dependenciesOf(state, task).every((other) => other.end) : mayBuild(state, task);
  if (!ready) return NOTHING;
  if (needsApproval(task)) {
    const wants = isManual(task) ? "manual" : "approval";
    const text = isManual(task)
      ? "This task is for a person. Approve it once it is done."
      : `This task needs approval before it starts.${probesOf(task)}`;
    return { kind: "person", wants, text };
  }
  if (!task.begun && atCheckpoint(state) && task.id !== state.final.fixTask) {
    return {
      kind: "person",
      wants: "checkpoint",
      text: "Checkpoint: look at the branch, then approve this task to go on.",
    };
  }
  return undefined;
}

function work(state: RunState, task: TaskState): Need {
  const { setback, session, work: last } = task;
  if (setback && !setback.ask && task.counts.setbacks > TAKEOVERS) {
    return blocked(`${task.counts.setbacks} turns came to nothing. The last: ${setback.reason}`);
  }
  const stays = last && !task.stale && !last.ahead;
  const atop = dependenciesOf(state, task).flatMap((other) =>
    other.end || !other.candidate ? [] : changeOf(other.candidate),
  );
  return turn(state, task.role, task, {
    purpose: setback?.ask ? "account" : "work",
    session: session?.agent === agentFor(state, task.role, task) ? session : undefined,
    ...(stays ? { base: last.base } : { atop }),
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

function runGate(state: RunState, gate: Gate, change: Change, { misfires }: Dossier, task?: TaskState): Need {
  if (gate === "scope") throw new Error("A candidate gets its scope verdict when it is made.");
  if (gate === "check") return step({ kind: "check", task: task?.id, change });
  if (misfires.length >= REVIEW_TRIES) {
    return blocked(
      `The ${gate} review gave no usable verdict in ${misfires.length} tries. The last: ${misfires.at(-1)?.reason}`,
    );
  }
  return turn(state, gate, task, { purpose: "review", base: change.commit, change });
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

function isPromising({ candidate, hold }: TaskState): boolean {
  if (!candidate?.verdicts.check || candidate.ahead || hold) return false;
  return Object.values(candidate.verdicts).every((verdict) => verdict.passed);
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

function step(next: Step): Need {
  return { kind: "step", step: next };
}

function blocked(reason: string): Need {
  return { kind: "blocked", reason };
}
