import { randomBytes } from "node:crypto";
import { existsSync, statfsSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { DeputantError, messageOf, orUndefined } from "../errors.ts";
import { digestOf } from "../files.ts";

/** Where one repository's, or one plain folder's, state lies. */
export interface ProjectLayout {
  root: string;
  /** Packs of the main branch's history, which the runs' stores share. */
  history: string;
  /** The one store of all runs that version 0.1 started. They go on using it, and no later run does. */
  oldStore: string;
  /** Says where the repository is. */
  location: string;
  /** A file that `clean` removes from a full disk, to have room to work. */
  reserve: string;
  workspaces: string;
  runs: string;
}

export interface RunLayout {
  id: string;
  project: ProjectLayout;
  root: string;
  journal: string;
  lease: string;
  store: string;
  documents: string;
  checks: string;
  homes: string;
  /** What its commands have compiled. It goes with the homes. */
  caches: string;
  turns: string;
  turn(id: number): string;
  /** The prefix of the run's refs in the store. */
  refs: string;
}

/** The files in a turn's folder, beside the spool of its process. */
export const TURN_FILES = { prompt: "prompt.md", transcript: "transcript.jsonl", record: "turn.json" };

/** `key` is the repository's common git folder, so that its worktrees share their runs, or else the folder itself. */
export function projectLayout(stateFolder: string, key: string, number = 1): ProjectLayout {
  const name = basename(basename(key) === ".git" ? dirname(key) : key).replace(/[^\w-]/g, "");
  return layoutAt(
    join(stateFolder, `${name.slice(0, 20)}-${digestOf(key).slice(0, 10)}${number > 1 ? `-${number}` : ""}`),
  );
}

export function layoutAt(root: string): ProjectLayout {
  return {
    root,
    history: join(root, "history"),
    oldStore: join(root, "store.git"),
    location: join(root, "repository.json"),
    reserve: join(root, "reserve"),
    workspaces: join(root, "workspaces"),
    runs: join(root, "runs"),
  };
}

export function runLayout(project: ProjectLayout, id: string): RunLayout {
  const root = join(project.runs, id);
  const journal = join(root, "journal.db");
  const store = join(root, "store.git");
  const isOld = existsSync(project.oldStore) && existsSync(journal) && !existsSync(store);
  return {
    id,
    project,
    root,
    journal,
    store: isOld ? project.oldStore : store,
    lease: join(root, "lease"),
    documents: join(root, "documents"),
    checks: join(root, "checks"),
    homes: join(root, "homes"),
    caches: join(root, "homes", "caches"),
    turns: join(root, "turns"),
    turn: (step) => join(root, "turns", String(step)),
    refs: `refs/runs/${id}`,
  };
}

/** With less room than this a disk counts as full, since a turn's work might not be stored. */
const LEAST_FREE_BYTES = 16 * 1024 * 1024;
const RESERVE_BYTES = 1024 * 1024;
const OUT_OF_SPACE = /ENOSPC|EDQUOT|No space left|disk is full|quota exceeded/i;

/** The error to stop a run with, if its disk is full or if that is what `cause` complains of. */
export function fullDisk(folder: string, cause?: unknown): DeputantError | undefined {
  if (!isFull(folder) && !(cause && OUT_OF_SPACE.test(messageOf(cause)))) return undefined;
  return new DeputantError(
    "disk-full",
    `The disk is full, so the run has stopped. Its work is kept in ${folder}.\nFree some space, then: deputant resume`,
  );
}

/** Sets room aside in this file. On a full disk, `clean` needs some to store a workspace's work before it can free it. */
export function keepReserve(file: string): void {
  // Random bytes, which a file system cannot compress.
  if (!existsSync(file) && !isFull(dirname(file))) writeFileSync(file, randomBytes(RESERVE_BYTES));
}

export function isFull(folder: string): boolean {
  const disk = orUndefined(() => statfsSync(folder));
  // Some network and virtual file systems report no size at all.
  return disk !== undefined && disk.blocks > 0 && disk.bavail * disk.bsize < LEAST_FREE_BYTES;
}
