import { rm } from "node:fs/promises";
import { basename, dirname, parse } from "node:path";
import { describePoint, describeUndecided, MOST_POINTS, pointId } from "../../core/points.ts";
import { RECIPES } from "../../core/recipes.ts";
import type { RunState, Source, TaskSeed } from "../../core/state.ts";
import { runStatus } from "../../core/status.ts";
import { digestOf } from "../../files.ts";
import { needsSequencer } from "../../plan/sequence.ts";
import { treeOf } from "../../store/git/objects.ts";
import { isAncestor } from "../../store/git/repository.ts";
import type { RunLayout } from "../../store/layout.ts";
import { isHeld } from "../../store/lease.ts";
import { counted } from "../../views/format.ts";
import { type PlanView, planView, readingNotices } from "../../views/plan-view.ts";
import { type RunView, runView } from "../../views/view.ts";
import type { Place, PlanOptions, TextInput } from "../options.ts";
import { readJournal, runsOf } from "../project.ts";
import { Run } from "../run.ts";
import { type Base, dirtyNotice, importBase } from "../start/base.ts";
import { gatherDocuments } from "../start/documents.ts";
import { planFrom, readInput } from "../start/read-input.ts";
import { sameWork, seedsOf } from "../start/seeds.ts";
import { withSpecialists } from "../start/specialists.ts";
import { prepareStart, type StartContext, start } from "../start/start.ts";

export async function runPlan(input: TextInput, options: PlanOptions = {}): Promise<Run> {
  const read = await readInput(input, "plan", options);
  const { text, name, path, issue } = read;
  const plan = planFrom(read);
  const context = await prepareStart(RECIPES.run, options);
  const selection = { only: options.only, optional: options.optional };
  const seeds = seedsOf(plan, context.settings, selection);
  const base = await importBase(context);
  const tasks = await withSpecialists(seeds, context.settings, { ...context, base: base.where.base });
  const digest = digestOf(text);

  const earlier = await findEarlierRun(context, base, { digest, selection, path });
  if (earlier.run) {
    await rm(context.layout.root, { recursive: true });
    const run = await earlier.run.resume(options);
    for (const text of earlier.notices) run.journal.append({ type: "notice", text });
    return run;
  }

  const { documents, tracked, leftBehind, notices } = await gatherDocuments(
    { ...plan, path },
    base,
    context.layout.documents,
    options.allowOutside,
  );
  const running = tasks.filter((task) => !task.leftOut);
  if (running.length === 0) notices.push("No task is left to run: each is ticked, optional or not selected.");
  const unbuilt = unselectedDependencies(tasks).join(", ");
  if (unbuilt) notices.push(`The chosen tasks depend on ${unbuilt}, which this run does not build.`);
  const undecided = plan.openPoints.slice(0, running.length > 0 ? MOST_POINTS : 0).map(describeUndecided);
  notices.push(...undecided.map((point, index) => describePoint(pointId(index), point)));
  return start(context, {
    run: { ...base.where, title: plan.title || name },
    source: { context: plan.context, path, issue, tracked, digest, documents, selection, undecided },
    tasks,
    branch: path ? nameOf(path) : plan.title,
    wantsSequencer: needsSequencer(running.map((task) => task.unit)),
    notices: [...earlier.notices, ...dirtyNotice(leftBehind, context), ...readingNotices(plan), ...notices],
  });
}

/** The tasks that `--only` leaves out, although the plan says that a chosen task depends on them. */
function unselectedDependencies(tasks: TaskSeed[]): string[] {
  const unselected = new Set(tasks.filter(({ leftOut }) => leftOut === "not-selected").map(({ unit }) => unit.id));
  const edges = tasks.flatMap(({ unit, leftOut }) => (leftOut ? [] : unit.edges));
  return [...new Set(edges.filter(({ on, reason }) => reason === "stated" && unselected.has(on)).map(({ on }) => on))];
}

/** Some tools give every plan the same file name, and name its folder instead. */
function nameOf(path: string): string {
  const { name } = parse(path);
  return name === "tasks" && basename(dirname(path)) !== "tasks" ? basename(dirname(path)) : name;
}

export async function checkPlan(input: TextInput, place: Place = {}): Promise<PlanView> {
  return planView(planFrom(await readInput(input, "plan", place)));
}

// What `run` does about an unfinished run of the same plan.

/** How many earlier runs are searched for one of the same plan. */
const RECENT_RUNS = 10;

/**
 * Typing the same command again goes on with the interrupted `run`, and pays for nothing twice. Where that run does
 * not fit what is asked now, the `notices` tell the person that its work exists.
 */
async function findEarlierRun(
  context: StartContext,
  base: Base,
  wanted: Pick<Source, "digest" | "selection" | "path">,
): Promise<{ run?: Run; notices: string[] }> {
  const notices: string[] = [];
  const recent = runsOf(context.project.layout).filter(({ id }) => id.startsWith("run-"));
  for (const layout of recent.slice(0, RECENT_RUNS)) {
    // The lease is read first. The other way round, a run that ended in between would seem to have crashed.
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
    if (samePlan && !state.finished && state.counts.begun > 0 && notices.length === 0) {
      notices.push(describeEarlier(view));
    }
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

/** Whether the run has begun a task, and the branch that it started on has only gained commits since. */
async function hasMovedOn(
  { options }: StartContext,
  { store, where }: Base,
  { run, counts }: RunState,
): Promise<boolean> {
  const namesCommit = options.base !== undefined && options.base !== where.target;
  if (counts.begun === 0 || run.target !== where.target || namesCommit) return false;
  return isAncestor(store.repository, run.base, where.base);
}

function describeEarlier({ id, status, tasks }: RunView): string {
  const landed = counted(tasks.filter((task) => task.status === "landed").length, "task");
  const command = status === "done" ? "finish merge" : "resume";
  return (
    `This is a new run, although the run ${id} of this plan is ${status === "failed" ? "stuck" : status} with ${landed} landed. ` +
    `To use that one instead, cancel this one, then: deputant ${command} --run ${id}`
  );
}
