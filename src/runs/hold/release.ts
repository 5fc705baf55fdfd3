// Freeing the workspaces of a stopped run, without losing what is in them.

import { seedOf } from "../../core/tasks.ts";
import { ownerOf } from "../../engine/engine.ts";
import { reconcile } from "../../engine/loop.ts";
import { captureWorkspace } from "../../engine/work.ts";
import { DeputantError } from "../../errors.ts";
import type { ProjectLayout, RunLayout } from "../../store/layout.ts";
import { LocalWorker } from "../../worker/local.ts";
import { listWorkspaces, releaseWorkspaces } from "../../worker/workspace/pool.ts";
import { runsOf } from "../project.ts";
import { letGo, takeOver } from "./operate.ts";
import { type HeldRun, openServices } from "./services.ts";

/** Past this many held workspaces, a new run frees those of the oldest stopped ones. */
const MOST_HELD = 16;

/** Holds the lease of a run that is not being driven, for as long as `use` works on it. */
export async function withStoppedRun<T>(layout: RunLayout, use: (held: HeldRun) => Promise<T>): Promise<T> {
  const { journal, lease } = await takeOver(layout);
  let held: HeldRun | undefined;
  try {
    const { run, settings, tasks, running, agentFolder } = journal.state;
    // Only an agent's adapter can tell whether its cut-off turn had finished. Where that agent is gone, the rest still opens.
    const agents = running.length > 0 ? { tasks: tasks.map(seedOf), cwd: agentFolder } : undefined;
    const services = await openServices({ layout, run, settings, agents }).catch(() =>
      openServices({ layout, run, settings }),
    );
    held = { ...services, journal };
    return await use(held);
  } finally {
    await letGo(journal, lease, held);
  }
}

/** Brings a stopped run to rest, holding no workspace. */
export async function saveAndRelease(held: HeldRun): Promise<void> {
  if (held.journal.state.active) held.journal.append({ type: "cancel" }, { type: "stopped" });
  await reconcile(held);
  await storeWorkspaces(held);
}

/** The turns of an engine that died go on at their workers. This stops them, and stores what they have done. */
export function stopRemoteTurns(layout: RunLayout): Promise<void> {
  return withStoppedRun(layout, async (held) => {
    if (held.cluster || held.journal.state.run.recipe.place === "folder") return saveAndRelease(held);
    throw new DeputantError(
      "unreachable",
      "The run is cancelled, but its server or git remote is out of reach, so its workers may still be at work.\nOnce that is mended: deputant cancel",
    );
  });
}

/** Stores what each of the run's workspaces holds under a ref, then frees them. Its builders get them back. */
export async function storeWorkspaces(held: HeldRun): Promise<void> {
  const { journal, layout } = held;
  const here = { ...held, worker: new LocalWorker(held.machine) };
  const builders = (await listWorkspaces(layout.project.workspaces)).filter(({ kind }) => kind === "build");
  for (const task of journal.state.tasks) {
    const path = builders.find(({ owner }) => owner === ownerOf(layout.id, task.id))?.path;
    const work = path && (await captureWorkspace(here, journal.state, task, `saved-${journal.events.length}`));
    if (!work) continue;
    if (work.refused) {
      throw new DeputantError(
        "cannot-store",
        `The work on task ${task.id} cannot be stored, so it stays in ${path}.\n${work.problems.join("\n")}`,
      );
    }
    if (work.tree !== task.work?.tree) journal.append({ type: "work-stored", task: task.id, work, stale: task.stale });
  }
  await releaseAll(layout);
}

/** Frees all of the run's workspaces, whatever they hold. */
export function releaseAll({ project, id }: RunLayout): Promise<void> {
  return releaseWorkspaces(project.workspaces, (owner) => owner.startsWith(`${id}/`));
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

/** Keeps the pool bounded. A run whose work cannot be stored now, such as a live one, keeps what it holds. */
export async function makeRoom(project: ProjectLayout): Promise<void> {
  const runs = await holders(project);
  let held = runs.reduce((sum, { count }) => sum + count, 0);
  for (const { layout, count } of runs) {
    if (held <= MOST_HELD) return;
    try {
      await withStoppedRun(layout, saveAndRelease);
      held -= count;
    } catch (error) {
      if (!(error instanceof DeputantError)) throw error;
    }
  }
}
