import { ownKeepers } from "./connection.ts";
import { endFamily, markOf } from "./processes.ts";

const KEEPER_GRACE_MS = 10_000;

/** Ends every process that a dead engine left. Afterwards, its spools no longer change. */
export async function stopSurvivors(owner: string): Promise<void> {
  // The keeper goes first: it alone knows which commands ended by themselves, and it writes their spools as it leaves.
  await endFamily({ mark: markOf("keeper", owner), except: ownKeepers }, KEEPER_GRACE_MS);
  await endFamily({ mark: markOf("owner", owner) });
}
