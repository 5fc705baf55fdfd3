import { randomBytes } from "node:crypto";
import { existsSync, statfsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { DeputantError, messageOf } from "../errors.ts";

/** Room to store a turn's work and record it. */
const RESERVE_BYTES = 16 * 1024 * 1024;
const CLEANING_BYTES = 1024 * 1024;
const OUT_OF_SPACE = /ENOSPC|EDQUOT|No space left|disk is full|quota exceeded/i;

/** The error to stop a run with, if its disk is full or if that is what `cause` complains of. */
export function fullDisk(folder: string, cause?: unknown): DeputantError | undefined {
  if (!isFull(folder) && !(cause && OUT_OF_SPACE.test(messageOf(cause)))) return undefined;
  return new DeputantError(
    "disk-full",
    `The disk is full, so the run has stopped. Its work is kept in ${folder}.\nFree some space, then: deputant resume`,
  );
}

/** Sets room aside in this file, since even storing a workspace's work to free it needs some. */
export function keepReserve(file: string): void {
  // Random bytes, which a file system cannot compress.
  if (!existsSync(file) && !isFull(dirname(file))) writeFileSync(file, randomBytes(CLEANING_BYTES));
}

export function isFull(folder: string): boolean {
  try {
    const { bavail, bsize, blocks } = statfsSync(folder);
    // Some network and virtual file systems report no size at all.
    return blocks > 0 && bavail * bsize < RESERVE_BYTES;
  } catch {
    return false;
  }
}
