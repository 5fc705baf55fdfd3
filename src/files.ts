import { createHash, randomUUID } from "node:crypto";
import {
  accessSync,
  constants,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { delimiter, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { orUndefined } from "./errors.ts";

const MISSING = ["ENOENT", "ENOTDIR"];

/** The absolute path of a file in deputant's own package. Use this, as the build moves other modules out of their folders. */
export function packagePath(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}

/** The absolute path of a file that ships in the package's `assets/` folder. */
export function assetPath(name: string): string {
  return packagePath(`assets/${name}`);
}

/** Empty where there is no such folder. */
export function namesIn(folder: string): string[] {
  return orUndefined(() => readdirSync(folder), ...MISSING) ?? [];
}

/** Without a byte-order mark. `undefined` where there is no such file. */
export function textIn(file: string): string | undefined {
  return orUndefined(() => new TextDecoder().decode(readFileSync(file)), ...MISSING);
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

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** Undefined when nothing is there, or it is out of the user's own reach. */
export function realPath(path: string): string | undefined {
  return orUndefined(() => realpathSync.native(path));
}

/** Calls `use` with a new folder, whose path starts with `prefix`, that lasts as long as the call. */
export async function withScratchFolder<T>(prefix: string, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(prefix);
  return use(folder).finally(() => rm(folder, { recursive: true, force: true }));
}
