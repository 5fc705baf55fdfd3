// Holding a run's lease, and driving the run while it is held.
import { join } from "node:path";
import { type Context, notice } from "../engine/context.ts";
import { drive } from "../engine/loop.ts";
import { releaseUnused } from "../engine/reconcile.ts";
import { DeputantError } from "../errors.ts";
import { Journal } from "../journal/journal.ts";
import { type RunLayout, runLayout } from "../journal/layout.ts";
import { acquire, isHeld, type Lease } from "../journal/lease.ts";
import { stopSurvivors } from "../sandbox/survivors.ts";
import { takeJobSlot } from "./job-slots.ts";
import { notifyDuring } from "./notify.ts";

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

export function alreadyRunning({ state }: Journal): DeputantError {
  const { id } = state.run;
  return new DeputantError(
    "already-running",
    `The run ${id} is being driven by process ${state.pid}.\nFollow it with: deputant logs -f --run ${id}\nOr stop it: deputant cancel --run ${id}`,
  );
}

export async function stopOrphans(layout: RunLayout): Promise<void> {
  if (!isHeld(layout.lease)) await stopSurvivors(layout.id);
}

/** Drives the run until it stops, then closes its sandbox and frees its lease. */
export async function operate(context: Context, lease: Lease, signal?: AbortSignal): Promise<void> {
  const notifying = notifyDuring(context);
  if (context.journal.state.run.shareJobs) context.takeJobSlot = (stop) => takeJobSlot(context, stop);
  let turn: Lease | undefined;
  try {
    turn = await waitForFolder(context, signal);
    await drive(context, signal);
    await releaseUnused(context);
  } finally {
    await context.sandbox.close();
    turn?.release();
    lease.release();
    await notifying.end();
  }
}

/**
 * Runs in the caller's folder take turns. A nested run borrows its parent's turn, so it queues only behind its
 * siblings. Gives up, holding nothing, once the run is cancelled.
 */
async function waitForFolder(context: Context, signal?: AbortSignal): Promise<Lease | undefined> {
  const { journal, layout } = context;
  const { recipe, parent } = journal.state.run;
  if (recipe.place !== "folder") return undefined;
  const above = parent === undefined ? undefined : runLayout(layout.project, parent);
  // One that the person resumes by itself has no turn to borrow.
  const path =
    above && isHeld(above.lease) ? join(above.root, "children.lease") : join(layout.project.root, "folder.lease");
  for (; !signal?.aborted && !journal.state.halt; journal.catchUp()) {
    const turn = await acquire(path, 100);
    if (turn) return turn;
    notice(context, "Waiting for another delegate that is at work in this project. To see it: deputant list");
  }
  return undefined;
}
