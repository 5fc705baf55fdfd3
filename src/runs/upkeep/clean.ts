import { randomUUID } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { cacheFolder } from "../../config/folders.ts";
import type { RunState } from "../../core/state.ts";
import { isDone } from "../../core/status.ts";
import { DeputantError } from "../../errors.ts";
import { namesIn } from "../../files.ts";
import { dropSharedHistory } from "../../store/git/history.ts";
import { isAncestor } from "../../store/git/repository.ts";
import { fullDisk, isFull, type ProjectLayout, type RunLayout, runLayout } from "../../store/layout.ts";
import { acquire, isHeld } from "../../store/lease.ts";
import { stopSurvivors } from "../../worker/sandbox/open.ts";
import { removeTree } from "../../worker/workspace/files.ts";
import { listWorkspaces, releaseWorkspaces, removeFreeWorkspaces } from "../../worker/workspace/pool.ts";
import { holders, releaseAll, saveAndRelease, withStoppedRun } from "../hold/release.ts";
import type { Place } from "../options.ts";
import { hasJournal, locate, projects, readJournal, runsOf, runWithId } from "../project.ts";

export interface CleanOptions extends Place {
  dryRun?: boolean;
  /** The id of a stopped run to remove whole, with any unfinished work. Its project is the one that is cleaned. */
  remove?: string;
}

export interface Cleaning {
  folder: string;
  /** What the project's state takes, before and after. */
  bytesBefore: number;
  bytesAfter: number;
  /** Those that were removed or, in a dry run, would be. */
  workspaces: number;
  /** The ids of this project's runs that were removed, or would be. */
  runs: string[];
  /** Runs that keep their workspaces, and why. */
  kept: { id: string; reason: string }[];
}

export async function clean({ dryRun = false, remove, ...place }: CleanOptions = {}): Promise<Cleaning> {
  const unwanted = remove === undefined ? undefined : runWithId(remove);
  const project = unwanted?.project ?? (await locate(place)).layout;
  const bytesBefore = await sizeOf(project.root);
  const before = await listWorkspaces(project.workspaces);

  // What needs no room on the disk comes first, and makes room for the rest.
  if (!dryRun) {
    if (unwanted) await removeRun(unwanted);
    await removeWhatHoldsNoWork(project);
  }
  const runs = new Set([unwanted ?? [], await expiredRuns(project)].flat().map(({ id }) => id));
  if (!dryRun) for (const each of projects()) await applyRetention(each);

  const kept: Cleaning["kept"] = [];
  let staying = 0;
  for (const { layout, count } of await holders(project)) {
    const reason = await freeWorkspaces(layout, dryRun);
    if (reason === undefined) continue;
    kept.push({ id: layout.id, reason });
    staying += count;
  }
  if (!dryRun) {
    for (const run of runsOf(project)) await removeLeftovers(run);
    await freeShared(project);
  }
  return {
    folder: project.root,
    bytesBefore,
    bytesAfter: await sizeOf(project.root),
    workspaces: before.length - staying,
    runs: [...runs],
    kept,
  };
}

async function removeWhatHoldsNoWork(project: ProjectLayout): Promise<void> {
  if (isFull(project.root)) {
    await removeTree(project.reserve);
    await dropSharedHistory(project.history, Infinity);
    const isAnyLive = projects().some((each) => runsOf(each).some(({ lease }) => isHeld(lease)));
    if (!isAnyLive) await removeTree(join(cacheFolder(process.env), "packages"));
  }
  const held = await listWorkspaces(project.workspaces);
  const builders = new Set(held.filter(({ kind }) => kind === "build").map(({ owner }) => owner));
  await releaseWorkspaces(project.workspaces, (owner) => {
    const run = runLayout(project, owner.split("/")[0] ?? "");
    return !isHeld(run.lease) && !(hasJournal(run) && builders.has(owner));
  });
  await removeFreeWorkspaces(project.workspaces);
}

/** Stores the work in the run's workspaces and removes them, or resolves to why not. */
async function freeWorkspaces(layout: RunLayout, dryRun: boolean): Promise<string | undefined> {
  if (isHeld(layout.lease)) return "It is running.";
  if (dryRun) return undefined;
  try {
    await withStoppedRun(layout, saveAndRelease);
    await removeFreeWorkspaces(layout.project.workspaces);
    return undefined;
  } catch (error) {
    if (fullDisk(layout.root, error)) {
      const held = await listWorkspaces(layout.project.workspaces);
      const paths = held.filter(({ owner }) => owner?.startsWith(`${layout.id}/`)).map(({ path }) => path);
      return (
        `The disk has no room to store their work. Delete what you do not need in ${paths.join(", ")}.\n` +
        `To remove the run for good, with its work: deputant clean --remove ${layout.id}`
      );
    }
    if (error instanceof DeputantError) return error.message;
    throw error;
  }
}

async function removeLeftovers(run: RunLayout): Promise<void> {
  if (isHeld(run.lease) || !(existsSync(run.homes) || existsSync(run.documents))) return;
  const state = readJournal(run)?.state;
  if (state?.finished?.how === "discard") await freeStorage(run);
  // An unfinished run may yet resume the sessions in its homes.
  else if (state && (state.finished || isDone(state))) await removeTree(run.homes);
}

async function sizeOf(folder: string): Promise<number> {
  const { stdout } = await execa("du", ["-sk", folder], { reject: false });
  return (Number.parseInt(stdout, 10) || 0) * 1024;
}

// What is removed from the state folder, and when.

const HOUR_MS = 3_600_000;
const RETENTION_MS = 30 * 24 * HOUR_MS;

/** Removes the runs that have expired, and what refused or killed starts left. */
export async function applyRetention(project: ProjectLayout): Promise<void> {
  const expired = await expiredRuns(project);
  // Another process may be using or removing one, and then the next start looks again.
  for (const run of expired) await removeRun(run).catch(() => undefined);

  for (const run of namesIn(project.runs).map((id) => runLayout(project, id))) {
    // A start that is still under way has no journal yet, and a `verify` never has one.
    if (hasJournal(run) || !isOlder(run.root, HOUR_MS) || isHeld(run.lease)) continue;
    await releaseAll(run);
    await removeTree(run.root);
  }
  for (const name of namesIn(project.root)) if (name.startsWith("trash-")) await removeTree(join(project.root, name));
  await dropSharedHistory(project.history, Date.now() - RETENTION_MS);
  if (expired.length > 0) await freeShared(project);
}

/** The runs that have been at rest for 30 days and hold no work that exists nowhere else. */
async function expiredRuns(project: ProjectLayout): Promise<RunLayout[]> {
  const expired: RunLayout[] = [];
  for (const run of runsOf(project).filter(({ journal }) => isOlder(journal, RETENTION_MS))) {
    const journal = readJournal(run);
    const isAtRest = journal?.events.every(({ at }) => Date.now() - at > RETENTION_MS);
    if (journal && isAtRest && (await isSettled(journal.state))) expired.push(run);
  }
  return expired;
}

/** Frees all that a discarded run has stored, but for its journal. */
export async function freeStorage(run: RunLayout): Promise<void> {
  const own = run.store === run.project.oldStore ? [] : [run.store];
  for (const folder of [...own, run.checks, run.documents, run.homes, run.turns]) await removeTree(folder);
  await releaseAll(run);
  await freeShared(run.project, run);
}

/** Removes a stopped run whole. It reads no journal and needs no room on the disk. The run's branch stays. */
async function removeRun(run: RunLayout): Promise<void> {
  const lease = await acquire(run.lease, 300);
  if (!lease) {
    throw new DeputantError(
      "already-running",
      `The run ${run.id} is running.\nStop it first: deputant cancel --run ${run.id}`,
    );
  }
  const trash = join(run.project.root, `trash-${randomUUID()}`);
  try {
    await stopSurvivors(run.id);
    await releaseAll(run);
    await rename(run.root, trash);
  } finally {
    lease.release();
  }
  await removeTree(trash);
}

/** Removes what runs share, once none needs it. Free workspaces still hold the files of the runs that used them. */
async function freeShared(project: ProjectLayout, leaving?: RunLayout): Promise<void> {
  const others = runsOf(project).filter(({ id }) => id !== leaving?.id);
  if (!others.some(({ lease }) => isHeld(lease))) await removeFreeWorkspaces(project.workspaces);

  if (namesIn(project.runs).length === 0) {
    await dropSharedHistory(project.history, Infinity);
    await removeTree(project.reserve);
  }

  const needsOldStore = (run: RunLayout): boolean => {
    if (run.store !== project.oldStore) return false;
    const state = readJournal(run)?.state;
    return !state || (state.run.base !== "" && state.finished?.how !== "discard");
  };
  if (existsSync(project.oldStore) && !others.some(needsOldStore)) await removeTree(project.oldStore);
}

/** Whether the person has discarded the run, or it is done and they have what it made. */
async function isSettled(state: RunState): Promise<boolean> {
  const { run, head, published, finished, tasks } = state;
  if (finished?.how === "discard") return true;
  const skippedWork = tasks.some(({ end, work }) => end?.kind === "skipped" && work?.files.length);
  if (!isDone(state) || (skippedWork && !finished)) return false;
  if (head === run.base || finished?.how === "merge" || (finished && published === head)) return true;

  // People also merge a run's branch by hand.
  if (!run.target || !existsSync(run.folder)) return false;
  return isAncestor({ root: run.folder }, head, `refs/heads/${run.target}`);
}

function isOlder(path: string, ms: number): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats !== undefined && Date.now() - stats.mtimeMs > ms;
}
