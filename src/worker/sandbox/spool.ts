// A spool is the folder to which the keeper writes a command's output and exit code.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { parseAs } from "../../json.ts";
import { SPOOL_FILES } from "./protocol.ts";
import type { Exit } from "./sandbox.ts";

const exitSchema = z.object({
  code: z.number().optional(),
  stdout: z.string(),
  stderr: z.string(),
  denials: z.array(z.string()),
});

/**
 * What a command left in its spool, or undefined if it never started. `code` is present only if it ended by itself.
 * After a crash, call `stopSurvivors` first.
 */
export async function readSpool(folder: string): Promise<Exit | undefined> {
  const read = (name: string) => readFile(join(folder, name), "utf8").catch(() => undefined);
  const exit = parseAs(exitSchema, await read(SPOOL_FILES.exit));
  if (exit) return exit;
  // The command still runs, or a power cut or a full disk lost its exit.
  const [stdout, stderr = ""] = await Promise.all([read(SPOOL_FILES.stdout), read(SPOOL_FILES.stderr)]);
  return stdout === undefined ? undefined : { stdout, stderr, denials: [] };
}
