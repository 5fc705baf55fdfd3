import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseFlags } from "../config/load.ts";
import { seedOf } from "../core/tasks.ts";
import type { ChannelOpener, Context } from "../engine/context.ts";
import { notice } from "../engine/context.ts";
import { reconcile } from "../engine/reconcile.ts";
import { DeputantError } from "../errors.ts";
import { fullDisk } from "../journal/disk.ts";
import type { RunLayout } from "../journal/layout.ts";
import { lastSignOfLife } from "../journal/lease.ts";
import { castAgents } from "./cast.ts";
import { reconfigure } from "./configure.ts";
import { checkDetach, detach } from "./detach.ts";
import { equip } from "./open-context.ts";
import { type Driven, operate, takeOver } from "./operate.ts";
import { flagsOf, type PlanOptions } from "./options.ts";
import { locate } from "./project.ts";
import { reviseFromPlan } from "./revise.ts";
import { storeWorkspaces } from "./shelve.ts";

/** Sets a stopped run going again. `undefined` where another process now drives it. */
export async function resume(
  layout: RunLayout,
  { automatic, ...options }: PlanOptions & { automatic?: boolean },
  openChannel?: ChannelOpener,
): Promise<Driven | undefined> {
  checkDetach(options);
  const given = parseFlags(flagsOf(options));
  const diedAt = lastSignOfLife(layout.lease);
  const { journal, lease } = await takeOver(layout);
  let context: Context | undefined;
  try {
    const { run, finished, tasks, agentFolder } = journal.state;
    if (finished) {
      throw new DeputantError(
        "finished",
        `The run ${run.id} has been finished (${finished.how}).\nStart another with: deputant run PLAN`,
      );
    }
    const flags = [...journal.state.flags, ...(Object.keys(given).length > 0 ? [given] : [])];
    const project = await locate({ cwd: run.folder });
    const root = project.repository?.root ?? run.folder;
    const { settings, notices } = await reconfigure(root, journal.state, { flags, reload: options.reloadSettings });
    // Read first, so that a plan that no longer parses changes nothing.
    const revise = await reviseFromPlan(journal.state, settings, options, project, layout);
    const seeds = revise?.seeds ?? tasks.map(seedOf);
    const namesAgent = given.agent || given.builder || given.reviewer;
    const cwd = namesAgent || !existsSync(agentFolder) ? resolve(options.cwd ?? "") : agentFolder;
    const cast = await castAgents({ settings, recipe: run.recipe, tasks: seeds, cwd }, options.customAgents);
    context = { ...(await equip(layout, run, settings, cast.agents)), journal, openChannel };

    journal.append({
      type: "resumed",
      settings,
      flags,
      pid: process.pid,
      automatic,
      ...(journal.state.active && { diedAt }),
      ...(namesAgent && { agentFolder: cwd }),
    });
    await reconcile(context);
    if (revise) {
      // Workspaces go by task id, and an edit may renumber or drop their tasks.
      await storeWorkspaces(context);
      journal.append(...revise.against(journal.state));
    }
    // What the settings leave unused is said at each resume, since the person may have just edited them.
    for (const text of notices) journal.append({ type: "notice", text });
    for (const text of cast.notices) notice(context, text);
    if (!options.detach) return { journal, done: operate(context, lease, options.signal) };
  } catch (error) {
    await context?.sandbox.close();
    lease.release();
    journal.close();
    throw fullDisk(layout.root, error) ?? error;
  }
  await context.sandbox.close();
  lease.release();
  journal.close();
  await detach(layout, options);
  return undefined;
}
