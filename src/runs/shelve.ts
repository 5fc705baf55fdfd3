// Freeing the workspaces of a stopped run, without losing what is in them.
import { seedOf } from "../core/tasks.ts";
import type { Context } from "../engine/context.ts";
import { ownerOf } from "../engine/context.ts";
import { reconcile } from "../engine/reconcile.ts";
import { capture } from "../engine/steps/capture.ts";
import { DeputantError } from "../errors.ts";
import { listWorkspaces, releaseWorkspaces } from "../git/workspace/pool.ts";
import type { ProjectLayout, RunLayout } from "../journal/layout.ts";
import { castAgents } from "./cast.ts";
import { equip } from "./open-context.ts";
import { takeOver } from "./operate.ts";
import { runsOf } from "./stored.ts";

/** Past this many held workspaces, a new run frees those of the oldest stopped ones. */
const MOST_HELD = 16;

/** Calls `use` with the run's lease and a context, for work on a run that is not being driven. */
export async function withStoppedRun<T>(layout: RunLayout, use: (context: Context) => Promise<T>): Promise<T> {
  const { journal, lease } = await takeOver(layout);
  let context: Context | undefined;
  try {
    const { run, settings, tasks, running, agentFolder } = journal.state;
    // Only its own adapter can tell whether a turn that was cut off had finished.
    const cast =
      running.length > 0
        ? await castAgents({ settings, recipe: run.recipe, tasks: tasks.map(seedOf), cwd: agentFolder }).catch(
            () => undefined,
          )
        : undefined;
    context = { ...(await equip(layout, run, settings, cast?.agents)), journal };
    return await use(context);
  } finally {
    await context?.sandbox.close();
    lease.release();
    journal.close();
  }
}

/** Brings a stopped run to rest, holding no workspace. */
export async function shelve(context: Context): Promise<void> {
  if (context.journal.state.active) context.journal.append({ type: "cancel" }, { type: "stopped" });
  await reconcile(context);
  await storeWorkspaces(context);
}

/** Stores what each of the run's workspaces holds under a ref, then frees them. Its builders get them back. */
export async function storeWorkspaces(context: Context): Promise<void> {
  const { journal, layout, repository } = context;
  const held = new Set(
    (await listWorkspaces(layout.project.workspaces)).flatMap(({ kind, owner }) => (kind === "build" ? owner : [])),
  );
  for (const task of journal.state.tasks) {
    const owner = ownerOf(layout.id, task.id);
    const workspace = held.has(owner) ? await repository?.pool.claim("build", owner) : undefined;
    const base = await workspace?.base();
    if (!workspace || !base) continue;
    const work = await capture(context, `shelved-${journal.events.length}`, task, {
      base,
      ahead: task.work?.ahead ?? false,
    });
    if (work.refused) {
      throw new DeputantError(
        "cannot-store",
        `The work on task ${task.id} cannot be stored, so it stays in ${workspace.path}.\n${work.problems.join("\n")}`,
      );
    }
    if (work.tree !== task.work?.tree) journal.append({ type: "shelved", task: task.id, work });
  }
  await releaseWorkspaces(layout.project.workspaces, (owner) => owner.startsWith(`${layout.id}/`));
}

/** The runs that hold workspaces, oldest first, with how many each holds. */
export async function holders(project: ProjectLayout): Promise<{ layout: RunLayout; count: number }[]> {
  const owners = (await listWorkspaces(project.workspaces)).flatMap(({ owner }) => owner ?? []);
  const counted = (owners.length > 0 ? runsOf(project) : []).map((layout) => ({
    layout,
    count: owners.filter((owner) => owner.startsWith(`${layout.id}/`)).length,
  }));
  return counted.filter(({ count }) => count > 0).reverse();
}

/** Keeps the pool bounded. A run that cannot be shelved, such as a live one, keeps what it holds. */
export async function makeRoom(project: ProjectLayout): Promise<void> {
  const runs = await holders(project);
  let held = runs.reduce((sum, { count }) => sum + count, 0);
  for (const { layout, count } of runs) {
    if (held <= MOST_HELD) return;
    try {
      await withStoppedRun(layout, shelve);
      held -= count;
    } catch (error) {
      if (!(error instanceof DeputantError)) throw error;
    }
  }
}
