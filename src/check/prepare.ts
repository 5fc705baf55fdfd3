import { digestOf } from "../digest.ts";
import type { Workspace } from "../git/workspace/workspace.ts";
import type { CommandRun } from "../vocabulary.ts";
import { type CommandOptions, runCommand } from "./command.ts";
import { listProject, MANIFEST } from "./project.ts";

export interface PrepareRequest {
  /** The commit that the workspace holds. */
  commit: string;
  setup?: string;
  rebuild?: string;
}

/** Runs set-up in a workspace. Undefined when there was nothing to do. */
export async function prepareWorkspace(
  options: CommandOptions & { setup?: string },
  workspace: Workspace,
  { commit, setup, rebuild }: PrepareRequest,
  signal?: AbortSignal,
): Promise<CommandRun | undefined> {
  if (!setup) return workspace.setUp<CommandRun>(undefined, signal);

  const manifests = [...(await listProject(options.store, commit))].filter(([path]) => MANIFEST.test(path)).sort();
  const key = digestOf(JSON.stringify([setup, process.version, manifests]));
  const run = (command: string) => () => runCommand(options, workspace, { kind: "setup", command }, signal);
  // A builder can rebuild for itself. A check must never test what was built from another tree.
  const again = workspace.kind === "check" && options.setup ? "all" : rebuild ? run(rebuild) : undefined;
  return workspace.setUp({ key, run: run(setup), rebuild: again }, signal);
}
