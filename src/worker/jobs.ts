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
  /** Asks what a turn came to while the engine was dead. It starts no agent. */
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
  /** Whose workspace it is. */
  workspace: string;
}

export interface TurnJob extends TurnName {
  kind: "turn";
  /** The ids that the agent is told. */
  task: string;
  gate?: string;
  effort?: Effort;
  place: TurnPlace;
  readOnly: boolean;
  prompt: string;
  /** The start of `prompt`, which is the same for every task. */
  preamble: string;
  /** Stands in for `prompt` where the session goes on and remembers. */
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
  /** A workspace that already stands on the base is left as it is, if `commit` names work so far. */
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
  /** Paths that it may write to all the same, since it has to undo an earlier change there. */
  changed: string[];
}

/** What a turn left behind. */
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

/** The way by which a delegate hands work on, for one turn. */
export interface Channel {
  mcp: NonNullable<Turn["mcp"]>;
  access: Access;
  /** The listener is given all that children have used during this turn, whenever that grows. */
  onUsage(listener: (usage: Usage) => void): void;
}

/** Stands in a prompt for a path or a text that only the worker knows. The token keeps other text from passing for it. */
export function placeholder(of: "documents" | "diff" | "unabridged" | "commands", token: string): string {
  return `<${of}:${token}>`;
}
