// The user's own git, editor and agents are not confined, and run the programs that a folder's settings name. An agent
// that works in the user's folder must therefore not write those settings.

import { lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, rmdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { orUndefined } from "../../errors.ts";
import { tryGit } from "../../store/git/git.ts";

/** Whole folders, since a folder around a read-only file could be renamed. */
const FOLDERS = [
  [".git", ".githooks", ".husky", ".vscode", ".idea", ".cursor", ".deputant"],
  [".agents", ".claude", ".codex", ".gemini", ".opencode"],
].flat();
const FILES = [
  ".pre-commit-config.yaml",
  "lefthook.yml",
  ".mcp.json",
  "deputant.json",
  "opencode.json",
  "opencode.jsonc",
];

export const TRUSTED_SETTINGS = [...FOLDERS, ...FILES];

/** What `git init`, `git add` and `git commit` write. */
const PLAIN_ENTRY =
  /^(HEAD|ORIG_HEAD|COMMIT_EDITMSG|config|description|index|packed-refs|branches|hooks|info|logs|objects|refs)$/;
const PLAIN_SETTING =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)|user\.(name|email))$/;

/** The settings that a folder lacked when a turn began. */
export interface AbsentSettings {
  absent?: string[];
  /** Those of them that were made as empty folders, each with its identity. */
  reserved?: Record<string, string>;
}

/**
 * A sandbox can make read-only only what exists. So the missing folders are made, empty, and then whatever appears in
 * them is the person's. `granted` paths may be written.
 */
export function reserveSettings(folder: string, granted: string[], isInCheckout: boolean): AbsentSettings {
  const pathsOf = (names: string[]): string[] =>
    names.map((name) => join(folder, name)).filter((path) => !granted.includes(path) && !identityOf(path));
  const absent = pathsOf(TRUSTED_SETTINGS);
  // Tools that scaffold a project refuse a folder that is not empty.
  if (readdirSync(folder).every((name) => name === ".git")) return { absent };

  const reserved: Record<string, string> = {};
  // Many tools take the nearest `.git` for the top of the project.
  for (const path of pathsOf(FOLDERS.filter((name) => name !== ".git" || !isInCheckout))) {
    const reserve = (): void => {
      mkdirSync(path);
      reserved[path] = identityOf(path) ?? "";
    };
    orUndefined(reserve, "EEXIST", "EACCES", "EPERM", "EROFS");
  }
  return { absent, reserved };
}

/**
 * Removes the reserved folders that are still empty. The system does not record who made any other setting that has
 * appeared. Unless it is known to be the person's, or runs nothing, it is renamed, so that no tool runs it and nothing
 * is lost. Returns the new names.
 */
export async function releaseSettings({ absent = [], reserved = {} }: AbsentSettings): Promise<string[]> {
  const renamed: string[] = [];
  let ownsIndex = true;
  // `.git` comes first, so git is never run on one that an agent may have configured.
  for (const path of absent) {
    const identity = identityOf(path);
    if (!identity) continue;
    // The sandbox protects a folder, not its name. If the folder was removed and made again, the agent could write to
    // it.
    if (identity === reserved[path]) orUndefined(() => rmdirSync(path), "ENOTEMPTY", "EEXIST", "ENOENT");
    else if (basename(path) === ".git" && (await runsNothing(path))) ownsIndex = false;
    else if (!ownsIndex || !(await isStaged(path))) renamed.push(setAside(path));
  }
  return renamed;
}

function setAside(path: string): string {
  let aside = `${path}.proposed`;
  for (let number = 2; identityOf(aside); number++) aside = `${path}.proposed-${number}`;
  renameSync(path, aside);
  return aside;
}

/** Only the person can write to their index, so a file that is the same there came from a pull, a switch or their hand. */
async function isStaged(path: string): Promise<boolean> {
  // An agent could have given the folder itself the shape of a bare repository.
  const config = { "safe.bareRepository": "explicit", "core.fsmonitor": "false" };
  const { code, bytes } = await tryGit(dirname(path), ["cat-file", "blob", `:./${basename(path)}`], { config });
  const stats = lstatSync(path);
  return code === 0 && stats.isFile() && stats.size === bytes.length && bytes.equals(readFileSync(path));
}

/** A git folder with no hook, no setting that could name a program, and no submodule, which has settings of its own. */
async function runsNothing(gitFolder: string): Promise<boolean> {
  const holdsOnly = (folder: string, names: RegExp): boolean =>
    orUndefined(() => readdirSync(folder, { withFileTypes: true }), "ENOENT", "ENOTDIR", "EACCES")?.every(
      (entry) => names.test(entry.name) && (entry.isFile() || entry.isDirectory()),
    ) ?? false;
  if (!lstatSync(gitFolder).isDirectory() || !holdsOnly(gitFolder, PLAIN_ENTRY)) return false;
  if (!holdsOnly(join(gitFolder, "hooks"), /\.sample$/)) return false;
  const settings = await tryGit("/", ["config", "--file", join(gitFolder, "config"), "--name-only", "--list"]);
  if (settings.code !== 0 || !settings.stdout.split("\n").every((name) => PLAIN_SETTING.test(name))) return false;
  const index = await tryGit(gitFolder, ["--git-dir=.", "ls-files", "--stage"], {
    config: { "core.fsmonitor": "false" },
  });
  return index.code === 0 && !/^160000 /m.test(index.stdout);
}

/** With the time of birth, since a new folder often gets the inode of one just removed. `undefined` where nothing is. */
function identityOf(path: string): string | undefined {
  const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.birthtimeNs}`;
}
