// Which of a run's tasks each task of its edited plan is. Titles decide, since an edit may renumber them.
import type { Revised } from "../core/events.ts";
import type { RunState, TaskSeed, TaskState } from "../core/state.ts";
import { partsOf } from "../core/tasks.ts";
import type { PlanTask } from "../plan/plan.ts";
import { sameTask } from "../plan/tick.ts";

/** By the id in the edited plan. */
export type Matches = Map<string, { task: TaskState; part: PlanTask }>;

export function matchTasks(edited: PlanTask[], state: RunState): Matches {
  const matches: Matches = new Map();
  let left = state.tasks.flatMap((task) => partsOf(task).map((part) => ({ task, part })));
  const keys = [
    ({ id, title }: PlanTask) => `${id} ${title}`,
    ({ title }: PlanTask) => title,
    // A task that was only given a new title.
    ({ id, text }: PlanTask) =>
      text.trim().includes("\n") ? `${id} ${text.replace(/^.*|\[[ xX]\]|\s+/g, "")}` : undefined,
  ];
  for (const keyOf of keys) {
    const free = new Map(
      edited
        .filter(({ id }) => !matches.has(id))
        .reverse()
        .map((task) => [keyOf(task), task.id]),
    );
    free.delete(undefined);
    left = left.filter((old) => {
      const id = free.get(keyOf(old.part));
      if (id === undefined || matches.has(id)) return true;
      matches.set(id, old);
      return false;
    });
  }
  return matches;
}

/** The tasks of the `revised` event, and a sentence for each difference. */
export function compareTasks(
  state: RunState,
  seeds: TaskSeed[],
  matches: Matches,
): { tasks: Revised["tasks"]; changes: string[] } {
  const changes: string[] = [];
  const kept = new Set<string>();
  const tasks = seeds.map((seed): Revised["tasks"][number] => {
    const { id } = seed.unit;
    const parts = partsOf(seed);
    const old = parts
      .map((part) => matches.get(part.id)?.task)
      .find((task) => task && (task.end?.kind === "landed" || !kept.has(task.id)));
    if (!old) {
      if (!matches.has(id)) changes.push(`Task ${id} is new.`);
      return seed;
    }
    kept.add(old.id);
    const edited = parts.some((part) => {
      const was = matches.get(part.id);
      return was?.task !== old || !sameTask(part, was.part);
    });
    if (old.end?.kind === "landed") {
      if (edited) changes.push(`Task ${id} changed after it landed, and is not redone.`);
      return { ...seed, was: old.id };
    }
    const changed = edited || titlesOf(parts) !== titlesOf(partsOf(old));
    if (changed) changes.push(`Task ${id} changed${old.work ? "; a new builder goes on from its work so far" : ""}.`);
    return { ...seed, was: old.id, changed };
  });

  const ids = new Set(tasks.map(({ unit }) => unit.id));
  const matched = new Set([...matches.values()].map(({ task }) => task.id));
  for (const { id, unit, role, end } of state.tasks.filter((task) => !kept.has(task.id))) {
    if (end?.kind === "landed" || id === state.final.fixTask) {
      let free = id;
      while (ids.has(free)) free = `was-${free}`;
      ids.add(free);
      const stages = unit.stages.map((stage) =>
        stage.map((part) => ({ ...part, id: part.id === id ? free : `was-${part.id}` })),
      );
      tasks.push({ unit: { ...unit, id: free, stages, edges: [] }, role, was: id });
    } else if (!matched.has(id)) changes.push(`"${unit.stages[0]?.[0]?.title}" is no longer in the plan.`);
  }
  return { tasks, changes };
}

function titlesOf(parts: PlanTask[]): string {
  return parts.map(({ title }) => title).join();
}
