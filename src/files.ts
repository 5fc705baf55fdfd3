import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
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
