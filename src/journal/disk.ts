import { statfsSync } from "node:fs";
import { DeputantError, messageOf } from "../errors.ts";

/** Room to store a turn's work and record it. */
const RESERVE_BYTES = 16 * 1024 * 1024;
const OUT_OF_SPACE = /ENOSPC|EDQUOT|No space left|disk is full|quota exceeded/i;

/** The error to stop a run with, if its disk is full or if that is what `cause` complains of. */
export function fullDisk(folder: string, cause?: unknown): DeputantError | undefined {
  if (!isFull(folder) && !(cause && OUT_OF_SPACE.test(messageOf(cause)))) return undefined;
  return new DeputantError(
    "disk-full",
    `The disk is full, so the run has stopped. Its work is kept in ${folder}.\nFree some space, then: deputant resume`,
  );
}

function isFull(folder: string): boolean {
  try {
    const { bavail, bsize, blocks } = statfsSync(folder);
    // Some network and virtual file systems report no size at all.
    return blocks > 0 && bavail * bsize < RESERVE_BYTES;
  } catch {
    return false;
  }
}
