import { execa } from "execa";
import { digestOf, findExecutable, realPath } from "../../files.ts";
import { MANIFEST } from "../../kinds/table.ts";
import type { CommandRun } from "../../vocabulary.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type CommandOptions, runCommand } from "./command.ts";
import { listProject } from "./project.ts";

/** A command of the person's that is a package manager's install and nothing else. */
const INSTALL = /^(npm|pnpm|yarn|bun) (ci|install)( --?[\w=-]+)*$/;
/** What installers read as data. Any other file may be a program, as setup.py and a Gemfile are. */
const DATA_FILE =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-[a-z]+\.yaml|[^/]+\.lockb?|\.(npm|yarn|nvm)rc(\.yml)?|\.gitignore|go\.(mod|sum|work)|Cargo\.toml|[^/]*(requirements|constraints)[^/]*\.txt|requirements\/[^/]+\.txt|(README|LICEN[CS]E|AUTHORS|NOTICE)[^/]*)$/;
const PNPM_RUNS_SCRIPTS = { npm_config_side_effects_cache: "false", pnpm_config_side_effects_cache: "false" };
const OWN_SCRIPT = '"[^"]*(install|prepare|prepublish|dependencies)"[[:space:]]*:[[:space:]]*"';
const DEPENDENCY_SCRIPT = '"(pre|post)?install"[[:space:]]*:';

/** Runs set-up in a workspace that holds the commit. Undefined when there is none, or what it last made there is still right. */
export async function prepareWorkspace(
  options: CommandOptions & { setup?: string },
  workspace: Workspace,
  { commit, setup, isExperiment }: { commit: string; setup?: string; isExperiment?: boolean },
  signal?: AbortSignal,
): Promise<CommandRun | undefined> {
  if (!setup) return workspace.setUp<CommandRun>(undefined, signal);

  const manifests = [...(await listProject(options.store, commit))].filter(([path]) => MANIFEST.test(path)).sort();
  // pnpm would otherwise restore what a dependency's script last did, in place of running it.
  const usesPnpm = [setup, ...manifests.flat()].some((text) => text.includes("pnpm"));
  const env = { ...workspace.access.env, ...(usesPnpm && PNPM_RUNS_SCRIPTS) };
  const place = { ...workspace, access: { ...workspace.access, env } };
  const isInstall = options.setup === undefined || INSTALL.test(setup);
  const programs = ["node", "python3"].map((name) => realPath(findExecutable(name, process.env) ?? name));
  return workspace.setUp(
    {
      key: digestOf(JSON.stringify([setup, process.version, programs, options.sandbox.confined, manifests])),
      commit,
      isInstall,
      isExperiment,
      run: () => runCommand(options, place, { kind: "setup", command: setup }, signal),
      onlyDownloaded: async (read, made) =>
        isInstall &&
        read.every((path) => DATA_FILE.test(path)) &&
        (await lacksScripts(workspace, read, OWN_SCRIPT)) &&
        (await lacksScripts(workspace, made, DEPENDENCY_SCRIPT)),
    },
    signal,
  );
}

/** Whether it is certain that no package.json among these files and folders matches. */
async function lacksScripts({ path: cwd }: Workspace, paths: string[], pattern: string): Promise<boolean> {
  const searched = paths.filter((path) => /(\/|package\.json)$/.test(path));
  if (searched.length === 0) return true;
  const args = ["-rqiE", "--devices=skip", "--include=package.json", pattern, "--", ...searched];
  return (await execa("grep", args, { cwd, reject: false })).exitCode === 1;
}
