// What is removed from the state folder, and when.
import { randomUUID } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import type { RunState } from "../../core/state.ts";
import { runStatus } from "../../core/status.ts";
import { DeputantError } from "../../errors.ts";
import { namesIn } from "../../files.ts";
import { tryGit } from "../../store/git/git.ts";
import { dropSharedHistory } from "../../store/git/history.ts";
import { type ProjectLayout, type RunLayout, runLayout } from "../../store/layout.ts";
import { acquire, isHeld } from "../../store/lease.ts";
import { stopSurvivors } from "../../worker/sandbox/open.ts";
import { removeTree } from "../../worker/workspace/files.ts";
import { releaseWorkspaces, removeFreeWorkspaces } from "../../worker/workspace/pool.ts";
import { exists, readJournal, runsOf } from "../project.ts";

const HOUR_MS = 3_600_000;
const RETENTION_MS = 30 * 24 * HOUR_MS;

/** Removes the runs that have expired, and what refused or killed starts left. */
export async function applyRetention(project: ProjectLayout): Promise<void> {
  const expired = await expiredRuns(project);
  // Another process may be using or removing one, and then the next start looks again.
  for (const run of expired) await removeRun(run).catch(() => undefined);

  for (const run of namesIn(project.runs).map((id) => runLayout(project, id))) {
    // A start that is still under way has no journal yet, and a `verify` never has one.
    if (exists(run) || !isOlder(run.root, HOUR_MS) || isHeld(run.lease)) continue;
    await releaseWorkspaces(project.workspaces, (owner) => owner.startsWith(`${run.id}/`));
    await removeTree(run.root);
  }
  for (const name of namesIn(project.root)) if (name.startsWith("trash-")) await removeTree(join(project.root, name));
  await dropSharedHistory(project.history, Date.now() - RETENTION_MS);
  if (expired.length > 0) await freeShared(project);
}

/** The runs that have been at rest for 30 days and hold no work that exists nowhere else. */
export async function expiredRuns(project: ProjectLayout): Promise<RunLayout[]> {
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
  const { project } = run;
  const own = run.store === project.oldStore ? [] : [run.store];
  for (const folder of [...own, run.checks, run.documents, run.homes, run.turns]) await removeTree(folder);
  await releaseWorkspaces(project.workspaces, (owner) => owner.startsWith(`${run.id}/`));
  await freeShared(project, run);
}

/** Removes a stopped run whole. It reads no journal and needs no room on the disk. The run's branch stays. */
export async function removeRun(run: RunLayout): Promise<void> {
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
    await releaseWorkspaces(run.project.workspaces, (owner) => owner.startsWith(`${run.id}/`));
    await rename(run.root, trash);
  } finally {
    lease.release();
  }
  await removeTree(trash);
}

/** Removes what runs share, once none needs it. Free workspaces still hold the files of the runs that used them. */
export async function freeShared(project: ProjectLayout, leaving?: RunLayout): Promise<void> {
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
  if (runStatus(state, false) !== "done" || (skippedWork && !finished)) return false;
  if (head === run.base || finished?.how === "merge" || (finished && published === head)) return true;

  // People also merge a run's branch by hand.
  if (!run.target || !existsSync(run.folder)) return false;
  return (await tryGit(run.folder, ["merge-base", "--is-ancestor", head, `refs/heads/${run.target}`])).code === 0;
}

function isOlder(path: string, ms: number): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats !== undefined && Date.now() - stats.mtimeMs > ms;
}
