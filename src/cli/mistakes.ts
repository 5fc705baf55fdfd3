// Mistakes in a command line, and what to type instead.
import type { Command, CommanderError } from "commander";
import { DeputantError } from "../errors.ts";
import { examplesOf } from "./examples.ts";

const WITHOUT_RUN = "demo check plan run implement spawn review list doctor clean install mcp".split(" ");

/** `--run` is every command's to parse. Left unread, it would start new work where the person meant to go on. */
export function refuseStrayRun(program: Command, command: Command): void {
  const { run } = program.opts<{ run?: string }>();
  if (run === undefined || !WITHOUT_RUN.includes(command.name())) return;
  throw new DeputantError(
    "bad-usage",
    `--run does not apply to ${command.name()}.\nLeave it out. To go on with that run: deputant resume --run ${run}`,
  );
}

export function usageMessage({ code, message }: CommanderError, program: Command): string {
  if (code === "commander.help") return "Name a command.\nSee: deputant --help";
  const [name = ""] = program.args;
  const command = program.commands.find((known) => known.name() === name);
  const cause = message.replace(/^error: (.)/, (_, first: string) => first.toUpperCase());
  if (command) return [cause, ...adviceFor(code, command), `See: deputant ${name} --help`].join("\n");
  if (/\.(md|json|ya?ml)$/i.test(name)) return `${name} is no command.\nTo run a plan: deputant run ${name}`;
  return `${cause}\nSee: deputant --help`;
}

function adviceFor(code: string, command: Command): string[] {
  const choices = command.registeredArguments[0]?.argChoices;
  if (code === "commander.missingArgument") return [choices ? `Choices: ${choices.join(", ")}.` : examplesOf(command)];
  if (code !== "commander.excessArguments") return [];
  const id = command.args.find((word) => /^[a-z]+-[a-z\d]{11}$/.test(word));
  if (id && !WITHOUT_RUN.includes(command.name())) return [`To pick a run, write: --run ${id}`];
  return command.registeredArguments.length > 0 ? ["Put text that has spaces in quotes."] : [];
}
