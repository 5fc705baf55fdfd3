import { firstTurns, writes } from "../core/schedule.ts";
import type { WorkspaceKind } from "../git/workspace/pool-claims.ts";
import { type Context, workshopOf } from "./context.ts";

const POLL_MS = 100;

/**
 * Readies the workspaces of a new run's first tasks: the builders' while the baseline is checked, and those for their
 * checks and reviews while they build. Never rejects: the step that needs a workspace meets its fault and reports it.
 */
export async function warmUp({ journal, repository }: Context, signal: AbortSignal): Promise<void> {
  const { run, head, baseline, settings } = journal.state;
  if (!repository || baseline || run.recipe.baseline === "none" || settings.serial) return;

  const { pool, checker } = repository;
  const count = firstTurns(journal.state).filter(writes).length;
  const warm = (kind: WorkspaceKind): Promise<void> =>
    pool.warm(kind, count, async (workspace) => {
      await workspace.checkout({ base: head }, signal);
      if (kind !== "read") await checker.prepare(workspace, head, signal);
    });

  await Promise.allSettled([warm("build")]);
  while (journal.state.active && !journal.state.baseline && !signal.aborted) await journal.changed(POLL_MS);
  if (!journal.state.halt && !signal.aborted) await Promise.allSettled([warm("check"), warm("read")]);
}

/** Checks a candidate out for its reviewers while it is tested. Only the sandbox can vouch that it stays so. */
export async function warmReader(context: Context, commit: string, signal: AbortSignal): Promise<void> {
  const { run, settings } = context.journal.state;
  if (!context.sandbox.confined || settings.serial || !run.recipe.gates.includes("spec")) return;
  const { pool } = workshopOf(context);
  await Promise.allSettled([pool.warm("read", 1, (workspace) => workspace.checkout({ base: commit }, signal))]);
}
