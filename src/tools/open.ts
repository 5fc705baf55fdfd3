import { parseFlags } from "../config/load.ts";
import { DeputantError } from "../errors.ts";
import { Desk } from "../runs/calls/desk.ts";
import { openRun } from "../runs/find.ts";
import { flagsOf, type PlanOptions } from "../runs/options.ts";
import { locate } from "../runs/project.ts";
import { delegate } from "../runs/recipes/delegate.ts";
import type { Run } from "../runs/run.ts";
import { toolsOf } from "./basic.ts";
import { recipeTools } from "./recipes.ts";
import type { Toolbox } from "./tool.ts";

export { replyOf } from "../runs/calls/reply.ts";

/** All nine tools. The options are the person's, and no argument of a tool changes them. */
export function openTools(given: PlanOptions): Toolbox {
  const options = { ...given, shareJobs: true };
  parseFlags(flagsOf(options));
  const desk = openDesk(options);
  return { tools: toolsOf(desk, recipeTools(desk, options)), close: () => desk.close() };
}

function openDesk(options: PlanOptions): Desk {
  return new Desk({
    delegate: (job, signal) => delegate(job, { ...options, signal }),
    open: (id) => openOwn(id, options),
    resumption: () => ({ cwd: options.cwd, customAgents: options.customAgents }),
  });
}

async function openOwn(id: string, options: PlanOptions): Promise<Run> {
  const run = await openRun(id);
  if (run.journal.state.run.cwd === (options.cwd ?? process.cwd())) return run;
  if (run.layout.project.root === (await locate(options)).layout.root) return run;
  await run.close();
  throw new DeputantError("no-run", `The run ${id} belongs to another project.`);
}
