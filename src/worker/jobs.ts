// What the engine asks of a worker. A job is plain JSON and holds no local path; trees travel as git objects.

import type { CheckResult, Effort, Proof, Role, Session, Usage } from "../vocabulary.ts";
import type { Turn, TurnEnd } from "./agents/agent.ts";
import type { CheckRequest } from "./check/checker.ts";
import type { ProofRequest } from "./proof/prove.ts";
import type { Access } from "./sandbox/sandbox.ts";
import type { WorkspaceKind } from "./workspace/context.ts";
import type { Snapshot } from "./workspace/snapshot.ts";

export interface Worker {
  /** A turn that is stopped still resolves, with what it left. Any other job rejects. */
  run<Kind extends Job["kind"]>(job: Job & { kind: Kind }, io: JobIo): Promise<JobResults[Kind]>;
  /** Whether the turn with this key went to another machine, where it goes on while no engine runs. */
  isElsewhere?(key: number): boolean;
}

export interface JobIo {
  signal: AbortSignal;
  report(progress: Progress): void;
  /** For a delegate, which always runs on the caller's machine. */
  channel?: Channel;
}

export type Progress =
  | { type: "usage"; usage: Usage }
  | { type: "notice"; text: string; warning?: boolean }
  /** The machine of this name has taken the job. */
  | { type: "assigned"; worker: string };

export type Job =
  | TurnJob
  /** Asks for the result of a turn that was running when the engine died. It starts no agent. */
  | ({ kind: "recover" } & TurnName)
  | CheckJob
  | ({ kind: "proof"; project: Project } & ProofRequest)
  /** Takes a builder's workspace as it is now. */
  | { kind: "snapshot"; workspace: string }
  /** Frees a workspace, and forgets a session. */
  | { kind: "release"; workspace: string; session?: string }
  /** Readies workspaces for jobs that are about to come. */
  | { kind: "warm"; of: Exclude<WorkspaceKind, "read">; count: number; commit: string; project: Project };

export interface JobResults {
  /** Null where the agent was never started. */
  turn: TurnLeft | null;
  recover: TurnLeft | null;
  check: CheckResult;
  proof: Proof;
  /** Null where the workspace has been freed or lost. */
  snapshot: (Snapshot & { base: string }) | null;
  release: null;
  warm: null;
}

/** How the run's project is set up and tested. Commands that are absent are detected. */
export interface Project {
  /** The commit that the run started on. */
  base: string;
  setup?: string;
  test?: string;
  knownFailures?: boolean;
  /** For each command. */
  timeoutMs: number;
}

export interface CheckJob extends CheckRequest {
  kind: "check";
  project: Project;
}

export interface TurnName {
  /** Unique within the run. A worker that has had this key gives that turn's result again, and starts no agent. */
  key: number;
  token: string;
  role: Role;
  agent: string;
  /** The session to continue, where the worker still can. */
  session?: Session;
  /** The name under which its workspace is held. */
  workspace: string;
}

export interface TurnJob extends TurnName {
  kind: "turn";
  /** The task's id, and the gate's name, as the agent gets them in `DEPUTANT_TASK` and `DEPUTANT_GATE`. */
  task: string;
  gate?: string;
  effort?: Effort;
  place: TurnPlace;
  readOnly: boolean;
  prompt: string;
  /** The start of `prompt`, which is the same for every task. */
  preamble: string;
  /** A shorter prompt to send instead, if the agent continues its session and so remembers the rest. */
  followUp?: string;
  /** Where the prompt was cut to fit: all of it, to be saved where the agent can read it. */
  unabridged?: string;
  /** A diff that is too long for the prompt, to be saved where the agent can read it. */
  diff?: { from: string; to: string };
  allowedTools?: string[];
  limits: TurnLimits;
}

export type TurnPlace =
  /** The caller's own folder. */
  | { kind: "folder" }
  /** For a reviewer that judges from its prompt alone. */
  | { kind: "empty" }
  | { kind: "read"; commit: string }
  /** A copy with its dependencies, where a reviewer may run the code. Whatever it writes is thrown away. */
  | { kind: "review"; commit: string; project: Project }
  /**
   * A builder's workspace. `commit` is its work so far; with one, a workspace that is already on the base is kept as it
   * is.
   */
  | { kind: "build"; on: WorkBase; commit?: string; project: Project };

/** What a builder's workspace stands on, and which files conflicted when its work was moved there. */
export interface WorkBase {
  base: string;
  /** The candidates in the base that have not landed. */
  standsOn?: Record<string, string>;
  conflicted?: string[];
}

/** A turn that goes past one of these has stalled. The engine itself stops a turn for the run's or the task's budget. */
export interface TurnLimits {
  ms: number;
  silenceMs: number;
  toolCalls: number;
  tokens?: number;
  allowedPaths?: string[];
  /** The paths that the task has already changed. It may write to these even outside `allowedPaths`, to undo that. */
  changed: string[];
}

/** The result of a turn. */
export interface TurnLeft {
  end: TurnEnd;
  /** Why the worker stopped it, if it stalled. */
  stall?: string;
  session: Session;
  /** Whether the session can be continued. */
  resumable: boolean;
  usage?: Usage;
  /** The agent's folder, which its message may name. */
  cwd: string;
  /** A builder's files. */
  work?: { on: WorkBase; snapshot: Snapshot } | "lost";
}

/** The connection through which a delegate starts agents of its own, during one turn. */
export interface Channel {
  mcp: NonNullable<Turn["mcp"]>;
  access: Access;
  /** The listener is given all that children have used during this turn, whenever that grows. */
  onUsage(listener: (usage: Usage) => void): void;
}

/**
 * Marks the place in a prompt for a path or text that only the worker knows. It holds the turn's token, so that no text
 * from a plan or a diff can pass for one.
 */
export function placeholder(of: "documents" | "diff" | "unabridged" | "commands", token: string): string {
  return `<${of}:${token}>`;
}
