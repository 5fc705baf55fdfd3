import { Command, CommanderError } from "commander";
import { DeputantError, messageOf } from "../errors.ts";
import { addControlCommands } from "./commands/control.ts";
import { addDelegateCommand } from "./commands/delegate.ts";
import { addInstallCommand } from "./commands/install.ts";
import { addLookCommands } from "./commands/look.ts";
import { addMcpCommand } from "./commands/mcp.ts";
import { addPlanCommands } from "./commands/plan.ts";
import { addRecipeCommands } from "./commands/recipes.ts";
import { addReportCommand } from "./commands/report.ts";
import { addServiceCommands } from "./commands/services.ts";
import { addUiCommand } from "./commands/ui.ts";
import { addExamples } from "./examples.ts";
import { refuseStrayRun, usageMessage } from "./mistakes.ts";
import { print, say } from "./output.ts";

export async function runCli(version: string): Promise<void> {
  // A reader that goes away, as `head` does, must not end a run.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

  const program = new Command("deputant")
    .description("Hands coding work to sub-agents and accepts only what it has verified.")
    .version(version)
    .option("--json", "print one JSON document on stdout")
    .option("--run <id>", "the run to act on (default: this repository's latest plan or brief)")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => undefined })
    .hook("preAction", refuseStrayRun)
    .exitOverride();
  for (const add of [
    addPlanCommands,
    addRecipeCommands,
    addDelegateCommand,
    addLookCommands,
    addReportCommand,
    addControlCommands,
    addUiCommand,
    addServiceCommands,
    addInstallCommand,
    addMcpCommand,
  ]) {
    add(program);
  }
  addExamples(program);

  try {
    await program.parseAsync();
  } catch (error) {
    process.exitCode = report(error, program);
  }
}

function report(error: unknown, program: Command): number {
  if (error instanceof CommanderError && error.exitCode === 0) return 0;
  const usage = error instanceof CommanderError;
  const code = usage ? "bad-usage" : error instanceof DeputantError ? error.code : "unexpected";
  const message = usage ? usageMessage(error, program) : messageOf(error);
  if (process.argv.includes("--json")) print({ json: true }, { error: { code, message } }, () => "");
  else say(message);
  // Anything else that is not the system's own complaint is a bug, and its report needs the trace.
  if (code === "unexpected" && error instanceof Error && !("code" in error)) say(error.stack ?? "");
  return ["unexpected", "merge-failed", "disk-full"].includes(code) ? 1 : 2;
}
