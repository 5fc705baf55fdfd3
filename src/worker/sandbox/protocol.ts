import type { Command, Exit, SandboxOptions } from "./sandbox.ts";

// Commands are children of a keeper: one small process for each sandbox, which outlives a killed engine
// just long enough to record what has finished and to stop the rest. This is what the two say to each other.

/** A command as it is sent to the keeper. */
export type CommandSpec = Omit<Command, "signal">;

export interface KeeperConfig {
  options: SandboxOptions;
  /** The engine's environment. Commands get only an allow-listed part of it. */
  env: NodeJS.ProcessEnv;
  realHome: string;
}

/** Requests travel in batches, so that a reader's first `read` arrives together with its `launch`. */
export type Request =
  | { type: "open"; config: KeeperConfig }
  | { type: "launch"; id: string; spec: CommandSpec }
  | { type: "write"; id: string; bytes: Uint8Array }
  | { type: "endInput" | "read" | "endReading" | "stop"; id: string };

export type Reply =
  /** Answers one `read`. */
  { type: "output"; id: string; bytes: Uint8Array } | { type: "exit"; id: string; exit: Exit; unread: Uint8Array };

export const SPOOL_FILES = { stdout: "stdout.log", stderr: "stderr.log", exit: "exit.json" };
