import type { Options } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import type { Change, CheckResult, Role, Usage } from "../vocabulary.ts";
import type { TurnResult } from "./results.ts";
import type { RunInfo, RunState, Session, Source, TaskSeed, Verdict, Work } from "./state.ts";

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

export type Outcome =
  | { kind: "turn"; result: TurnResult; session?: Session; usage?: Usage; work?: Work }
  | { kind: "check"; check: CheckResult }
  | { kind: "capture"; work: Work }
  | { kind: "rebase"; change: Change; conflicts: string[] }
  | { kind: "land"; landed: { task: string; commit: string }[]; rejected?: { task: string; verdict: Verdict } }
  | { kind: "publish"; branch: string }
  /** The step was stopped, or has nothing to say. */
  | { kind: "none" };

/** A person's decision, which any process may append. */
export type Request =
  | { type: "answer"; task: string; text: string }
  | { type: "tell"; task: string; text: string }
  | { type: "approve"; task: string }
  | { type: "retry"; task: string; asIs?: boolean }
  | { type: "skip"; task: string }
  | { type: "cancel" };

export interface Started {
  type: "started";
  run: RunInfo;
  source: Source;
  branch?: string;
  tasks: TaskSeed[];
  wantsSequencer: boolean;
  settings: Settings;
  flags: Options[];
  pid: number;
}

export interface Revised {
  type: "revised";
  source: Source;
  /** `was` is the id of the task whose progress it keeps. */
  tasks: (TaskSeed & { was?: string })[];
}

export type Happening =
  | Started
  | Revised
  | Request
  | { type: "resumed"; settings: Settings; flags: Options[]; pid: number }
  | { type: "step-started"; id: number; step: Step; token: string }
  | { type: "step-ended"; id: number; outcome: Outcome }
  /** A stopped task's workspace was stored, so that it could be freed. */
  | { type: "shelved"; task: string; work: Work }
  | { type: "halted"; code: string; message: string }
  | { type: "stopped" }
  | { type: "finished"; finished: NonNullable<RunState["finished"]> }
  /** Something that the person should know. It changes no state. */
  | { type: "notice"; text: string; task?: string };

export type RunEvent = Happening & { at: number };
