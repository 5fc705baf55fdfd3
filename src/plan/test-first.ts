import type { PlanTask } from "./plan.ts";

export interface TestFirstGroup {
  /** Failing tests, the tasks that make them pass, and what lies between them in the graph. */
  members: PlanTask[];
  /** What lies between them too, but no agent builds. */
  between: PlanTask[];
}

/** The tasks that can only pass a check together. `sorted` is in topological order, and no two groups interleave in it. */
export function testFirstGroups(sorted: PlanTask[], runs: (task: PlanTask) => boolean): TestFirstGroup[] {
  const positions = new Map(sorted.flatMap((task, index) => (runs(task) ? [[task.id, index]] : [])));
  const groups: TestFirstGroup[] = [];
  const seeds = new Set<string>();
  let start = 0;
  let end = -1;
  let unpaired = false;
  for (const [index, task] of sorted.entries()) {
    if (!runs(task)) continue;
    if (task.kind === "failing-tests") {
      if (!seeds.size) start = index;
      seeds.add(task.id);
      unpaired ||= !task.passesWith;
      for (const id of task.passesWith ?? []) {
        const position = positions.get(id) ?? -1;
        if (position > index) seeds.add(id);
        end = Math.max(end, position);
      }
    } else if (unpaired && task.kind === "build") {
      seeds.add(task.id);
      unpaired = false;
    }
    if (seeds.size && !unpaired && index >= end) {
      groups.push(enclose(sorted.slice(start, index + 1), seeds, runs));
      seeds.clear();
    }
  }
  return groups;
}

function enclose(span: PlanTask[], seeds: Set<string>, runs: (task: PlanTask) => boolean): TestFirstGroup {
  const after = new Set(seeds);
  for (const task of span) if (task.edges.some(({ on }) => after.has(on))) after.add(task.id);
  const before = new Set(seeds);
  for (const task of span.toReversed()) if (before.has(task.id)) for (const { on } of task.edges) before.add(on);
  const enclosed = span.filter(({ id }) => after.has(id) && before.has(id));
  return { members: enclosed.filter(runs), between: enclosed.filter((task) => !runs(task)) };
}
