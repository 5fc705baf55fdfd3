// Handing a run to a process of its own, which outlives this one.
import { spawn } from "node:child_process";
import { open, readFile } from "node:fs/promises";
import { join } from "node:path";
import { DeputantError } from "../../errors.ts";
import { packagePath } from "../../files.ts";
import { Journal } from "../../store/journal.ts";
import type { RunLayout } from "../../store/layout.ts";
import type { RunOptions } from "../options.ts";

/** Call before anything is stored. */
export function checkDetach({ detach, customAgents }: RunOptions): void {
  if (detach && customAgents) {
    throw new DeputantError("bad-setting", "A run with custom agents cannot be detached: they live in this process.");
  }
}

/** Resumes the run in a process of its own, and returns once that has taken it over. */
export async function detach(layout: RunLayout, { cwd }: RunOptions): Promise<void> {
  const journal = new Journal(layout.journal);
  const path = join(layout.root, "engine.log");
  const log = await open(path, "w");
  const args = [packagePath("dist/cli/main.js"), "resume", "--run", layout.id];
  const child = spawn(process.execPath, args, { cwd, detached: true, stdio: ["ignore", log.fd, log.fd] });
  let ended = false;
  for (const event of ["exit", "error"]) child.once(event, () => (ended = true));
  try {
    for (;;) {
      const gone = ended;
      journal.catchUp();
      if (journal.state.pid === child.pid) return;
      if (gone) {
        throw new DeputantError(
          "detach-failed",
          `The run could not go on in the background:\n${await readFile(path, "utf8")}`,
        );
      }
      await journal.changed(20);
    }
  } finally {
    child.unref();
    journal.close();
    await log.close();
  }
}
