import type { Settings } from "../config/resolve.ts";
import type { Options } from "../config/schema.ts";
import type { Unit } from "../plan/plan.ts";
import type { Change, CheckResult, Proof, Session, Usage } from "../vocabulary.ts";
import type { Report, Review, TurnResult } from "./results.ts";
import type * as State from "./state.ts";
import type { Step } from "./steps.ts";

/** A journal holds each input, followed by the rulings that `decide` made on it. */
export type RunEvent = NewEvent & { at: number };

/** An event before it is given its time. */
export type NewEvent = Input | Ruling;

/** What reaches a run from outside: from the person, the engine or a step. */
export type Input =
  | Started
  | Revised
  | Request
  | Addition
  | Resumed
  | { type: "step-started"; id: number; step: Step; token: string }
  /** A worker on another machine has taken the step. It changes no state. */
  | { type: "step-assigned"; id: number; worker: string }
  | { type: "step-ended"; id: number; outcome: Outcome }
  /** `stale` work has to move onto the run's head before its builder goes on. */
  | { type: "work-stored"; task: string; work: State.Work; stale: boolean }
  | { type: "halted"; code: string; message: string }
  /** The machine slept, or the engine was suspended, for this long. That is no running time. */
  | { type: "woke"; slept: number }
  | { type: "stopped" }
  /** `finish` has put the run's head on this branch, which is the run's from now on. */
  | { type: "published"; branch: string }
  | { type: "proposed"; pullRequest: State.PullRequest }
  | { type: "finished"; finished: NonNullable<State.RunState["finished"]> }
  /**
   * Something that the person should know. It changes no state. A warning is repeated when the run ends.
   * A routine one, which every run has, is only narrated.
   */
  | { type: "notice"; text: string; task?: string; warning?: boolean; routine?: boolean };

/** What `decide` made of an input. A verdict without a `task` is on the run's branch as a whole. */
export type Ruling =
  | { type: "task-added"; task: string; seed: State.TaskSeed; fixesWhole: boolean }
  | { type: "order-changed"; units: Pick<Unit, "id" | "files" | "edges">[]; by: "sequencer" | "builder" }
  | { type: "tasks-joined"; task: string; joined: string[]; unit: Unit; approved: boolean }
  | { type: "checkpoint-passed"; task?: string }
  | { type: "turn-failed"; task: string; failure: NonNullable<State.TaskState["failedTurn"]>; counted: boolean }
  | { type: "question-asked"; task: string; text: string; to: "coordinator" | "person"; conflict: boolean }
  | { type: "question-escalated"; task: string; why?: string }
  | { type: "question-settled"; decision: State.Decision }
  /** After the person's message, the task's agent works again. `rounds` is its new count of fix rounds. */
  | { type: "task-redirected"; task: string; rounds: number; keepsCandidate: boolean }
  | { type: "task-blocked"; task: string; reason: string }
  | { type: "builder-replaced"; task: string; instructions: string }
  | { type: "report-accepted"; task: string; report: Report }
  | { type: "round-ended"; task: string; stuck: boolean }
  | { type: "stage-ended"; task: string }
  /** `built` says that the work of every stage is in it. */
  | { type: "candidate-submitted"; task: string; work: State.Work; built: boolean }
  | { type: "candidate-rebased"; task: string; change: Change; standsOn: State.Work["standsOn"] }
  | { type: "work-outdated"; task: string }
  | GateJudged
  | { type: "review-failed"; task?: string; failure: State.FailedReview }
  | { type: "part-reviewed"; gate: string; review: Review }
  | { type: "point-raised"; point: State.OpenPoint }
  /** Without a decision, the person has let it pass. */
  | { type: "point-closed"; id: string; decision?: State.Decision }
  | { type: "verdict-withdrawn"; task: string; gate: string }
  | { type: "findings-accepted" }
  | ({ type: "task-landed" } & Landed)
  /** A task that builds nothing has given its result. */
  | { type: "task-completed"; task: string; reply?: string; review?: Review }
  /** Without a `pause`, the agent serves again. */
  | { type: "pause-changed"; agent: string; pause?: State.Pause }
  | { type: "time-renewed" };

export interface GateJudged {
  type: "gate-judged";
  task?: string;
  gate: string;
  verdict: State.Verdict;
  /** For a review: what it looked at, and the findings that it added or changed. */
  review?: { change: Change; findings: State.Finding[] };
}

/** A person's decision, which any process may append. */
export type Request =
  | { type: "answer"; task: string; text: string }
  | { type: "tell"; task: string; text: string }
  | { type: "approve"; task: string }
  | { type: "retry"; task: string; asIs?: boolean }
  | { type: "skip"; task: string }
  | { type: "cancel" };

/** What the person adds to a run, which any process may append. It reopens a run that was finished. */
export type Addition =
  /** `taken` are the ids of the pull request's checks and comments in it. */
  | { type: "amend"; title: string; text: string; taken?: string[] }
  | { type: "sync"; merge: State.Merge }
  /** The run's branch was at `from`, and the person left it at `commit`. The `note` tells agents so. */
  | {
      type: "branch-edited";
      branch: string;
      from: string;
      base: string;
      commit: string;
      rewritten: boolean;
      note: string;
    };

export interface Started {
  type: "started";
  run: State.RunInfo;
  source: State.Source;
  branch?: string;
  tasks: State.TaskSeed[];
  wantsSequencer: boolean;
  settings: Settings;
  flags: Options[];
  pid: number;
}

export interface Resumed extends Pick<Started, "settings" | "flags" | "pid"> {
  type: "resumed";
  /** The last sign of life of an engine that crashed. */
  diedAt?: number;
  agentFolder?: string;
  /** The resume only carries out a request, so it is no go-ahead at a checkpoint. */
  automatic?: boolean;
}

/** The plan was edited while the run was stopped. */
export interface Revised {
  type: "revised";
  source: State.Source;
  /** A task keeps the progress of the one whose id `was` that. If its text has `changed`, it keeps only the work. */
  tasks: (State.TaskSeed & { was?: string; changed?: boolean })[];
  /** By the former id of each of the plan's tasks, the task of the run that now builds it. */
  movedTo?: Record<string, string>;
  /** The sequencer has to place tasks that it has not seen. */
  wantsSequencer?: boolean;
}

export type Outcome =
  | TurnOutcome
  | Landing
  | { kind: "check"; check: CheckResult }
  | { kind: "proof"; proof: Proof }
  | { kind: "capture"; work: State.Work }
  | { kind: "merge"; work: State.Work }
  | { kind: "rebase"; change: Change; conflicts: string[] }
  | { kind: "publish"; branch: string }
  /** The step was stopped, or has nothing to say. */
  | { kind: "none" };

export interface TurnOutcome {
  kind: "turn";
  result: TurnResult;
  session?: Session;
  usage?: Usage;
  work?: State.Work;
}

export interface Landing {
  kind: "land";
  landed: Landed[];
  rejected?: { task: string; verdict: State.Verdict };
}

interface Landed {
  task: string;
  commit: string;
  /** Those of the command gates, on the tree that the run's head moved to. */
  verdicts?: State.Verdicts;
}
