import { readFileSync } from "node:fs";
import { packagePath } from "../files.ts";
import { CliCommand } from "./command.ts";
import { addControlCommands } from "./commands/control.ts";
import { addLookCommands } from "./commands/look.ts";
import { addPlanCommands } from "./commands/plan.ts";
import { addRecipeCommands } from "./commands/recipes.ts";
import { addServiceCommands } from "./commands/services.ts";

const OVERVIEW = `
Examples:
  deputant demo                   See a whole run, with a scripted agent
  deputant verify                 See whether your branch's tests prove its change
  deputant check plan.md          See a plan's tasks and order
  deputant run plan.md            Build it, and get a verified branch
  deputant finish merge           Merge that branch

Exit codes: 0 done, 1 failed, 2 bad usage or set-up, 3 waiting for you, 130 interrupted.`;

export function createProgram(): CliCommand {
  const { version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  const program = new CliCommand("deputant")
    .description("Hands coding work to sub-agents and accepts only what it has verified.")
    .version(version)
    .option("--json", "print one JSON document on stdout")
    .option("--run <id>", "the run to act on (default: this repository's latest plan or brief)")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => undefined })
    .addHelpText("after", OVERVIEW)
    .exitOverride();

  // In the order of the help.
  addPlanCommands(program);
  addRecipeCommands(program);
  addLookCommands(program);
  addControlCommands(program);
  addServiceCommands(program);
  return program;
}
