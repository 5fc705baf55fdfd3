#!/usr/bin/env node
import { CommanderError } from "commander";
import { DeputantError, messageOf } from "../errors.ts";
import { printJson, say } from "./output.ts";
import { createProgram } from "./program.ts";

// A reader that goes away, as `head` does, must not end a run.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

const program = createProgram();
try {
  await program.parseAsync();
} catch (error) {
  const isAbort = error instanceof Error && error.name === "AbortError";
  process.exitCode = report(isAbort ? new DeputantError("interrupted", "Interrupted.") : error);
}

function report(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return 0;
  const usage = error instanceof CommanderError;
  const code = usage ? "bad-usage" : error instanceof DeputantError ? error.code : "unexpected";
  const message = usage ? program.explain(error) : messageOf(error);
  if (process.argv.includes("--json")) printJson({ error: { code, message } });
  else say(message);
  // An error that has no code, neither ours nor the system's, is a bug. Its report needs the stack trace.
  if (code === "unexpected" && error instanceof Error && !("code" in error)) say(error.stack ?? "");
  if (code === "interrupted") return 130;
  return ["unexpected", "merge-failed", "disk-full"].includes(code) ? 1 : 2;
}
