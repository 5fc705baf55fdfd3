// A workspace has two git folders: the agent's `.git`, and one outside its reach through which the engine reads and
// writes the same files. Both are written here directly, which takes a fraction of the time of `git clone`.
import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { textIn } from "../../files.ts";
import { configText } from "../../store/git/store.ts";
import { visibleRefsOf } from "../../store/git/visible-refs.ts";
import { hiddenPatterns } from "./excludes.ts";
import { removeTree } from "./files.ts";
import { runScript } from "./script.ts";
import type { GitSettings } from "./settings.ts";
import type { Site } from "./site.ts";
import type { Submodule } from "./submodules.ts";

interface Contents {
  commit: string;
  settings: GitSettings;
  submodules: Submodule[];
}

const ALTERNATES = "objects/info/alternates";

/**
 * Where another run used the workspace last, removes all but the tracked files, which the checkout then resets.
 * Build output, caches and even dependencies may hold that run's work.
 */
export async function removeOtherRunsFiles(site: Site, signal?: AbortSignal): Promise<void> {
  const borrowed = textIn(join(site.gitDir, ALTERNATES));
  if (borrowed === undefined || borrowed === alternatesOf(site)) return;
  for (const path of [site.checkoutFile, site.setUpFile, site.home]) await removeTree(path);
  // An agent may have put a link in the folder's place, or locked it against git.
  if (lstatSync(site.path, { throwIfNoEntry: false })?.isDirectory()) {
    await runScript(site, "untracked", { args: ["."], signal }).catch(() => removeTree(site.path));
  }
  for (const name of ["clone", "refs", "shallow"]) await removeTree(join(site.gitDir, name));
}

function alternatesOf({ store }: Site): string {
  return `${join(store.path, "objects")}\n`;
}

/** Writes the engine's git folder, and in its `clone/` the model for the agent's. */
export function writeGitFolders(site: Site, { commit, settings, submodules }: Contents): void {
  const shallow = textIn(join(site.store.path, "shallow"));
  const { refs, main, origin } = visibleRefsOf(site.store);
  const isTaken = Object.keys(refs).some((name) => /^refs\/heads\/work(\/|$)/i.test(name));
  const branch = `refs/heads/${isTaken ? "deputant-work" : "work"}`;
  const common = {
    HEAD: `ref: ${branch}\n`,
    [branch]: `${commit}\n`,
    "packed-refs": Object.entries(refs)
      .map(([name, id]) => `${id} ${name}\n`)
      .join(""),
    ...(main?.startsWith("refs/remotes/origin/") && { "refs/remotes/origin/HEAD": `ref: ${main}\n` }),
    config: configText([...formatOf(commit), ...DEFAULTS, ...remoteAt(origin), ...settings.config]),
    "info/attributes": settings.attributes,
    [ALTERNATES]: alternatesOf(site),
    ...(shallow !== undefined && { shallow }),
  };

  // Git never looks into a submodule's folder, so only an empty index clears one that has gone or moved.
  const list = submodules.map(({ tree, path }) => `${tree} ${path}\n`).join("");
  const listFile = join(site.gitDir, "submodules");
  if (textIn(listFile) !== list) {
    rmSync(join(site.scriptHome, "index"), { force: true });
  }

  writeAll(site.gitDir, { ...common, submodules: list, "info/exclude": settings.excludes });
  writeAll(join(site.gitDir, "clone"), { ...common, "info/exclude": agentExcludes(settings, []) });
}

/** Keeps the agent's `git status` and `git add -A` in step with what a snapshot leaves out. */
export function agentExcludes(settings: GitSettings, hiddenPaths: string[]): string {
  return `${[settings.excludes, ...hiddenPatterns(hiddenPaths)].join("\n")}\n`;
}

const DEFAULTS: [string, string][] = [
  ["core.bare", "false"],
  ["core.logAllRefUpdates", "true"],
  ["core.quotePath", "false"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
  ["user.name", "deputant"],
  ["user.email", "deputant@localhost"],
];

/** Git can name this remote, but neither fetch from it nor push to it, since there is no such transport. */
function remoteAt(address?: string): [string, string][] {
  if (!address) return [];
  return [
    ["remote.origin.url", address],
    ["remote.origin.vcs", "disabled-in-workspaces"],
  ];
}

function formatOf(commit: string): [string, string][] {
  if (commit.length !== 64) return [];
  return [
    ["core.repositoryFormatVersion", "1"],
    ["extensions.objectFormat", "sha256"],
  ];
}

function writeAll(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    const path = join(folder, name);
    if (textIn(path) === text) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}
