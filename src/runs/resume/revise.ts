// A run belongs to its plan's content. When the file has been edited, what has landed stays and the rest follows the edit.
import { existsSync } from "node:fs";
import type { Settings } from "../../config/resolve.ts";
import type { Input, Revised } from "../../core/events.ts";
import { describeUndecided } from "../../core/points.ts";
import type { RunState, TaskSeed } from "../../core/state.ts";
import { hasLanded, partsOf, taskOf } from "../../core/tasks.ts";
import { DeputantError } from "../../errors.ts";
import { digestOf } from "../../files.ts";
import { distinctEdges, followEdges, topological } from "../../plan/graph.ts";
import type { Edge, Sequenced, Unit } from "../../plan/plan.ts";
import { needsSequencer, resequence } from "../../plan/sequence.ts";
import { isUneditedSinceFork, readStatus } from "../../store/git/repository.ts";
import { openStore } from "../../store/git/store.ts";
import type { RunLayout } from "../../store/layout.ts";
import { standInsOf } from "../hold/secrets.ts";
import type { PlanOptions } from "../options.ts";
import { type Project, repositoryOf } from "../project.ts";
import type { Base } from "../start/base.ts";
import { gatherDocuments } from "../start/documents.ts";
import { type LoadedText, planFrom, readInput } from "../start/read-input.ts";
import { sameWork, seedsOf } from "../start/seeds.ts";
import { withSpecialists } from "../start/specialists.ts";
import { compareTasks, matchTasks, movesOf } from "./match-tasks.ts";

interface Revision {
  seeds: TaskSeed[];
  /** The inputs that bring this state into line with the plan. */
  inputsFor(state: RunState): Input[];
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

  const plan = standInsOf({ run, settings }).hide(planFrom(file));
  const matches = matchTasks(plan.tasks, before);
  const landed = new Map([...matches].filter(([, { task }]) => hasLanded(task)));
  if (matches.size === 0 && before.tasks.filter(({ added }) => !added).flatMap(partsOf).length > 1) {
    throw new DeputantError(
      "other-plan",
      `${source.path} now holds another plan: it has no task of the run ${run.id}.\nTo run it: deputant run ${source.path}\nTo resume this run, put its plan back or move the file away.`,
    );
  }
  const where = { project, layout, base: run.base };
  const seeds = await withSpecialists(seedsOf(plan, settings, selection, [...landed.keys()]), settings, where);
  const { documents, notices: withheld } = await gatherDocuments(
    { ...plan, path: file.path },
    await baseOf(before, project, layout),
    layout.documents,
    options.allowOutside,
    source.documents,
  );
  const undecided = plan.openPoints.map(describeUndecided);
  const issue = file.issue ?? source.issue;
  const revised = { ...source, context: plan.context, issue, digest, selection, documents, undecided };
  const inputsFor = (state: RunState): Input[] => {
    const matched = matchTasks(plan.tasks, state);
    const { tasks: compared, changes } = compareTasks(state, seeds, matched);
    const tasks = keepOrder(state, compared);
    const open = tasks.filter(({ was, leftOut }) => !leftOut && (was === undefined || !taskOf(state, was).end));
    const unseen = open.some(({ was, changed }) => was === undefined || changed);
    const wantsSequencer = state.wantsSequencer || (unseen && needsSequencer(open.map(({ unit }) => unit)));
    if (plan.context !== source.context) changes.push("Its context changed.");
    const notices = [...(changes.length > 0 ? [`The plan was edited. ${changes.join(" ")}`] : []), ...withheld];
    return [
      { type: "revised", source: revised, tasks, movedTo: movesOf(seeds, matched), wantsSequencer },
      ...notices.map((text): Input => ({ type: "notice", text })),
    ];
  };
  return { seeds, inputsFor };
}

/** The run's base, with what the checkout has not committed now. */
async function baseOf({ run }: RunState, project: Project, layout: RunLayout): Promise<Base> {
  const store = await openStore(repositoryOf(project), layout.store);
  const { entries } = await readStatus(store.repository.root);
  return { store, where: run, leftBehind: entries.map(({ path }) => path) };
}

/** `undefined` where the run has no plan file, or a switch of branch has put an older version in its place. */
async function readPlanFile({ run, source }: RunState, { repository }: Project): Promise<LoadedText | undefined> {
  if (!run.recipe.fromPlan || !source.path || !existsSync(source.path)) return undefined;
  const file = await readInput({ path: source.path }, "plan");
  if (!repository || !source.tracked || digestOf(file.text) === source.digest) return file;
  const { branch } = await readStatus(repository.root);
  return branch !== run.target && (await isUneditedSinceFork(repository, run.base, source.tracked)) ? undefined : file;
}

// The order that the sequencer found, carried over an edit to the plan.

type Tasks = Revised["tasks"];

/**
 * What the sequencer said of an unchanged task still holds. It has not seen a task that is new, changed or moved
 * ahead, so the plan's own order holds around those. Where the two contradict each other, the plan's order stands.
 */
function keepOrder(state: RunState, tasks: Tasks): Tasks {
  const placed = resequence(
    tasks.map(({ unit }) => unit),
    earlierAnswer(state, tasks),
  );
  if (!placed) return tasks;
  const oldPlaces = tasks.map(({ was, changed }) =>
    was === undefined || changed ? Number.POSITIVE_INFINITY : (state.order.get(was)?.index ?? 0),
  );
  const ordered = tasks.map((task, index) => {
    const unseen = followsByDefault(task.unit)
      ? tasks.filter((_, other) => other < index && (oldPlaces[other] ?? 0) > (oldPlaces[index] ?? 0))
      : [];
    const { files, edges } = placed[index] ?? task.unit;
    const added = unseen.map(({ unit }): Edge => ({ on: unit.id, reason: "order" }));
    return { ...task, unit: { ...task.unit, files, edges: distinctEdges([...edges, ...added]) } };
  });
  return topological(ordered.map(({ unit }) => unit)) ? ordered : tasks;
}

/** The sequencer's answer for the unchanged tasks that it placed, in the edited plan's ids. */
function earlierAnswer(state: RunState, tasks: Tasks): Sequenced[] {
  const renamed = new Map(tasks.map(({ was, unit }) => [was, unit.id]));
  return tasks.flatMap(({ unit, was, changed }) => {
    const old = was === undefined || changed ? undefined : taskOf(state, was).unit;
    if (!old || followsByDefault(old)) return [];
    // A task that has left the plan passes on what it followed.
    const learned = old.edges.filter(({ reason }) => reason === "sequencer" || reason === "needs");
    const edges = followEdges(learned, (on) => (renamed.has(on) ? undefined : taskOf(state, on).unit.edges));
    const dependsOn = edges.flatMap(({ on }) => renamed.get(on) ?? []);
    return unit.stages.flat().map(({ id }) => ({ id, dependsOn, files: old.files }));
  });
}

function followsByDefault({ edges }: Unit): boolean {
  return edges.some(({ reason }) => reason === "order");
}
