import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { cacheFolder } from "../../config/folders.ts";
import { runStatus } from "../../core/status.ts";
import { DeputantError } from "../../errors.ts";
import { dropSharedHistory } from "../../store/git/history.ts";
import { fullDisk, isFull, type ProjectLayout, type RunLayout, runLayout } from "../../store/layout.ts";
import { isHeld } from "../../store/lease.ts";
import { removeTree } from "../../worker/workspace/files.ts";
import { listWorkspaces, releaseWorkspaces, removeFreeWorkspaces } from "../../worker/workspace/pool.ts";
import { holders, saveAndRelease, withStoppedRun } from "../hold/release.ts";
import type { Place } from "../options.ts";
import { exists, locate, projects, readJournal, runsOf, runWithId } from "../project.ts";
import { applyRetention, expiredRuns, freeShared, freeStorage, removeRun } from "./retention.ts";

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
    return !isHeld(run.lease) && !(exists(run) && builders.has(owner));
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
  else if (state && (state.finished || runStatus(state, false) === "done")) await removeTree(run.homes);
}

async function sizeOf(folder: string): Promise<number> {
  const { stdout } = await execa("du", ["-sk", folder], { reject: false });
  return (Number.parseInt(stdout, 10) || 0) * 1024;
}
