import type { Effort, Refusal, Role, TranscriptEvent, Usage } from "../../vocabulary.ts";
import type { Access, Command, Launched } from "../sandbox/sandbox.ts";

/** Anything that can take a turn: a prompt goes in and a final message comes out. */
export interface Agent {
  capabilities: Capabilities;
  /** Values to mask in logs, prompts and reports, such as its API key. */
  secrets?: string[];
  /** What the person should know before it runs. */
  notice?: string;
  /** Resolves for every expected ending, an abort included, and only once its processes are gone. */
  run(turn: Turn): Promise<TurnEnd>;
  /** How a turn ended while the engine was dead, from its spool alone; `undefined` if it had not finished. */
  recover?(
    turn: Pick<Turn, "spool" | "home" | "resume" | "emit"> & Partial<Pick<Turn, "isComplete">>,
  ): Promise<TurnEnd | undefined>;
  /** Whether the user has a login, without calling a model: one that exists may still have expired. */
  login?(): Promise<{ found: boolean; fix: string }>;
}

/** What an adapter for a program on PATH is given. */
export interface ProgramOptions extends AgentContext {
  executable: string;
  model?: string;
}

/** The user's side of things. Adapters take PATH, HOME and keys from here, never from `process`. */
export interface AgentContext {
  env: NodeJS.ProcessEnv;
  cwd: string;
}

export interface Capabilities {
  /** Continues a session, so a follow-up needs no history. */
  resume: boolean;
  /** Enforces `allowedTools`. */
  toolAllowList: boolean;
  /** Reports tokens. */
  usage: boolean;
  /** Reports each tool call, so the engine can limit calls and tell silence from a long command. */
  turnLimit: boolean;
  mcp: boolean;
}

export const ALL_CAPABILITIES: Capabilities = {
  resume: true,
  toolAllowList: true,
  usage: true,
  turnLimit: true,
  mcp: true,
};

export interface Turn {
  role: Role;
  /** Empty for whole-run roles. */
  task: string;
  /** The same through one agent's turns; new for a fresh agent. */
  session: string;
  /** The last handle that this session emitted, when the turn continues it. */
  resume?: string;
  /** The unguessable token that the result must carry. */
  token: string;
  prompt: string;
  /** How the session's first prompt starts, and that of every other task. An agent may move it to where it is cached. */
  preamble?: string;
  /** The folder and the scratch home stay the same through a session. */
  cwd: string;
  home: string;
  /** A read-only folder with copies of the documents that the prompt names. */
  documents?: string;
  /** This turn's own folder for logs, which the agent cannot reach. */
  spool: string;
  readOnly: boolean;
  /** Whether `launch` confines the process. Sandboxes do not nest, so an agent uses its own only when this is false. */
  confined: boolean;
  /** Tool names as a plan writes them (`Read`, `Edit`, `Bash`, …). Empty means none; absent means all. */
  allowedTools?: string[];
  /** deputant's own MCP server, through which a delegate hands work on. */
  mcp?: McpServer;
  /** The person's MCP servers for this role. The agent may use no others. */
  ownServers?: McpServer[];
  /** Read-only folders of the person's skills, which the prompt names. */
  skillFolders?: string[];
  /** Absent where the agent's own settings decide. */
  effort?: Effort;
  signal: AbortSignal;
  emit(event: AgentEvent): void;
  /** Starts a process in this turn's sandbox, with the `DEPUTANT_*` variables set. It ends with the turn. */
  launch(
    command: Pick<Command, "argv" | "input" | "interactive" | "spool" | "signal"> & { access?: Access },
  ): Promise<Launched>;
  /** Whether this text already holds the turn's result, so that a process which lingers can be stopped. */
  isComplete(text: string): boolean;
}

/** Started over stdio. `timeoutMs` is for each call. */
export interface McpServer {
  name: string;
  argv: [string, ...string[]];
  timeoutMs: number;
}

export type AgentEvent =
  /** Whatever the adapter needs to continue the session. Emit it early, and again when it changes. */
  | { type: "session"; handle: string }
  | TranscriptEvent
  /** This turn's total so far, without earlier turns of the session. */
  | { type: "usage"; usage: Usage }
  /** For the person, who is told once. */
  | { type: "notice"; text: string }
  /** A sign of life with nothing to show. */
  | { type: "activity" };

/** `text` is the final message, or as much of it as there was. */
export type TurnEnd =
  | { kind: "finished"; text: string }
  | { kind: "stopped"; text: string }
  | { kind: "failed"; text: string; message: string }
  /** From the protocol's own error events, never from prose. `login` and `cannot-start` stop the run, and their `message` names the fix. `resetsAt` is in ms since the epoch. */
  | { kind: "refused"; cause: Refusal | "cannot-start"; message: string; resetsAt?: number };
