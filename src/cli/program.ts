import { Command, CommanderError } from "commander";
import { DeputantError, messageOf } from "../errors.ts";
import { addExamples } from "./examples.ts";
import { refuseStrayRun, usageMessage } from "./mistakes.ts";
import { print, say } from "./output.ts";

/** In the order of the help. A command line that starts with one of a file's names loads that file alone. */
const COMMAND_FILES: [names: string, load: () => Promise<{ addCommands(program: Command): void }>][] = [
  ["check", () => import("./commands/check.ts")],
  ["demo plan run resume", () => import("./commands/plan.ts")],
  ["implement spawn review", () => import("./commands/recipes.ts")],
  ["delegate", () => import("./commands/delegate.ts")],
  ["list status logs diff", () => import("./commands/look.ts")],
  ["report", () => import("./commands/report.ts")],
  ["answer tell approve retry skip cancel finish", () => import("./commands/control.ts")],
  ["ui", () => import("./commands/ui.ts")],
  ["doctor clean", () => import("./commands/services.ts")],
  ["install", () => import("./commands/install.ts")],
  ["mcp", () => import("./commands/mcp.ts")],
];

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
  const named = COMMAND_FILES.filter(([names]) => names.split(" ").includes(process.argv[2] ?? ""));
  const files = await Promise.all((named.length > 0 ? named : COMMAND_FILES).map(([, load]) => load()));
  for (const { addCommands } of files) addCommands(program);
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
