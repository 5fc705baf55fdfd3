// The user's own git, editor and agents are not confined, and run whatever their settings in a folder name.

import { lstatSync, mkdirSync, readdirSync, renameSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../../errors.ts";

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
 * Removes the reserved folders that are still empty. Any other setting that has appeared may be the agent's, and is
 * renamed, so that no tool runs it and nothing is lost. Returns the new names.
 */
export function releaseSettings({ absent = [], reserved = {} }: AbsentSettings): string[] {
  return absent.flatMap((path) => {
    const identity = identityOf(path);
    if (!identity) return [];
    // The sandbox holds a folder, not its name. One that was removed and made again was open to the agent.
    if (identity === reserved[path]) {
      orUndefined(() => rmdirSync(path), "ENOTEMPTY", "EEXIST", "ENOENT");
      return [];
    }
    let aside = `${path}.proposed`;
    for (let number = 2; identityOf(aside); number++) aside = `${path}.proposed-${number}`;
    renameSync(path, aside);
    return aside;
  });
}

/** With the time of birth, since a new folder often gets the inode of one just removed. `undefined` where nothing is. */
function identityOf(path: string): string | undefined {
  const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.birthtimeNs}`;
}
