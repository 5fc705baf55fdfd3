// Who holds which workspace. Each workspace's folder has exactly one token, a file named for its holder, and every
// change of hands renames it. Of two processes that race, one wins, and no kill can leave a change half made.
import { mkdirSync, mkdtempSync, renameSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../errors.ts";
import { namesIn } from "../../files.ts";

export type WorkspaceKind = "build" | "check" | "read";

export interface Slot {
  folder: string;
  kind: WorkspaceKind;
  number: number;
  token: string;
}

export const FREE = "free";
/** Held while this process warms or removes a workspace. It counts as free once the process is gone. */
export const BUSY = `busy=${process.pid}`;

export function tokenFor(owner: string): string {
  return `owner=${owner.replace(/[%/]/g, encodeURIComponent)}`;
}

export function holderOf({ token }: Slot): string | undefined {
  return token.startsWith("owner=") ? decodeURIComponent(token.slice("owner=".length)) : undefined;
}

export function isFree({ token }: Slot): boolean {
  return token === FREE || (token.startsWith("busy=") && !isRunning(Number(token.slice("busy=".length))));
}

/** Lowest number first. */
export function readSlots(pool: string, only?: WorkspaceKind): Slot[] {
  const slots = namesIn(pool).flatMap((name) => {
    const [, kind, number] = /^(build|check|read)-(\d+)$/.exec(name) ?? [];
    if (!kind || (only && kind !== only)) return [];
    const folder = join(pool, name);
    const token = namesIn(folder).find((entry) => /^(free$|owner=|busy=)/.test(entry));
    return token ? [{ folder, kind: kind as WorkspaceKind, number: Number(number), token }] : [];
  });
  return slots.sort((a, b) => a.kind.localeCompare(b.kind) || a.number - b.number);
}

/** Undefined if someone else got there first. The new holder finds the token empty. */
export function handOver(slot: Slot, token: string): Slot | undefined {
  try {
    truncateSync(join(slot.folder, slot.token));
    renameSync(join(slot.folder, slot.token), join(slot.folder, token));
    return { ...slot, token };
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

export function addSlot(pool: string, kind: WorkspaceKind, token: string): Slot {
  mkdirSync(pool, { recursive: true });
  const draft = mkdtempSync(join(pool, "draft-"));
  mkdirSync(join(draft, "work"));
  writeFileSync(join(draft, token), "");
  for (let number = 1; ; number++) {
    const folder = join(pool, `${kind}-${number}`);
    try {
      renameSync(draft, folder);
      return { folder, kind, number, token };
    } catch (error) {
      if (hasCode(error, "ENOTEMPTY", "EEXIST")) continue;
      rmSync(draft, { recursive: true, force: true });
      throw error;
    }
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, "EPERM");
  }
}
