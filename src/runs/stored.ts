// The runs that are on disk.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { stateFolder } from "../config/folders.ts";
import { DeputantError } from "../errors.ts";
import { namesIn } from "../files.ts";
import { Journal } from "../journal/journal.ts";
import { layoutAt, type ProjectLayout, type RunLayout, runLayout } from "../journal/layout.ts";

/** Newest first. */
export function runsOf(project: ProjectLayout): RunLayout[] {
  return newestFirst(
    namesIn(project.runs)
      .map((id) => runLayout(project, id))
      .filter(exists),
  );
}

/** An id is its recipe, then the time, so that runs can be picked and sorted without opening them. */
export function newRunId(recipe: string): string {
  return `${recipe}-${Date.now().toString(36)}${crypto.randomUUID().slice(0, 3)}`;
}

export function newestFirst(runs: RunLayout[]): RunLayout[] {
  const time = ({ id }: RunLayout): string => id.slice(id.indexOf("-"));
  return runs.sort((a, b) => (time(a) < time(b) ? 1 : -1));
}

export function projects(): ProjectLayout[] {
  const folder = stateFolder(process.env);
  return namesIn(folder).map((name) => layoutAt(join(folder, name)));
}

/** The run with this id, in any project. */
export function runWithId(id: string): RunLayout {
  const candidates = /^[\w-]+$/.test(id) ? projects().map((project) => runLayout(project, id)) : [];
  const layout = candidates.find(exists);
  if (layout) return layout;
  throw new DeputantError("no-run", `There is no run ${id}.\nTo see the runs: deputant list`);
}

/** For looking through other runs: one whose journal cannot be read gives `undefined`, and so stops nothing. */
export function readJournal(run: RunLayout): Pick<Journal, "state" | "events"> | undefined {
  try {
    const journal = new Journal(run.journal);
    journal.close();
    return journal;
  } catch (error) {
    if (error instanceof DeputantError) return undefined;
    throw error;
  }
}

export function exists(run: RunLayout): boolean {
  return existsSync(run.journal);
}
