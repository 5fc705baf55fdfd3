// The user's own git, editor and agents are not confined, and run whatever their settings in a folder name.
import { lstatSync, renameSync } from "node:fs";
import { join } from "node:path";

/** Whole folders, since a folder around a read-only file could be renamed. */
export const TRUSTED_SETTINGS = [
  [".git", ".githooks", ".husky", ".pre-commit-config.yaml", "lefthook.yml"],
  [".vscode", ".idea", ".cursor", ".mcp.json", "deputant.json", ".deputant"],
  [".agents", ".claude", ".codex", ".gemini", ".opencode", "opencode.json", "opencode.jsonc"],
].flat();

/** The settings that a sandbox cannot make read-only, because they do not exist. `granted` ones may be written. */
export function absentSettings(folder: string, granted: string[]): string[] {
  return TRUSTED_SETTINGS.map((name) => join(folder, name)).filter((path) => !granted.includes(path) && !exists(path));
}

/** Renames each of these that now exists, so that no tool runs it and nothing is lost. Returns the new names. */
export function setAside(paths: string[]): string[] {
  return paths.filter(exists).map((path) => {
    let aside = `${path}.proposed`;
    for (let number = 2; exists(aside); number++) aside = `${path}.proposed-${number}`;
    renameSync(path, aside);
    return aside;
  });
}

function exists(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}
