import type { Options } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import type { Change, CheckResult, Usage } from "../vocabulary.ts";
import type { TurnResult } from "./results.ts";
import type { RunInfo, RunState, Source, TaskSeed, Verdict, Work } from "./state.ts";
import type { Session, Step } from "./steps.ts";

export interface TurnOutcome {
  kind: "turn";
  result: TurnResult;
  session?: Session;
  usage?: Usage;
  work?: Work;
}

export type Outcome =
  | TurnOutcome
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
  /** `was` is the id of the task whose progress it keeps; only its work, if it has `changed`. */
  tasks: (TaskSeed & { was?: string; changed?: boolean })[];
  /** The sequencer has to place tasks that it has not seen. */
  wantsSequencer?: boolean;
}

export type Happening =
  | Started
  | Revised
  | Request
  /** `diedAt` is the last sign of life of an engine that crashed. */
  | {
      type: "resumed";
      settings: Settings;
      flags: Options[];
      pid: number;
      diedAt?: number;
      agentFolder?: string;
      automatic?: boolean;
    }
  | { type: "step-started"; id: number; step: Step; token: string }
  | { type: "step-ended"; id: number; outcome: Outcome }
  /** A stopped task's workspace was stored, so that it could be freed. */
  | { type: "shelved"; task: string; work: Work }
  | { type: "halted"; code: string; message: string }
  | { type: "stopped" }
  | { type: "finished"; finished: NonNullable<RunState["finished"]> }
  /** Something that the person should know. It changes no state. A warning is repeated when the run ends. */
  | { type: "notice"; text: string; task?: string; warning?: boolean };

export type RunEvent = Happening & { at: number };
