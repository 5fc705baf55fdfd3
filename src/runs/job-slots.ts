// A tool call is a run of its own, so `jobs` would bound each call and not their sum. Such runs share a set of leases.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { notice } from "../engine/engine.ts";
import { acquire, type Lease } from "../journal/lease.ts";
import type { HeldRun } from "./services.ts";

const POLL_MS = 100;

/** Waits for one of the project's `jobs` slots, across processes. Gives up, holding nothing, once the signal aborts. */
export async function takeJobSlot(held: HeldRun, signal: AbortSignal): Promise<Lease | undefined> {
  const { jobs, serial } = held.journal.state.settings;
  const slots = serial ? 1 : jobs;
  for (; !signal.aborted; await sleep(POLL_MS)) {
    for (let slot = 1; slot <= slots; slot++) {
      const lease = await acquire(join(held.layout.project.root, `job-${slot}.lease`), 0);
      if (lease) return lease;
    }
    notice(held, `Waiting for agents of other calls to finish: at most ${slots} may work at once.`);
  }
  return undefined;
}
