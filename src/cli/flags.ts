// What the flags and words of a command line mean.
import { existsSync } from "node:fs";
import type { Command } from "commander";
import { DeputantError } from "../errors.ts";
import type { PlanOptions } from "../index.ts";
import { confirm, type Globals, hasTerminal } from "./output.ts";

/** As commander gives them. */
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

/** Starting runs and deciding for them is for people. */
export function refuseAgents(): void {
  if (!process.env.DEPUTANT_TURN) return;
  throw new DeputantError(
    "inside-a-turn",
    "An agent cannot start or steer a run. Do the work yourself, or end your turn with a question.",
  );
}

/** Inside a delegate's turn, its socket to the engine. What goes through it runs as the delegate does, so no flag applies. */
export function channelOf(command: Command): string | undefined {
  const { channel = process.env.DEPUTANT_CHANNEL, callTimeout, ...flags } = command.opts();
  if (!channel || Object.keys(flags).every((name) => command.getOptionValueSource(name) === "default")) return channel;
  throw new DeputantError("inside-a-turn", "Your child gets your own agent, sandbox and limits. Leave the flags out.");
}

let interrupted: AbortSignal | undefined;

/** The first signal lets work be stored. A second Ctrl-C ends the process, and a resume picks up from there. */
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

/** A quoted message may begin with dashes. A lone word that does is a mistyped flag. */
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
