import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { hasCode } from "./errors.ts";

/** Empty where there is no such folder. */
export function namesIn(folder: string): string[] {
  return unlessMissing(() => readdirSync(folder)) ?? [];
}

/** Without a byte-order mark. `undefined` where there is no such file. */
export function textIn(file: string): string | undefined {
  return unlessMissing(() => new TextDecoder().decode(readFileSync(file)));
}

/** Readers see the old text or the new, never a part. Only the owner may read it, and a link is replaced, not followed. */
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
