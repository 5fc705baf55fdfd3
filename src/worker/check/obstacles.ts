import { existsSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../../files.ts";
import type { CommandRun } from "../../vocabulary.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { CommandOptions } from "./command.ts";

const ENV_FILE = /^\.env(\.[\w.-]+)?$/;
const NO_DOCKER = /docker\.sock|Docker daemon|valid Docker environment|working container runtime|DockerException/i;

/** Adds to a failed baseline what the person's checkout has and the workspace lacks, where that may be the cause. */
export function withObstacles({ store, sandbox }: CommandOptions, workspace: Workspace, run: CommandRun): CommandRun {
  const missing = namesIn(store.repository.root).filter(
    (name) => ENV_FILE.test(name) && !existsSync(join(workspace.path, name)),
  );
  const sentences = missing.map(
    (name) =>
      `Your checkout has ${name}, which is not committed, so the tests ran without it. ` +
      "If they need it, add it to sandbox.files in your user config file.",
  );
  if (sandbox.confined && NO_DOCKER.test(run.output)) {
    sentences.push(
      "The sandbox does not reach Docker. Name tests that need none with --test, or run with --no-sandbox.",
    );
  }
  return { ...run, output: [run.output, ...sentences].join("\n") };
}
