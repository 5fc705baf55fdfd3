import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseFlags } from "../../config/load.ts";
import { objectionToAdding } from "../../core/additions.ts";
import type { Input } from "../../core/events.ts";
import { seedOf } from "../../core/tasks.ts";
import { notice } from "../../engine/engine.ts";
import { reconcile } from "../../engine/loop.ts";
import { DeputantError } from "../../errors.ts";
import { fullDisk, type RunLayout } from "../../store/layout.ts";
import { lastSignOfLife } from "../../store/lease.ts";
import { refuseAdding } from "../amend.ts";
import { checkDetach, detach } from "../hold/detach.ts";
import { type Driven, letGo, operate, releaseUnused, takeOver } from "../hold/operate.ts";
import { storeWorkspaces } from "../hold/release.ts";
import { standInsOf } from "../hold/secrets.ts";
import { type ChannelOpener, type HeldRun, openServices } from "../hold/services.ts";
import { flagsOf, type PlanOptions } from "../options.ts";
import { locate } from "../project.ts";
import { reconfigure } from "../start/configure.ts";
import { reviseFromPlan } from "./revise.ts";

export interface Resumption extends PlanOptions {
  /** The resume only carries out a request, so it is no go-ahead at a checkpoint. */
  automatic?: boolean;
  /** An amendment or a sync. It is recorded together with the resume, so that a refused resume adds nothing. */
  adding?: Input[];
}

/** Sets a stopped run going again. `undefined` where another process now drives it. */
export async function resume(
  layout: RunLayout,
  { automatic, adding, ...options }: Resumption,
  openChannel?: ChannelOpener,
): Promise<Driven | undefined> {
  checkDetach(options);
  const given = parseFlags(flagsOf(options));
  const diedAt = lastSignOfLife(layout.lease);
  const { journal, lease } = await takeOver(layout);
  let held: HeldRun | undefined;
  try {
    const { run, finished, tasks, agentFolder } = journal.state;
    if (adding) refuseAdding(journal.state);
    else if (finished) {
      const advice = objectionToAdding(journal.state)
        ? "Start another with: deputant run PLAN"
        : `To change its work: deputant amend "…" --run ${run.id}`;
      throw new DeputantError("finished", `The run ${run.id} has been finished (${finished.how}).\n${advice}`);
    }
    const flags = [...journal.state.flags, ...(Object.keys(given).length > 0 ? [given] : [])];
    const project = await locate({ cwd: run.folder });
    const root = project.repository?.root ?? run.folder;
    const { settings, notices } = await reconfigure(root, journal.state, { flags, reload: options.reloadSettings });
    // The plan is read before anything is recorded, so that one which no longer parses changes nothing.
    // An addition to a plan that is all built does not read it: its file may by now describe other work.
    const isBuilt = adding && tasks.every(({ end, added }) => end || added);
    const revise = isBuilt ? undefined : await reviseFromPlan(journal.state, settings, options, project, layout);
    const seeds = revise?.seeds ?? tasks.map(seedOf);
    const namesAgent = given.agent || given.builder || given.reviewer || given.escalate;
    const cwd = namesAgent || !existsSync(agentFolder) ? resolve(options.cwd ?? "") : agentFolder;
    const agents = { tasks: seeds, cwd, custom: options.customAgents };
    held = { ...(await openServices({ layout, run, settings, agents })), journal };

    journal.append(
      {
        type: "resumed",
        settings,
        flags: flags.map(standInsOf({ run, settings }).hideIn),
        pid: process.pid,
        automatic,
        ...(journal.state.active && { diedAt }),
        ...(namesAgent && { agentFolder: cwd }),
      },
      ...(adding ?? []),
    );
    await reconcile(held, { goesOn: !revise });
    await releaseUnused(held);
    // Workspaces go by task id, and an edit may renumber or drop their tasks. Other machines see only stored work.
    if (revise || held.cluster) await storeWorkspaces(held);
    if (revise) journal.append(...revise.inputsFor(journal.state));
    // What the settings leave unused is said at each resume, since the person may have just edited them.
    for (const text of notices) journal.append({ type: "notice", text });
    for (const text of held.notices) notice(held, text);
    if (!options.detach) return { journal, done: operate(held, lease, options.signal, openChannel) };
  } catch (error) {
    await letGo(journal, lease, held);
    throw fullDisk(layout.root, error) ?? error;
  }
  await letGo(journal, lease, held);
  await detach(layout, options);
  return undefined;
}
