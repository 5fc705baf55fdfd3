// A lease is SQLite's lock on an empty database. The system drops it the instant its process dies.
import { existsSync, statSync, utimes } from "node:fs";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import type Libsql from "libsql";
import { hasCode } from "../errors.ts";

export type Database = Libsql.Database;
export type Statement = Libsql.Statement<unknown[]>;

const PULSE_MS = 1000;

export interface Lease {
  release(): void;
}

/** `undefined` where the lease is not free within `waitMs`. `isHeld` locks it for a moment, so allow a little. */
export async function acquire(path: string, waitMs: number, signal?: AbortSignal): Promise<Lease | undefined> {
  const deadline = Date.now() + waitMs;
  const db = openDatabase(path);
  let held = false;
  try {
    while (!attempt(db, "PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")) {
      if (Date.now() >= deadline) return undefined;
      await sleep(25, undefined, { signal });
    }
    held = true;
  } finally {
    if (!held) db.close();
  }
  return {
    release(): void {
      if (!held) return;
      held = false;
      // A commit would write the header of the database, which a full disk refuses.
      db.exec("ROLLBACK");
      db.close();
    },
  };
}

export function isHeld(path: string): boolean {
  if (!existsSync(path)) return false;
  const db = openDatabase(path);
  try {
    return !attempt(db, "PRAGMA schema_version");
  } finally {
    db.close();
  }
}

/** Keeps the lease's modification time current until the returned function is called, so that a crash has a time. */
export function showLife(path: string): () => void {
  // It goes by path and never opens the file, since closing any descriptor of it would drop the lock.
  const timer = setInterval(() => utimes(path, new Date(), new Date(), () => undefined), PULSE_MS);
  return () => clearInterval(timer);
}

export function lastSignOfLife(path: string): number {
  return Math.floor(statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}

export function openDatabase(path: string): Database {
  return new (loadLibsql())(path);
}

/**
 * The native library loads on first use, so that a command which opens no run does not wait for it. It picks its build
 * from Node's diagnostic report, which by default blocks the process while it asks DNS for the name of each open socket.
 */
function loadLibsql(): typeof Libsql {
  const report: NodeJS.ProcessReport & { excludeNetwork?: boolean } = process.report;
  const { excludeNetwork } = report;
  report.excludeNetwork = true;
  try {
    return createRequire(import.meta.url)("libsql");
  } finally {
    report.excludeNetwork = excludeNetwork;
  }
}

function attempt(db: Database, sql: string): boolean {
  try {
    db.exec(`PRAGMA busy_timeout = 0; ${sql}`);
    return true;
  } catch (error) {
    if (hasCode(error, "SQLITE_BUSY")) return false;
    throw error;
  }
}
