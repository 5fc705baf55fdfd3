import type { Change, Role } from "../vocabulary.ts";

/** Something for the engine to do. Plain JSON, like the events. */
export type Step =
  | TurnStep
  | { kind: "baseline" }
  /** Without a task, it checks the run's head. */
  | { kind: "check"; task?: string; change: Change }
  /** Takes a workspace as the person left it. */
  | { kind: "capture"; task: string }
  | { kind: "rebase"; task: string; change: Change; onto: string }
  | { kind: "land"; tasks: string[]; head: string }
  | { kind: "publish"; commit: string }
  | { kind: "wait"; until: number };

export interface TurnStep {
  kind: "turn";
  role: Role;
  task?: string;
  agent: string;
  /** `work` is the task itself, first time or not; `account` asks a stalled agent for its state. */
  purpose: "work" | "account" | "review" | "answer" | "instruct" | "sequence";
  /** The session to continue. Absent for a fresh agent. */
  session?: Session;
  /** What it stands on or looks at: a commit, with the unlanded candidates to put on top of it. */
  base: string;
  atop?: Change[];
  /** What a review judges. */
  change?: Change;
}

export interface Session {
  id: string;
  agent: string;
  cwd: string;
  /** Absent where the agent cannot resume, so that each prompt has to be complete. */
  handle?: string;
}

/** Only what a step needs of some work or a candidate. */
export function changeOf({ base, commit, tree }: Change): Change {
  return { base, commit, tree };
}
