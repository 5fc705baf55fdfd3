// What the flags and words of a command line mean.
import { existsSync } from "node:fs";
import type { Command } from "commander";
import { DeputantError } from "../errors.ts";
import type { PlanOptions } from "../index.ts";
import { confirm, type Globals, hasTerminal } from "./output.ts";

/** The flags of a command that starts agents, as commander parses them. */
export type Flags = Omit<PlanOptions, "sandbox"> & Globals & { sandbox?: boolean };

/** The library's options for these flags. Ctrl-C and a request to terminate cancel the run. */
export function optionsOf({ json, run, sandbox, allowOutside, ...flags }: Flags): PlanOptions {
  refuseAgents();
  const consent = (paths: string[]): Promise<boolean> =>
    confirm(`The plan names files outside the repository:\n  ${paths.join("\n  ")}\nLet agents read copies?`);
  return {
    ...flags,
    sandbox: sandbox === false ? { enabled: false } : undefined,
    allowOutside: allowOutside ?? (hasTerminal({ json }) ? consent : undefined),
    signal: interruption(),
  };
}

/** Throws if an agent's turn ran this command. Only people may start runs and decide for them. */
export function refuseAgents(): void {
  if (!process.env.DEPUTANT_TURN) return;
  throw new DeputantError(
    "inside-a-turn",
    "An agent cannot start or steer a run. Do the work yourself, or end your turn with a question.",
  );
}

/**
 * The socket to the engine, if a delegate's turn ran this command. Work that goes through it gets the delegate's own
 * settings, so any flag is refused.
 */
export function channelOf(command: Command): string | undefined {
  const { channel = process.env.DEPUTANT_CHANNEL, callTimeout, ...flags } = command.opts();
  if (!channel || Object.keys(flags).every((name) => command.getOptionValueSource(name) === "default")) return channel;
  throw new DeputantError("inside-a-turn", "Your child gets your own agent, sandbox and limits. Leave the flags out.");
}

let interrupted: AbortSignal | undefined;

/**
 * Aborts at the first Ctrl-C or request to terminate, so that a run can store its work. A second one ends the process
 * at once, and a resume picks up from there.
 */
export function interruption(): AbortSignal {
  if (interrupted) return interrupted;
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    const stop = (): void => {
      controller.abort();
      // While a child runs, execa ends the process on a signal that it finds no other listener for.
      setImmediate(() => process.off(name, stop));
    };
    process.on(name, stop);
  }
  interrupted = controller.signal;
  return interrupted;
}

/** The issue that a word names by its number or address, unless a file has that name. */
export function issueIn(word: string): { issue: string } | undefined {
  const isIssue = /^(#?\d+|https?:\/\/\S+\/issues\/\d+\S*)$/.test(word.trim()) && !existsSync(word);
  return isIssue ? { issue: word.trim().replace(/^#/, "") } : undefined;
}

/** What an argument that takes a plan or a brief names: an issue, or else a file. */
export function inputIn(word: string): { issue: string } | { path: string } {
  return issueIn(word) ?? { path: word };
}

/** Joins the words of a message. Among several words, one such as `--jsno` is refused as a mistyped flag. */
export function textOf(words: string[]): string {
  const flag = words.length > 1 && words.find((word) => /^--\S+$/.test(word));
  if (flag) {
    throw new DeputantError(
      "bad-usage",
      `Unknown option '${flag}'.\nIf it is part of the message, put the message in quotes.`,
    );
  }
  return words.join(" ");
}
