// The flags of the commands that start agents.
import { existsSync } from "node:fs";
import type { Command } from "commander";
import { DeputantError } from "../errors.ts";
import type { PlanOptions } from "../index.ts";
import type { CliCommand } from "./command.ts";
import { confirm, type Globals, hasTerminal } from "./output.ts";

/** As commander gives them. */
export type Flags = Omit<PlanOptions, "sandbox"> & Globals & { sandbox?: boolean };

export function withAgentFlags(command: CliCommand): CliCommand {
  return command
    .optionsGroup(
      "Agents (claude[:MODEL], codex, gemini, opencode, antigravity, api:PROVIDER/MODEL, acp:CMD, command:CMD):",
    )
    .option("--agent <spec>", "the agent for every role")
    .option("--builder <spec>", "the agent that builds")
    .option("--reviewer <spec>", "the agent that reviews")
    .option("--fallback <spec>", "the agent that takes over while a provider is paused")
    .option("--escalate <spec>", "the stronger agent that replaces a builder which does not get through")
    .option("--effort <level>", "how hard models reason: low, medium, high, xhigh or max")
    .optionsGroup("Limits:")
    .option("--jobs <n>", "agents at work at once (default: 4)", toNumber)
    .option("--serial", "allow no overlap at all")
    .option("--turn-timeout <time>", "per turn, such as 90s (default: 1h)")
    .option("--max-rounds <n>", "fix rounds per task (default: 5)", toNumber)
    .option("--max-tokens <n>", "tokens per task (default: 60000000)", toNumber)
    .option("--max-cost <usd>", "cost per run", toNumber)
    .option("--max-time <time>", "running time per run, such as 2h (default: 8h)")
    .optionsGroup("Work:")
    .option("--test <command>", 'the test command, or "" for none (default: detected)')
    .option("--setup <command>", 'the set-up command, or "" for none (default: detected)')
    .option("--known-failures", "go on from tests that already fail, and block only on new failures")
    .option("--lang <en|ja>", "the language of reports (default: from the locale)")
    .option("--no-sandbox", "run agents and tests with all your access")
    .option("--detach", "go on in the background");
}

export function withBaseFlags(command: CliCommand): CliCommand {
  return command
    .option("--base <ref>", "the commit to start from (default: HEAD)")
    .option("--include-dirty", "start from your checkout as it is, uncommitted work included");
}

export function withPlanFlags(command: CliCommand): CliCommand {
  return command
    .option("--only <ids>", "run only these tasks, such as 1,3-5", (ids) => ids.split(/[\s,]+/).filter(Boolean))
    .option("--optional", "run the optional tasks too")
    .option("--lookahead", "build on a task while it is tested and reviewed")
    .option("--batch", "let neighbouring tiny tasks share a builder and their reviews")
    .option("--checkpoint <n>", "wait for you after every n tasks", toNumber)
    .option("--allow-red", "start although the tests fail; the first task must make them pass")
    .option("--allow-outside", "give agents the documents outside the repository that the plan names");
}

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

/** Text that is no number stays text, for the schema to refuse by name. */
function toNumber(text: string): number | string {
  const number = Number(text.replace(/^\$|_|,(?=\d{3}(\D|$))/g, ""));
  return text.trim() === "" || Number.isNaN(number) ? text : number;
}
