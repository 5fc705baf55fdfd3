import type { Change, Role, Session } from "../vocabulary.ts";

/** Something for the engine to do. Plain JSON, like the events. */
export type Step =
  | TurnStep
  | CheckStep
  | { kind: "baseline" }
  /** Takes a workspace as the person left it. */
  | { kind: "capture"; task: string }
  | { kind: "rebase"; task: string; change: Change; onto: string; atop?: Layer[] }
  /** Has git merge the task's branch with the run's head. */
  | { kind: "merge"; task: string; onto: string }
  | { kind: "land"; tasks: string[]; head: string }
  | { kind: "publish"; commit: string }
  | { kind: "wait"; until: number };

/** Runs a command gate or a proof on a task's candidate or, without a task, on the run's head. */
export interface CheckStep {
  kind: "check";
  gate: string;
  task?: string;
  change: Change;
}

export interface TurnStep {
  kind: "turn";
  role: Role;
  task?: string;
  agent: string;
  /** `work` is the task itself, first time or not; `account` asks its agent for the result that a turn lacked. */
  purpose: "work" | "account" | "review" | "answer" | "instruct" | "sequence";
  /** The session to continue. Absent for a fresh agent. */
  session?: Session;
  /** What it stands on or looks at: a commit, with the unlanded candidates to put on top of it. */
  base: string;
  atop?: Layer[];
  /** For a review: its gate, and what it judges. */
  gate?: string;
  change?: Change;
  /** The turn whose unreadable review this one says again, in the same session and workspace. */
  restates?: number;
}

/** A candidate that has not landed, for another task to stand on. */
export interface Layer extends Change {
  task: string;
  submitted: string;
}

/** A step that judges a change. */
export type GateStep = (CheckStep | TurnStep) & { gate: string; change: Change };

export function isGate(step: Step): step is GateStep {
  return "gate" in step && step.gate !== undefined;
}

/** Whether it is a turn of the agent that does the task itself. */
export function isOwnTurn({ purpose }: TurnStep): boolean {
  return purpose === "work" || purpose === "account";
}

/** Whether it is the turn of an agent that may change files. */
export function writes(step: Step): boolean {
  return step.kind === "turn" && (step.role === "builder" || step.role === "delegate");
}

export function tasksOf(step: Step): string[] {
  if (step.kind === "land") return step.tasks;
  return "task" in step && step.task !== undefined ? [step.task] : [];
}

/** Strips work or a candidate down to its commits, since steps are stored in the journal. */
export function changeOf({ base, commit, tree }: Change): Change {
  return { base, commit, tree };
}

/** The `standsOn` of work that is built on these layers. */
export function standingOn(layers: Layer[] = []): Record<string, string> {
  return Object.fromEntries(layers.map(({ task, submitted }) => [task, submitted]));
}
