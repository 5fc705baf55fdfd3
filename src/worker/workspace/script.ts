import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DeputantError } from "../../errors.ts";
import { assetPath } from "../../files.ts";
import type { Exit } from "../sandbox/sandbox.ts";
import type { WorkspaceContext } from "./context.ts";
import { filtersIn } from "./settings.ts";

type Script = "checkout" | "filters" | "snapshot" | "untracked";

interface ScriptOptions {
  args?: string[];
  /** Passed as `--exclude=PATTERN`. */
  excludes?: string[];
  env?: Record<string, string>;
  /** An exit code besides 0 that is an answer. */
  allow?: number;
  signal?: AbortSignal;
}

/**
 * Runs a script from assets/workspace/ in the sandbox, in the workspace. Its git uses the engine's git folder,
 * and an index and an object folder in its home, so nothing that an agent configured applies.
 */
export async function runScript(context: WorkspaceContext, script: Script, options: ScriptOptions): Promise<Exit> {
  const { args = [], excludes = [], signal } = options;
  const objects = join(context.store.path, "objects");
  const text = ["prelude", script].map((name) => readFileSync(assetPath(`workspace/${name}.sh`), "utf8")).join("\n");
  // Git would otherwise store a file as it is when its filter fails.
  const required = script === "snapshot" ? filtersIn(await context.settings(), ["clean", "process"]) : [];
  const config = [
    ["lfs.storage", join(context.scriptHome, "lfs")],
    ...required.map((name) => [`filter.${name}.required`, "true"]),
  ];
  const launched = await context.sandbox.launch({
    argv: ["sh", "-c", text, script, ...args, ...excludes.map((pattern) => `--exclude=${pattern}`)],
    cwd: context.path,
    readOnly: script === "snapshot",
    home: context.scriptHome,
    access: {
      readable: [objects, context.gitDir, context.lfsContent],
      env: {
        LC_ALL: "C",
        GIT_DIR: context.gitDir,
        GIT_WORK_TREE: ".",
        GIT_INDEX_FILE: join(context.scriptHome, "index"),
        GIT_OBJECT_DIRECTORY: join(context.scriptHome, "objects"),
        GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects),
        GIT_CONFIG_GLOBAL: "/dev/null",
        GIT_CONFIG_NOSYSTEM: "1",
        GIT_ATTR_NOSYSTEM: "1",
        GIT_CONFIG_COUNT: String(config.length),
        ...Object.fromEntries(
          config.flatMap(([key, value], index) => [
            [`GIT_CONFIG_KEY_${index}`, key],
            [`GIT_CONFIG_VALUE_${index}`, value],
          ]),
        ),
        ...options.env,
      },
    },
    signal,
  });
  const exit = await launched.exited;
  signal?.throwIfAborted();
  if (exit.code === 0 || (exit.code !== undefined && exit.code === options.allow)) return exit;
  const details = [exit.stderr.slice(-4000).trim(), ...exit.denials].join("\n");
  throw new DeputantError("workspace-failed", `The ${script} step failed in ${context.path}:\n${details}`);
}
