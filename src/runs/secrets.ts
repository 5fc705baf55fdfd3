import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import type { RunState } from "../core/state.ts";
import { knownSecrets } from "../sandbox/mask.ts";

/** The secrets in this process's variables, and in the files that the run copies into its workspaces. */
export function secretsOf({ run, settings }: Pick<RunState, "run" | "settings">): string[] {
  const carried = settings.sandbox.files.map((file) => {
    try {
      return parseEnv(readFileSync(join(run.folder, file), "utf8"));
    } catch {
      // A folder, or a file that is not there, holds no variables.
      return {};
    }
  });
  return [process.env, ...carried].flatMap((env) => knownSecrets({ ...env }));
}
