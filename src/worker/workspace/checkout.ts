// A workspace has two git folders: the agent's `.git`, and one outside its reach through which the engine reads and
// writes the same files. Both are written here directly, which takes a fraction of the time of `git clone`.
import { chmodSync, lstatSync, mkdirSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { DeputantError } from "../../errors.ts";
import { textIn } from "../../files.ts";
import { instructsAgents } from "../../store/git/facts.ts";
import { visibleRefsOf } from "../../store/git/history.ts";
import { configText } from "../../store/git/store.ts";
import { lastCheckout, lastSetUp, type WorkspaceContext, writeRecord } from "./context.ts";
import { isPresent, leavesOf, removeTree, replaceFile } from "./files.ts";
import { provideLfsObjects } from "./lfs.ts";
import { runScript } from "./script.ts";
import { keepingInstall } from "./set-up.ts";
import { agentExcludes, exactPatterns, type GitSettings } from "./settings.ts";
import { findSubmodules, type Submodule } from "./submodules.ts";

export interface Target {
  base: string;
  commit?: string;
}

interface Contents {
  commit: string;
  settings: GitSettings;
  submodules: Submodule[];
}

const ALTERNATES = "objects/info/alternates";

export async function checkout(
  context: WorkspaceContext,
  { base, commit = base }: Target,
  signal?: AbortSignal,
): Promise<void> {
  signal?.throwIfAborted();
  // This fails once the claim is gone, so a former owner cannot wipe the next one's work.
  truncateSync(context.tokenFile);
  await removeOtherRunsFiles(context, commit, signal);
  const last = lastCheckout(context);
  const unchanged = last?.sealed ? last.commit : undefined;
  const carried = unchanged === commit ? [] : await writeFiles(context, { commit, unchanged }, signal);
  writeRecord(context.checkoutFile, { commit, carried, sealed: context.kind === "read" && context.sandbox.confined });
  writeFileSync(context.tokenFile, base, { flag: "r+" });
}

/** Resolves to the untracked files that it copied in from the user's checkout. */
async function writeFiles(
  context: WorkspaceContext,
  { commit, unchanged = "" }: { commit: string; unchanged?: string },
  signal?: AbortSignal,
): Promise<string[]> {
  rmSync(context.checkoutFile, { force: true });
  restoreFolder(context.path);
  const [settings, submodules] = await Promise.all([
    context.settings(),
    findSubmodules(context.store, commit),
    removeTree(join(context.path, ".git")),
  ]);
  writeGitFolders(context, { commit, settings, submodules });
  await provideLfsObjects(context, commit, submodules);

  const { made, before } = lastSetUp(context);
  if (before) writeRecord(context.setUpFile, { made });
  // A change's own set-up could otherwise write its reviewer's instructions.
  const kept = context.kind === "review" ? made.filter((path) => !instructsAgents(path)) : made;
  await runScript(context, "checkout", {
    excludes: exactPatterns(kept),
    env: { COMMIT: commit, UNCHANGED: unchanged },
    signal,
  });

  const carried = await copyCarried(context);
  replaceFile(context.path, ".git/info/exclude", agentExcludes(settings, [...made, ...carried]));
  return carried;
}

/** Without the sandbox, an agent can lock, delete or replace the folder itself. */
function restoreFolder(path: string): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) chmodSync(path, 0o755);
  else {
    rmSync(path, { force: true });
    mkdirSync(path);
  }
}

/**
 * Where another run used the workspace last, removes all but the tracked files, which the checkout then resets.
 * Build output, caches and even dependencies may hold that run's work, so only an install that is known not to stays.
 */
async function removeOtherRunsFiles(context: WorkspaceContext, commit: string, signal?: AbortSignal): Promise<void> {
  const borrowed = textIn(join(context.gitDir, ALTERNATES));
  if (borrowed === undefined || borrowed === alternatesOf(context)) return;
  await removeTree(context.checkoutFile);
  // An agent may have put a link in the folder's place, or locked it against git.
  restoreFolder(context.path);
  await keepingInstall(context, commit, () =>
    runScript(context, "untracked", { args: ["."], signal }).catch(() => removeTree(context.path)),
  );
  for (const name of ["clone", "refs", "shallow"]) await removeTree(join(context.gitDir, name));
}

function alternatesOf({ store }: WorkspaceContext): string {
  return `${join(store.path, "objects")}\n`;
}

/**
 * Writes the engine's git folder. Its `clone/` is the template from which the checkout script makes the agent's `.git`.
 */
function writeGitFolders(context: WorkspaceContext, { commit, settings, submodules }: Contents): void {
  const shallow = textIn(join(context.store.path, "shallow"));
  const { refs, main, origin } = visibleRefsOf(context.store);
  const isTaken = Object.keys(refs).some((name) => /^refs\/heads\/work(\/|$)/i.test(name));
  const branch = `refs/heads/${isTaken ? "deputant-work" : "work"}`;
  const config = [...formatOf(commit), ...DEFAULTS, ...remoteAt(origin), ...settings.config];
  const common = {
    HEAD: `ref: ${branch}\n`,
    [branch]: `${commit}\n`,
    "packed-refs": Object.entries(refs)
      .map(([name, id]) => `${id} ${name}\n`)
      .join(""),
    ...(main?.startsWith("refs/remotes/origin/") && { "refs/remotes/origin/HEAD": `ref: ${main}\n` }),
    config: configText(config),
    "info/attributes": settings.attributes,
    [ALTERNATES]: alternatesOf(context),
    ...(shallow !== undefined && { shallow }),
  };

  // Git never looks into a submodule's folder, so only an empty index clears one that has gone or moved.
  const list = submodules.map(({ tree, path }) => `${tree} ${path}\n`).join("");
  const listFile = join(context.gitDir, "submodules");
  if (textIn(listFile) !== list) {
    rmSync(join(context.scriptHome, "index"), { force: true });
  }

  writeAll(context.gitDir, { ...common, submodules: list, "info/exclude": settings.excludes });
  writeAll(join(context.gitDir, "clone"), {
    ...common,
    // Watching what set-up reads moves each change time. Git would then read every file, and all would seem to be inputs.
    config: configText([...config, ["core.trustCtime", "false"]]),
    "info/exclude": agentExcludes(settings, []),
  });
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

/** Untracked files of the user's checkout, such as .env, that builds and tests need, as paths from its top folder. */
export function carriedPaths(root: string, carry: string[]): string[] {
  return carry.map((given) => {
    const path = relative(root, resolve(root, given));
    if (path !== "" && !/^\.\.(\/|$)|(^|\/)\.git(\/|$)/i.test(path)) return path;
    throw new DeputantError(
      "bad-carry",
      `${JSON.stringify(given)} cannot be copied into workspaces.\nName a file or folder inside the checkout, such as .env.`,
    );
  });
}

/** Copies the carried files that exist and that the commit has no file for, and resolves to their paths. */
async function copyCarried({ store, path, carry }: WorkspaceContext): Promise<string[]> {
  const { root } = store.repository;
  const copied: string[] = [];
  for (const entry of carry) {
    const isFolder = (await stat(join(root, entry)).catch(() => undefined))?.isDirectory();
    for await (const file of isFolder ? leavesOf(root, entry) : [entry]) {
      const stats = await stat(join(root, file)).catch(() => undefined);
      if (!stats?.isFile() || (await isPresent(join(path, file)))) continue;
      replaceFile(path, file, await readFile(join(root, file)), stats.mode);
      copied.push(file);
    }
  }
  return copied;
}
