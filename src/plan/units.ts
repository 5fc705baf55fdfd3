import { distinctEdges, followEdges, topological } from "./graph.ts";
import type { Edge, PlanTask, Unit } from "./plan.ts";
import { type TestFirstGroup, testFirstGroups } from "./test-first.ts";

const BATCH_SIZE = 5;

/** Groups tasks into what lands as one change. Tasks that are left out, or for a person, always stand alone. */
export function toUnits(tasks: PlanTask[], options: { batch: boolean; leftOut: ReadonlySet<string> }): Unit[] {
  const sorted = topological(tasks) ?? tasks;
  const runs = (task: PlanTask) => !options.leftOut.has(task.id) && task.kind !== "manual";
  const groups = testFirstGroups(sorted, runs);
  const edgesOf = new Map(tasks.map((task) => [task.id, task.edges]));
  for (const group of groups) untangle(group, edgesOf, options.leftOut);
  followGroups(groups, edgesOf);

  const grouped = new Set(groups.flatMap((group) => group.members));
  const batches = (tasks: PlanTask[]) =>
    toBatches(tasks, (task) => options.batch && runs(task) && isTiny(task) && !grouped.has(task));
  const staged = [
    ...groups.map(({ members }) => members.map((task) => [task])),
    ...batches(sorted).flatMap((batch) => (batch.some((task) => grouped.has(task)) ? [] : [[batch]])),
  ];

  const stagesOf = new Map(staged.map((stages) => [stages[0]?.[0]?.id ?? "", stages]));
  const unitOf = new Map([...stagesOf].flatMap(([id, stages]) => stages.flat().map((task) => [task.id, id])));
  return tasks.flatMap(({ id }) => {
    const stages = stagesOf.get(id);
    if (!stages) return [];
    const members = stages.flat();
    const files = members.every((task) => task.files.length) ? members.flatMap((task) => task.files) : [];
    const edges = members
      .flatMap((task) => edgesOf.get(task.id) ?? [])
      .map((edge) => (stagesOf.has(edge.on) ? edge : { ...edge, on: unitOf.get(edge.on) ?? edge.on }));
    return [{ id, stages, files: [...new Set(files)], edges: distinctEdges(edges.filter((edge) => edge.on !== id)) }];
  });
}

/** Whether a task is so small that its reviews would cost more than its work. */
export function isTiny(task: PlanTask): boolean {
  const plain = task.kind === "build" && Object.keys(task.fields).length === 0;
  return plain && task.text.length <= 400 && task.files.length <= 2;
}

function toBatches(tasks: PlanTask[], mayShare: (task: PlanTask) => boolean): PlanTask[][] {
  const batches: PlanTask[][] = [];
  for (const task of tasks) {
    const open = batches.at(-1);
    const first = open?.[0];
    const fits = first && open.length < BATCH_SIZE && first.setting === task.setting;
    if (fits && mayShare(first) && mayShare(task)) open.push(task);
    else batches.push([task]);
  }
  return batches;
}

/**
 * A task that lies between a group's members without joining them would both follow and precede the unit.
 * One that is left out goes after the unit, which takes over its edges; one for a person goes before.
 */
function untangle(
  { members, between }: TestFirstGroup,
  edgesOf: Map<string, Edge[]>,
  leftOut: ReadonlySet<string>,
): void {
  const manual = between.filter((task) => !leftOut.has(task.id));
  const passed = [...members, ...between.filter((task) => leftOut.has(task.id))];
  const inner = new Map(passed.map((task) => [task.id, edgesOf.get(task.id) ?? []]));
  const outward = (tasks: PlanTask[]) =>
    followEdges(
      tasks.flatMap((task) => edgesOf.get(task.id) ?? []),
      (id) => inner.get(id),
    ).filter((edge) => !inner.has(edge.on));

  const own = outward(members);
  for (const task of manual) edgesOf.set(task.id, outward([task]));
  for (const [index, task] of members.entries()) edgesOf.set(task.id, index ? [] : own);
}

/** What follows a task that was moved out from between a group's members still follows the group. */
function followGroups(groups: TestFirstGroup[], edgesOf: Map<string, Edge[]>): void {
  const unitAround = new Map(groups.flatMap(({ members, between }) => between.map(({ id }) => [id, members[0]?.id])));
  for (const [id, edges] of unitAround.size ? edgesOf : []) {
    const regained = edges.flatMap((edge) => {
      const on = unitAround.get(edge.on);
      return on && on !== unitAround.get(id) ? [{ ...edge, on }] : [];
    });
    edgesOf.set(id, [...edges, ...regained]);
  }
}
