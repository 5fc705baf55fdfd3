import { DeputantError } from "../errors.ts";
import { runLayout } from "../journal/layout.ts";
import type { Place } from "./options.ts";
import { locate } from "./project.ts";
import { Run } from "./run.ts";
import type { ChannelOpener } from "./services.ts";
import { exists, newestFirst, projects, runsOf } from "./stored.ts";

const nest: ChannelOpener = async (...args) => (await import("./recipes/delegate.ts")).nest(...args);

/** The run with this id, in any project; by default this project's latest plan or brief, else its latest run. */
export async function openRun(id?: string, place: Place = {}): Promise<Run> {
  if (id !== undefined) {
    const candidates = /^[\w-]+$/.test(id) ? projects().map((project) => runLayout(project, id)) : [];
    const layout = candidates.find(exists);
    if (layout) return new Run(layout, undefined, nest);
    throw new DeputantError("no-run", `There is no run ${id}.\nTo see the runs: deputant list`);
  }
  const { layout, cwd } = await locate(place);
  const runs = runsOf(layout);
  const latest = runs.find((run) => /^(run|implement)-/.test(run.id)) ?? runs[0];
  if (latest) return new Run(latest, undefined, nest);
  throw new DeputantError("no-run", `No run has been started in ${cwd}.\nTo start one: deputant run PLAN`);
}

/** This project's runs, or with `all` those of every project, newest first. Each opens its journal when first asked. */
export async function listRuns(options: Place & { all?: boolean } = {}): Promise<Run[]> {
  const layouts = options.all ? projects() : [(await locate(options)).layout];
  return newestFirst(layouts.flatMap(runsOf)).map((layout) => new Run(layout, undefined, nest));
}
