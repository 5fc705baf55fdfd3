// A command that knows its examples and what to type instead of a mistaken line, and the flags that commands share.
import { Command, type CommanderError, type Help } from "commander";
import { DeputantError } from "../errors.ts";
import { OrderedHelp } from "./help.ts";

export class CliCommand extends Command {
  declare readonly commands: readonly CliCommand[];
  #examples = "";
  #takesRun = true;

  override createCommand(name?: string): CliCommand {
    return new CliCommand(name);
  }

  override createHelp(): Help {
    return new OrderedHelp(this.#takesRun ? ["--json", "--run"] : ["--json"]);
  }

  /** Ends the help with these examples, each given as the words after the command's name. */
  examples(...examples: string[]): this {
    const lines = examples.map((words) => `  deputant ${this.name()} ${words}`.trimEnd());
    this.#examples = [lines.length === 1 ? "Example:" : "Examples:", ...lines].join("\n");
    return this.addHelpText("after", `\n${this.#examples}`);
  }

  /** Like `action`. The handler gets the command's flags together with the program's, then the arguments. */
  handle<Given, Words extends unknown[]>(handler: (flags: Given, ...words: Words) => Promise<void>): this {
    return this.action(() => handler(this.optsWithGlobals() as Given, ...(this.processedArgs as Words)));
  }

  /** `--run` is every command's to parse. Left unread, it would start new work where the person meant to go on. */
  takesNoRun(): this {
    this.#takesRun = false;
    return this.hook("preAction", () => {
      const { run } = this.optsWithGlobals<{ run?: string }>();
      if (run === undefined) return;
      throw new DeputantError(
        "bad-usage",
        `--run does not apply to ${this.name()}.\nLeave it out. To go on with that run: deputant resume --run ${run}`,
      );
    });
  }

  /** The message for a command line that this program could not parse. */
  explain({ code, message }: CommanderError): string {
    if (code === "commander.help") return "Name a command.\nSee: deputant --help";
    const [name = ""] = this.args;
    const command = this.commands.find((known) => known.name() === name);
    const cause = message.replace(/^error: (.)/, (_, first: string) => first.toUpperCase());
    if (command) return [cause, ...command.#adviceFor(code), `See: deputant ${name} --help`].join("\n");
    if (/\.(md|json|ya?ml)$/i.test(name)) return `${name} is no command.\nTo run a plan: deputant run ${name}`;
    return `${cause}\nSee: deputant --help`;
  }

  #adviceFor(code: string): string[] {
    const choices = this.registeredArguments[0]?.argChoices;
    if (code === "commander.missingArgument") return [choices ? `Choices: ${choices.join(", ")}.` : this.#examples];
    if (code !== "commander.excessArguments") return [];
    const id = this.args.find((word) => /^[a-z]+-[a-z\d]{11}$/.test(word));
    if (id && this.#takesRun) return [`To pick a run, write: --run ${id}`];
    return this.registeredArguments.length > 0 ? ["Put text that has spaces in quotes."] : [];
  }
}

export function withAgentFlags(command: CliCommand): CliCommand {
  return command
    .option(
      "--agent <spec>",
      "the agent for every role: claude, codex, gemini, opencode or antigravity, each with an optional :MODEL; or api:PROVIDER/MODEL, acp:COMMAND or command:COMMAND (default: the first installed)",
    )
    .option("--builder <spec>", "the agent that builds")
    .option("--reviewer <spec>", "the agent that reviews")
    .option("--fallback <spec>", "the agent that takes over while a provider is paused")
    .option("--escalate <spec>", "a stronger agent, to take over a task that keeps failing its gates")
    .option("--effort <level>", "how hard models reason: low, medium, high, xhigh or max")
    .option("--jobs <n>", "agents at work at once (default: 4)", toNumber)
    .option("--serial", "do one thing at a time, tests included")
    .option("--turn-timeout <time>", "time per agent call, such as 90s (default: 1h)")
    .option("--max-rounds <n>", "fix rounds per task (default: 5)", toNumber)
    .option("--max-tokens <n>", "tokens per task (default: 60000000)", toNumber)
    .option("--max-cost <usd>", "cost per run (default: no limit)", toNumber)
    .option("--max-time <time>", "running time per run, such as 2h (default: 8h)")
    .option("--temporal <address>", "send jobs to the workers of this Temporal server")
    .option("--git-remote <remote>", "the remote through which code travels to them")
    .option("--worker-timeout <time>", "how long a worker may be silent (default: 1m)")
    .option("--test <command>", 'the test command, or "" for none (default: detected)')
    .option("--setup <command>", 'the set-up command, or "" for none (default: detected)')
    .option("--known-failures", "let tests that already fail go on failing")
    .option("--partial-undo", "let a delegate work in a folder that is too large for undo to copy")
    .option("--lang <en|ja>", "the language of reports (default: from the locale)")
    .option("--no-sandbox", "run agents and tests with all your access")
    .option("--detach", "run in the background");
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
    .option("--lookahead", "start a task while those before it are still in review")
    .option("--batch", "let neighbouring tiny tasks share a builder and their reviews")
    .option("--checkpoint <n>", "wait for you after every n tasks", toNumber)
    .option("--allow-red", "start although tests fail, and have the first task fix them")
    .option("--allow-outside", "give agents the documents outside the repository that the plan names");
}

/** Text that is no number stays text, for the schema to refuse by name. */
export function toNumber(text: string): number | string {
  const number = Number(text.replace(/^\$|_|,(?=\d{3}(\D|$))/g, ""));
  return text.trim() === "" || Number.isNaN(number) ? text : number;
}
