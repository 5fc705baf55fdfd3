import { readFileSync } from "node:fs";
import { packagePath } from "../files.ts";
import { CliCommand } from "./command.ts";
import { addControlCommands } from "./commands/control.ts";
import { addLookCommands } from "./commands/look.ts";
import { addPlanCommands } from "./commands/plan.ts";
import { addRecipeCommands } from "./commands/recipes.ts";
import { addServiceCommands } from "./commands/services.ts";
import { groupHelp } from "./help.ts";

const OVERVIEW = `
Without --run, commands act on this repository's latest plan or brief.
For a command's flags and examples: deputant COMMAND --help

Exit codes: 0 done, 1 failed, 2 bad usage or set-up, 3 waiting for you,
130 interrupted.`;

export function createProgram(): CliCommand {
  const { version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  const program = new CliCommand("deputant")
    .description("Hands coding work to sub-agents and accepts only what it has verified.")
    .version(version)
    .option("--json", "print one JSON document on stdout")
    .option("--run <id>", "the run to act on, by its id from `deputant list`")
    .configureOutput({ outputError: () => undefined })
    .addHelpText("after", OVERVIEW)
    .exitOverride();

  addPlanCommands(program);
  addRecipeCommands(program);
  addLookCommands(program);
  addControlCommands(program);
  addServiceCommands(program);
  groupHelp(program);
  return program;
}
