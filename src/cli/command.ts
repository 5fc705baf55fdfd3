// A command that knows its examples, and what to type instead of a mistaken command line.
import { Command, type CommanderError } from "commander";
import { DeputantError } from "../errors.ts";

export class CliCommand extends Command {
  declare readonly commands: readonly CliCommand[];
  #examples = "";
  #takesRun = true;

  override createCommand(name?: string): CliCommand {
    return new CliCommand(name);
  }

  /** Ends the help with these examples, each given as the words after the command's name. */
  examples(...examples: string[]): this {
    const lines = examples.map((words) => `  deputant ${this.name()} ${words}`.trimEnd());
    this.#examples = [lines.length === 1 ? "Example:" : "Examples:", ...lines].join("\n");
    return this.addHelpText("after", `\n${this.#examples}`);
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
