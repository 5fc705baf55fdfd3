import { existsSync } from "node:fs";
import type { RunState } from "../core/state.ts";
import { DeputantError } from "../errors.ts";
import { hasCommit } from "../store/git/repository.ts";
import { recordMove } from "../store/journal.ts";
import type { RunLayout } from "../store/layout.ts";
import type { Place } from "./options.ts";
import { isInPlace, locate, moveProject, newestFirst, projects, runsOf, runWithId } from "./project.ts";
import { openDelegateChannel } from "./recipes/delegate.ts";
import { Run } from "./run.ts";

/** The run with this id, in any project; by default this project's latest plan or brief, else its latest run. */
export async function openRun(id?: string, place: Place = {}): Promise<Run> {
  const layout = id === undefined ? await latestRun(place) : runWithId(id);
  const run = new Run(layout, undefined, openDelegateChannel);
  const { state } = run.journal;
  // Closing it has the journal read again, with the new paths.
  if (!existsSync(state.run.folder) && (await followMove(layout, state, place))) await run.close();
  return run;
}

/** This project's runs, or with `all` those of every project, newest first. Each opens its journal when first asked. */
export async function listRuns(options: Place & { all?: boolean } = {}): Promise<Run[]> {
  const layouts = options.all ? projects() : [(await locate(options)).layout];
  return newestFirst(layouts.flatMap(runsOf)).map((layout) => new Run(layout, undefined, openDelegateChannel));
}

async function latestRun(place: Place): Promise<RunLayout> {
  const { layout, cwd } = await locate(place);
  const runs = runsOf(layout);
  const latest = runs.find((run) => /^(run|implement)-/.test(run.id)) ?? runs[0];
  if (latest) return latest;
  throw new DeputantError(
    "no-run",
    `No run has been started in ${cwd}.\nTo start one: deputant run PLAN\nTo see the runs of other folders: deputant list --all`,
  );
}

/**
 * Moves a run whose checkout is gone to the caller's, and resolves to whether it did. That has to be another worktree
 * of the run's repository or, where the repository is gone too, one that has the run's commits.
 */
async function followMove(layout: RunLayout, { run, published }: RunState, place: Place): Promise<boolean> {
  const { repository, layout: here } = await locate(place);
  if (!repository || run.recipe.place !== "workspace") return false;
  if (here.root !== layout.project.root) {
    const has = async (commit?: string) => commit !== undefined && hasCommit(repository, commit);
    if (isInPlace(layout.project) || !((await has(run.base)) || (await has(published)))) return false;
  }
  const move = { from: run.folder, to: repository.root };
  if (existsSync(here.root)) recordMove(layout.journal, move);
  else moveProject(layout.project, repository, move);
  return true;
}
