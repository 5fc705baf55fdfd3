import { distinctEdges, followEdges, topological } from "./graph.ts";
import type { Edge, PlanTask, Unit } from "./plan.ts";
import { type TestFirstGroup, testFirstGroups } from "./test-first.ts";

const BATCH_SIZE = 5;

/** Groups tasks into what lands as one change. Tasks that are left out, or for a person, always stand alone. */
export function toUnits(tasks: PlanTask[], options: { batch: boolean; leftOut: ReadonlySet<string> }): Unit[] {
  const sorted = topological(tasks) ?? tasks;
  const runs = (task: PlanTask) => !options.leftOut.has(task.id) && task.kind !== "manual";
  const groups = testFirstGroups(sorted, runs);
  const edgesOf = edgesAround(groups, tasks, options.leftOut);

  const grouped = new Set(groups.flatMap((group) => group.members));
  const mayShare = (task: PlanTask) => runs(task) && isTiny(task) && !grouped.has(task);
  const joined = [
    ...groups.map(({ members }) => members.map((task) => [task])),
    ...(options.batch ? toBatches(sorted, mayShare) : []).map((batch) => [batch]),
  ];
  const stagesOf = new Map<string, PlanTask[][]>();
  for (const stages of joined) for (const stage of stages) for (const { id } of stage) stagesOf.set(id, stages);
  const unitOf = (id: string) => stagesOf.get(id)?.[0]?.[0]?.id ?? id;
  const toUnit = (edge: Edge) => ({ ...edge, on: unitOf(edge.on) });

  const firsts = tasks.filter(({ id }) => unitOf(id) === id);
  return firsts.map((task) => {
    const { id } = task;
    const stages = stagesOf.get(id) ?? [[task]];
    const members = stages.flat();
    const edges = members.flatMap(edgesOf);
    const outward = edges.map(toUnit).filter((edge) => edge.on !== id);
    return { id, stages, files: filesOf(members), edges: distinctEdges(outward) };
  });
}

function filesOf(tasks: PlanTask[]): string[] {
  return tasks.every((task) => task.files.length) ? [...new Set(tasks.flatMap((task) => task.files))] : [];
}

/** Whether it is an agent's work, and not a person's. */
export function isBuilt({ stages }: Unit): boolean {
  return stages[0]?.[0]?.kind !== "manual";
}

/** Whether a task is so small that its reviews would cost more than its work. */
export function isTiny(task: PlanTask): boolean {
  const plain = task.kind === "build" && Object.keys(task.fields).length === 0;
  return plain && task.text.length <= 400 && task.files.length <= 2;
}

/** Runs of neighbours that may share a builder. */
function toBatches(tasks: PlanTask[], mayShare: (task: PlanTask) => boolean): PlanTask[][] {
  const batches: PlanTask[][] = [];
  let open: PlanTask[] = [];
  for (const task of tasks) {
    const shares = mayShare(task);
    if (!shares || open.length === BATCH_SIZE || open[0]?.setting !== task.setting) open = [];
    if (shares) open.push(task);
    if (open.length === 2) batches.push(open);
  }
  return batches;
}

/** Gives each task's edges once the groups are drawn together. */
function edgesAround(
  groups: TestFirstGroup[],
  tasks: PlanTask[],
  leftOut: ReadonlySet<string>,
): (task: PlanTask) => Edge[] {
  const edgesOf = new Map(tasks.map((task) => [task.id, task.edges]));
  for (const group of groups) untangle(group, edgesOf, leftOut);
  followGroups(groups, edgesOf);
  return (task) => edgesOf.get(task.id) ?? [];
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
  for (const [id, edges] of edgesOf) {
    const regained = edges.flatMap((edge) => {
      const on = unitAround.get(edge.on);
      return on && on !== unitAround.get(id) ? [{ ...edge, on }] : [];
    });
    edgesOf.set(id, [...edges, ...regained]);
  }
}
