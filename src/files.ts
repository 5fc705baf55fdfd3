import { createHash, randomUUID } from "node:crypto";
import { accessSync, constants, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { hasCode } from "./errors.ts";

/** The absolute path of a file that ships in the package's `assets/` folder. */
export function assetPath(name: string): string {
  return fileURLToPath(new URL(`../assets/${name}`, import.meta.url));
}

/** Empty where there is no such folder. */
export function namesIn(folder: string): string[] {
  return unlessMissing(() => readdirSync(folder)) ?? [];
}

/** Without a byte-order mark. `undefined` where there is no such file. */
export function textIn(file: string): string | undefined {
  return unlessMissing(() => new TextDecoder().decode(readFileSync(file)));
}

/**
 * Readers see the old text or the new, never a part, and only the owner may read it. A link is replaced:
 * write-file-atomic would follow one that an agent left in its home to any file of the user's.
 */
export function writeWhole(file: string, text: string, { flush = false } = {}): void {
  const draft = `${file}.${randomUUID()}`;
  try {
    writeFileSync(draft, text, { flag: "wx", mode: 0o600, flush });
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}

export function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

export function findExecutable(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return pathFolders(env)
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

/** Relative entries are skipped: they would find a program in a repository, or in a folder that an agent wrote to. */
export function pathFolders(env: NodeJS.ProcessEnv): string[] {
  return (env.PATH ?? "").split(delimiter).filter(isAbsolute);
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
