// Holding a run's lease, and driving the run while it is held.

import { join } from "node:path";
import { isDone } from "../../core/status.ts";
import { notice, ownerOf } from "../../engine/engine.ts";
import { drive } from "../../engine/loop.ts";
import { DeputantError } from "../../errors.ts";
import { Journal } from "../../store/journal.ts";
import type { RunLayout } from "../../store/layout.ts";
import { acquire, isHeld, type Lease } from "../../store/lease.ts";
import { stopSurvivors } from "../../worker/sandbox/open.ts";
import { removeTree } from "../../worker/workspace/files.ts";
import { releaseWorkspaces } from "../../worker/workspace/pool.ts";
import { driveInFolder, type FolderLease, waitForFolder } from "./in-folder.ts";
import { notifyDuring } from "./notify.ts";
import type { ChannelOpener, HeldRun } from "./services.ts";

export interface Driven {
  journal: Journal;
  done: Promise<void>;
}

/** Takes over a run that no process drives, and first ends whatever a dead one left running. */
export async function takeOver(layout: RunLayout): Promise<{ journal: Journal; lease: Lease }> {
  const journal = new Journal(layout.journal);
  // An engine that has stopped still holds the lease while it tidies up.
  const lease = await acquire(layout.lease, journal.state.active ? 300 : 10_000);
  journal.catchUp();
  if (!lease) {
    journal.close();
    throw alreadyRunning(journal);
  }
  if (journal.state.active) await stopSurvivors(layout.id);
  return { journal, lease };
}

/** Closes what was opened to hold a run that this process does not drive. */
export async function letGo(journal: Journal, lease: Lease, held?: HeldRun): Promise<void> {
  try {
    await held?.close();
  } finally {
    lease.release();
    journal.close();
  }
}

export function alreadyRunning({ state }: Pick<Journal, "state">): DeputantError {
  const { id } = state.run;
  return new DeputantError(
    "already-running",
    `The run ${id} is being driven by process ${state.pid}.\nFollow it with: deputant logs -f --run ${id}\nOr stop it: deputant cancel --run ${id}`,
  );
}

/** Ends the processes that a dead engine left running. */
export async function stopOrphans(layout: RunLayout): Promise<void> {
  if (!isHeld(layout.lease)) await stopSurvivors(layout.id);
}

/** Drives the run until it stops, then closes its sandbox and frees its lease. */
export async function operate(
  held: HeldRun,
  lease: Lease,
  signal?: AbortSignal,
  openChannel?: ChannelOpener,
): Promise<void> {
  held.openChannel = openChannel && ((turn) => openChannel(held, turn));
  const notifying = notifyDuring(held);
  if (held.journal.state.run.shareJobs) held.takeJobSlots = (wanted) => takeJobSlots(held, wanted);
  let folder: FolderLease | undefined;
  try {
    folder = await waitForFolder(held, signal);
    await (folder && !folder.borrowed ? driveInFolder(held, signal) : drive(held, signal));
    await releaseUnused(held);
    if (isDone(held.journal.state)) {
      await held.cluster?.forget();
      await removeTree(held.layout.caches);
    }
  } finally {
    await held.close().finally(() => {
      folder?.release();
      lease.release();
      return notifying.end();
    });
  }
}

/** Frees all of the run's workspaces but those of its unfinished tasks. */
export function releaseUnused({ journal, layout }: HeldRun): Promise<void> {
  const { run, tasks } = journal.state;
  const kept = new Set(tasks.filter((task) => task.end?.kind !== "landed").map((task) => ownerOf(run.id, task.id)));
  return releaseWorkspaces(layout.project.workspaces, (owner) => owner.startsWith(`${run.id}/`) && !kept.has(owner));
}

/**
 * Takes as many of the project's `jobs` slots as are wanted and free, across processes. A tool call is a run of its
 * own, so without them `jobs` would bound each call and not their sum.
 */
async function takeJobSlots(held: HeldRun, wanted: number): Promise<Lease[]> {
  const { jobs, serial } = held.journal.state.settings;
  const slots = serial ? 1 : jobs;
  const taken: Lease[] = [];
  for (let slot = 1; slot <= slots && taken.length < wanted; slot++) {
    const lease = await acquire(join(held.layout.project.root, `job-${slot}.lease`), 0);
    if (lease) taken.push(lease);
  }
  if (taken.length < wanted) {
    notice(held, `Waiting for agents of other calls to finish: at most ${slots} may work at once.`);
  }
  return taken;
}
