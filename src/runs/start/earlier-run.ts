// What `run` does about an unfinished run of the same plan.

import type { RunState, Source } from "../../core/state.ts";
import { runStatus } from "../../core/status.ts";
import { treeOf } from "../../store/git/objects.ts";
import { isAncestor } from "../../store/git/repository.ts";
import type { RunLayout } from "../../store/layout.ts";
import { isHeld } from "../../store/lease.ts";
import { counted } from "../../views/format.ts";
import { type RunView, runView } from "../../views/view.ts";
import { readJournal, runsOf } from "../project.ts";
import { Run } from "../run.ts";
import type { Base } from "./base.ts";
import { sameWork } from "./seeds.ts";
import type { StartContext } from "./start.ts";

/** How many earlier runs are searched for one of the same plan. */
const RECENT_RUNS = 10;

/**
 * Typing the same command again goes on with the interrupted `run`, and pays for nothing twice. Where that run does
 * not fit what is asked now, the `notices` tell the person that its work exists.
 */
export async function findEarlierRun(
  context: StartContext,
  base: Base,
  wanted: Pick<Source, "digest" | "selection" | "path">,
): Promise<{ run?: Run; notices: string[] }> {
  const notices: string[] = [];
  const recent = runsOf(context.project.layout).filter(({ id }) => id.startsWith("run-"));
  for (const layout of recent.slice(0, RECENT_RUNS)) {
    // The lease first, so that a run which ends meanwhile is not taken for one that crashed.
    const held = isHeld(layout.lease);
    const journal = readJournal(layout);
    if (!journal) continue;
    const { state, events } = journal;
    const view = runView(state, events, runStatus(state, held && state.active));
    const same = sameWork(state.source, wanted);
    const isStopped = !state.finished && ["cancelled", "waiting"].includes(view.status);
    if (same && isStopped && (await hasSameBase(context, base, state, layout))) {
      return { run: new Run(layout), notices: [] };
    }
    if (same && isStopped && (await hasMovedOn(context, base, state))) {
      const text =
        `This goes on with the run ${layout.id}, which does not have your commits since it started; ` +
        "finish merge tests the two together. To start over instead, first end it: deputant finish keep";
      return { run: new Run(layout), notices: [text] };
    }
    const samePlan = state.source.digest === wanted.digest || (wanted.path && state.source.path === wanted.path);
    if (samePlan && !state.finished && state.counts.begun > 0 && notices.length === 0) notices.push(mention(view));
    if (same) break;
  }
  return { notices };
}

async function hasSameBase(
  { options }: StartContext,
  { store, where }: Base,
  { run }: RunState,
  layout: RunLayout,
): Promise<boolean> {
  if (run.base === where.base) return true;
  // Each start with uncommitted work makes a commit of its own for the same tree.
  return (
    options.includeDirty === true &&
    (await treeOf({ ...store, path: layout.store }, run.base)) === (await treeOf(store, where.base))
  );
}

/** Whether the run has work to lose, and its branch has only gained commits since. */
async function hasMovedOn(
  { options }: StartContext,
  { store, where }: Base,
  { run, counts }: RunState,
): Promise<boolean> {
  const namesCommit = options.base !== undefined && options.base !== where.target;
  if (counts.begun === 0 || run.target !== where.target || namesCommit) return false;
  return isAncestor(store.repository, run.base, where.base);
}

function mention({ id, status, tasks }: RunView): string {
  const landed = counted(tasks.filter((task) => task.status === "landed").length, "task");
  const command = status === "done" ? "finish merge" : "resume";
  return (
    `This is a new run, although the run ${id} of this plan is ${status} with ${landed} landed. ` +
    `To use that one instead, cancel this one, then: deputant ${command} --run ${id}`
  );
}
