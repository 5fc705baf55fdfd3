// A run belongs to its plan's content. When the file has been edited, what has landed stays and the rest follows the edit.
import { existsSync } from "node:fs";
import type { Settings } from "../config/settings.ts";
import type { Input } from "../core/events.ts";
import type { RunState, TaskSeed } from "../core/state.ts";
import { partsOf, taskOf } from "../core/tasks.ts";
import { digestOf } from "../digest.ts";
import { DeputantError } from "../errors.ts";
import { isUneditedSinceFork } from "../git/ancestry.ts";
import { readStatus } from "../git/status.ts";
import type { RunLayout } from "../journal/layout.ts";
import { needsSequencer } from "../plan/sequence.ts";
import { planFrom } from "./check-plan.ts";
import { keepOrder } from "./keep-order.ts";
import { compareTasks, matchTasks } from "./match-tasks.ts";
import type { PlanOptions } from "./options.ts";
import type { Project } from "./project.ts";
import { readInput, type Text } from "./read-input.ts";
import { sameWork, seedsOf } from "./seeds.ts";
import { withSpecialists } from "./specialists.ts";

interface Revision {
  seeds: TaskSeed[];
  /** The events that bring this state into line with the plan. */
  against(state: RunState): Input[];
}

export async function reviseFromPlan(
  before: RunState,
  settings: Settings,
  options: PlanOptions,
  project: Project,
  layout: RunLayout,
): Promise<Revision | undefined> {
  const { source, run } = before;
  const file = await readPlanFile(before, project);
  if (!file) {
    if (!options.only && !options.optional) return undefined;
    throw new DeputantError(
      "bad-setting",
      "--only and --optional need the plan's file, and this checkout does not have it.\nUse retry or skip on its tasks instead.",
    );
  }
  const selection = {
    only: options.only ?? source.selection?.only,
    optional: options.optional ?? source.selection?.optional,
  };
  const digest = digestOf(file.text);
  if (sameWork({ digest, selection }, source)) return undefined;

  const plan = planFrom(file);
  const matches = matchTasks(plan.tasks, before);
  const landed = new Map([...matches].filter(([, { task }]) => task.end?.kind === "landed"));
  if (matches.size === 0 && before.tasks.flatMap(partsOf).length > 1) {
    throw new DeputantError(
      "other-plan",
      `${source.path} now holds another plan: it has no task of the run ${run.id}.\nTo run it: deputant run ${source.path}\nTo resume this run, put its plan back or move the file away.`,
    );
  }
  const where = { project, layout, base: run.base };
  const seeds = await withSpecialists(seedsOf(plan, settings, selection, [...landed.keys()]), settings, where);
  const revised = { ...source, context: plan.context, digest, selection };
  const against = (state: RunState): Input[] => {
    const { tasks: compared, changes } = compareTasks(state, seeds, matchTasks(plan.tasks, state));
    const tasks = keepOrder(state, compared);
    const open = tasks.filter(({ was, leftOut }) => !leftOut && (was === undefined || !taskOf(state, was).end));
    const unseen = open.some(({ was, changed }) => was === undefined || changed);
    const wantsSequencer = state.wantsSequencer || (unseen && needsSequencer(open.map(({ unit }) => unit)));
    if (plan.context !== source.context) changes.push("Its context changed.");
    const told: Input[] =
      changes.length > 0 ? [{ type: "notice", text: `The plan was edited. ${changes.join(" ")}` }] : [];
    return [{ type: "revised", source: revised, tasks, wantsSequencer }, ...told];
  };
  return { seeds, against };
}

/** `undefined` where the run has no plan file, or a switch of branch has put an older version in its place. */
async function readPlanFile({ run, source }: RunState, { repository }: Project): Promise<Text | undefined> {
  if (!run.recipe.fromPlan || !source.path || !existsSync(source.path)) return undefined;
  const file = await readInput({ path: source.path }, "plan");
  if (!repository || !source.tracked || digestOf(file.text) === source.digest) return file;
  const { branch } = await readStatus(repository.root);
  return branch !== run.target && (await isUneditedSinceFork(repository, run.base, source.tracked)) ? undefined : file;
}
