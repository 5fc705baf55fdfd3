// A run belongs to its plan's content. When the file has been edited, what has landed stays and the rest follows the edit.
import { existsSync } from "node:fs";
import type { Settings } from "../config/settings.ts";
import type { Happening, Revised } from "../core/events.ts";
import type { RunState, TaskSeed, TaskState } from "../core/state.ts";
import { partsOf } from "../core/tasks.ts";
import { DeputantError } from "../errors.ts";
import { digestOf } from "../journal/layout.ts";
import type { Plan, PlanTask } from "../plan/plan.ts";
import { readPlan } from "../plan/read.ts";
import { sameTask } from "../plan/tick.ts";
import type { PlanOptions } from "./options.ts";
import { locate } from "./project.ts";
import { readInput } from "./read-input.ts";
import { seedsOf } from "./seeds.ts";
import { withSpecialists } from "./specialists.ts";

interface Revision {
  seeds: TaskSeed[];
  /** The events that bring this state into line with the plan. */
  against(state: RunState): Happening[];
}

export async function reviseFromPlan(
  before: RunState,
  settings: Settings,
  options: PlanOptions,
): Promise<Revision | undefined> {
  const { source, run } = before;
  if (run.recipe.name !== "run" || !source.path || !existsSync(source.path)) return undefined;
  const { text, name } = await readInput({ path: source.path }, "plan");
  const selection = {
    only: options.only ?? source.selection?.only,
    optional: options.optional ?? source.selection?.optional,
  };
  const digest = digestOf(text);
  if (digest === source.digest && JSON.stringify(selection) === JSON.stringify(source.selection)) return undefined;

  const plan = readPlan(text, name);
  const landed = landedIn(plan, before);
  const known = new Set(before.tasks.flatMap(partsOf).map((part) => part.title));
  if (known.size > 1 && !plan.tasks.some((task) => known.has(task.title))) {
    throw new DeputantError(
      "other-plan",
      `${source.path} now holds another plan: it has no task of the run ${run.id}.\nTo run it: deputant run ${source.path}\nTo resume this run, put its plan back or move the file away.`,
    );
  }
  const where = { project: await locate({ cwd: run.folder }), base: run.base };
  const seeds = await withSpecialists(seedsOf(plan, settings, selection, [...landed.keys()]), settings, where);
  const revised = { ...source, context: plan.context, digest, selection };
  return { seeds, against: (state) => compare(state, seeds, landedIn(plan, state), revised) };
}

/** The landed task behind each of the plan's, by title, since an edit may renumber them; else by id. */
function landedIn(plan: Plan, state: RunState): Map<string, { task: TaskState; part: PlanTask }> {
  const titles = new Set(state.tasks.flatMap(partsOf).map((part) => part.title));
  const parts = state.tasks
    .filter((task) => task.end?.kind === "landed")
    .flatMap((task) => partsOf(task).map((part) => ({ task, part })));
  const matches = new Map<string, { task: TaskState; part: PlanTask }>();
  const taken = new Set<PlanTask>();
  const tests = [
    (now: PlanTask, was: PlanTask) => now.title === was.title && now.id === was.id,
    (now: PlanTask, was: PlanTask) => now.title === was.title,
    (now: PlanTask, was: PlanTask) =>
      now.id === was.id && !titles.has(now.title) && bodyOf(now) !== "" && bodyOf(now) === bodyOf(was),
  ];
  for (const test of tests) {
    for (const landed of parts.filter(({ part }) => !taken.has(part))) {
      const now = plan.tasks.find((task) => !matches.has(task.id) && test(task, landed.part));
      if (now) matches.set(now.id, landed);
      if (now) taken.add(landed.part);
    }
  }
  return matches;
}

function compare(
  state: RunState,
  seeds: TaskSeed[],
  landed: ReturnType<typeof landedIn>,
  source: Revised["source"],
): Happening[] {
  const notices: string[] = [];
  const old = new Map(state.tasks.map((task) => [task.id, task]));
  const tasks = seeds.map((seed): Revised["tasks"][number] => {
    const { id } = seed.unit;
    const parts = partsOf(seed);
    const done = landed.get(id);
    if (done) {
      if (parts.some((part) => bodyOf(part) !== bodyOf(done.part)))
        notices.push(`Task ${id} changed after it landed, and is not redone.`);
      return { ...seed, was: done.task.id };
    }
    const was = old.get(id);
    const wasParts = was && was.end?.kind !== "landed" ? partsOf(was) : [];
    const same =
      parts.length === wasParts.length && parts.every((part, at) => wasParts[at] && sameTask(part, wasParts[at]));
    const wasLeftOut = was?.end?.kind === "skipped" && was.end.why !== "person" ? was.end.why : undefined;
    if (same && wasLeftOut === seed.leftOut) return { ...seed, was: id };
    if (!same) notices.push(wasParts.length > 0 ? `Task ${id} changed, and starts afresh.` : `Task ${id} is new.`);
    return seed;
  });

  const kept = new Set(tasks.map(({ was }) => was));
  const ids = new Set(tasks.map(({ unit }) => unit.id));
  for (const { id, unit, role, end } of state.tasks.filter((task) => !kept.has(task.id))) {
    if (end?.kind === "landed" || id === state.final.fixTask) {
      let free = id;
      while (ids.has(free)) free = `was-${free}`;
      ids.add(free);
      const stages = unit.stages.map((stage) =>
        stage.map((part) => ({ ...part, id: part.id === id ? free : `was-${part.id}` })),
      );
      tasks.push({ unit: { ...unit, id: free, stages, edges: [] }, role, was: id });
    } else if (!ids.has(id)) notices.push(`Task ${id} is no longer in the plan.`);
  }
  if (source.context !== state.source.context) notices.push("Its context changed.");
  const summary: Happening[] =
    notices.length > 0 ? [{ type: "notice", text: `The plan was edited. ${notices.join(" ")}` }] : [];
  return [{ type: "revised", source, tasks }, ...summary];
}

/** A task's text without its first line, which holds its number, and without ticks. */
function bodyOf({ text }: PlanTask): string {
  return text.replace(/^.*/, "").replace(/\[[ xX]\]|\s+/g, "");
}
