#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { CommanderError } from "commander";
import { DeputantError, messageOf } from "../errors.ts";
import { CliCommand } from "./command.ts";
import { addControlCommands } from "./commands/control.ts";
import { addLookCommands } from "./commands/look.ts";
import { addPlanCommands } from "./commands/plan.ts";
import { addRecipeCommands } from "./commands/recipes.ts";
import { addServiceCommands } from "./commands/services.ts";
import { print, say } from "./output.ts";

const OVERVIEW = `
Examples:
  deputant demo                   See a whole run, with a scripted agent
  deputant check plan.md          See a plan's tasks and order
  deputant run plan.md            Build it, and get a verified branch
  deputant finish merge           Merge that branch

Exit codes: 0 done, 1 failed, 2 bad usage or set-up, 3 waiting for you, 130 interrupted.`;

// A reader that goes away, as `head` does, must not end a run.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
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

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = report(error);
}

function report(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return 0;
  const usage = error instanceof CommanderError;
  const code = usage ? "bad-usage" : error instanceof DeputantError ? error.code : "unexpected";
  const message = usage ? program.explain(error) : messageOf(error);
  if (process.argv.includes("--json")) print({ json: true }, { error: { code, message } }, () => "");
  else say(message);
  // Anything else that is not the system's own complaint is a bug, and its report needs the trace.
  if (code === "unexpected" && error instanceof Error && !("code" in error)) say(error.stack ?? "");
  return ["unexpected", "merge-failed", "disk-full"].includes(code) ? 1 : 2;
}
