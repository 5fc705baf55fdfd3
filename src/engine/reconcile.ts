import type { Outcome } from "../core/events.ts";
import { findTask } from "../core/tasks.ts";
import { releaseWorkspaces } from "../git/workspace/pool.ts";
import { type Context, ownerOf } from "./context.ts";
import { recoverTurn } from "./steps/turn.ts";

/** Ends the steps that a dead engine left open. A turn is read from its spool; any other step just runs again. */
export async function reconcile(context: Context): Promise<void> {
  const { journal } = context;
  for (const running of journal.state.running) {
    const { step, id } = running;
    const skipped = step.kind === "turn" && step.task !== undefined && findTask(journal.state, step.task)?.end;
    let outcome: Outcome = { kind: "none" };
    try {
      if (step.kind === "turn") outcome = await recoverTurn(context, { ...running, step });
    } catch (error) {
      // Skipping a task is the person's way past a workspace that cannot be read.
      if (!skipped) throw error;
    }
    journal.append({ type: "step-ended", id, outcome });
  }
  await releaseUnused(context);
}

/** Frees all of the run's workspaces but those of its unfinished tasks. */
export function releaseUnused({ journal, layout }: Pick<Context, "journal" | "layout">): Promise<void> {
  const { run, tasks } = journal.state;
  const held = new Set(tasks.filter((task) => task.end?.kind !== "landed").map((task) => ownerOf(run.id, task.id)));
  return releaseWorkspaces(layout.project.workspaces, (owner) => owner.startsWith(`${run.id}/`) && !held.has(owner));
}
