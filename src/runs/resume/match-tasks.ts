// Which of a run's tasks each task of its edited plan is. An edit may renumber tasks, and titles repeat.
import type { Revised } from "../../core/events.ts";
import type { RunState, TaskSeed, TaskState } from "../../core/state.ts";
import { hasLanded, partsOf } from "../../core/tasks.ts";
import type { PlanTask } from "../../plan/plan.ts";
import { sameTask } from "../../plan/tick.ts";

interface OldTask {
  task: TaskState;
  part: PlanTask;
}

/** By the id in the edited plan. */
export type Matches = Map<string, OldTask>;

/** Makes the surest matches first, so that a new task cannot take the place of an old one that is still in the plan. */
export function matchTasks(edited: PlanTask[], state: RunState): Matches {
  const matches: Matches = new Map();
  let left = state.tasks.filter(({ added }) => !added).flatMap((task) => partsOf(task).map((part) => ({ task, part })));
  const pair = (
    keyOf: (task: PlanTask) => string | undefined,
    choose = (_: OldTask, free: PlanTask[]): PlanTask | undefined => free[0],
  ): void => {
    const groups = new Map<string | undefined, PlanTask[]>();
    for (const task of edited.filter(({ id }) => !matches.has(id))) {
      const key = keyOf(task);
      if (key !== undefined) groups.set(key, [...(groups.get(key) ?? []), task]);
    }
    left = left.filter((old) => {
      const free = (groups.get(keyOf(old.part)) ?? []).filter(({ id }) => !matches.has(id));
      const chosen = choose(old, free);
      if (chosen) matches.set(chosen.id, old);
      return !chosen;
    });
  };
  pair((task) => JSON.stringify([task.title, wordsOf(task), task.setting]));
  pair((task) => JSON.stringify([task.title, wordsOf(task)]));
  pair((task) => task.title, mostAlike);
  // A task that was only given a new title.
  pair((task) => (wordsOf(task).length > 0 ? JSON.stringify([task.id, wordsOf(task)]) : undefined));
  return matches;
}

/** A task that matches a landed one is never built. So it must share most of its words, and name no other file. */
function mostAlike({ task, part }: OldTask, namesakes: PlanTask[]): PlanTask | undefined {
  const old = new Set(wordsOf(part));
  const scored = namesakes.map((namesake) => {
    const words = new Set(wordsOf(namesake));
    const shared = [...words].filter((word) => old.has(word)).length;
    return { namesake, likeness: shared / Math.max(words.size, old.size, 1) };
  });
  const possible = scored.filter(
    ({ namesake, likeness }) =>
      !hasLanded(task) || (likeness > 0.5 && namesake.files.every((file) => part.files.includes(file))),
  );
  return possible.sort((a, b) => b.likeness - a.likeness)[0]?.namesake;
}

/** The words below a task's title, without its bullets and tick boxes. */
function wordsOf({ text }: PlanTask): string[] {
  return text
    .replace(/^.*|\[[xX]\]/g, "")
    .split(/\s+/)
    .filter((word) => /[\p{L}\p{N}]/u.test(word));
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
      .find((task) => task && (hasLanded(task) || !kept.has(task.id)));
    if (!old) {
      if (!matches.has(id)) changes.push(`Task ${id} is new.`);
      return seed;
    }
    kept.add(old.id);
    const edited = parts.some((part) => {
      const was = matches.get(part.id);
      return was?.task !== old || !sameTask(part, was.part);
    });
    if (hasLanded(old)) {
      if (edited) {
        changes.push(
          `Task ${id} changed after it landed, and is not redone. To build the difference, add it as a task.`,
        );
      }
      return { ...seed, was: old.id };
    }
    const changed = edited || titlesOf(parts) !== titlesOf(partsOf(old));
    if (changed) changes.push(`Task ${id} changed${old.work ? "; a new builder goes on from its work so far" : ""}.`);
    return { ...seed, was: old.id, changed };
  });

  // Landed and added tasks stay in the run although the plan lacks them, under another id if theirs is taken.
  const ids = new Set(tasks.map(({ unit }) => unit.id));
  const matched = new Set([...matches.values()].map(({ task }) => task.id));
  for (const { id, unit, role, end, added, merge } of state.tasks.filter((task) => !kept.has(task.id))) {
    if (end?.kind === "landed" || id === state.final.fixTask || added) {
      let free = id;
      while (ids.has(free)) free = `was-${free}`;
      ids.add(free);
      const stages = unit.stages.map((stage) =>
        stage.map((part) => ({ ...part, id: part.id === id ? free : `was-${part.id}` })),
      );
      // An amendment follows all that comes before it.
      const edges =
        added && !merge && !end ? tasks.map((task) => ({ on: task.unit.id, reason: "stated" as const })) : [];
      tasks.push({ unit: { ...unit, id: free, stages, edges }, role, was: id });
    } else if (!matched.has(id)) changes.push(`"${unit.stages[0]?.[0]?.title}" is no longer in the plan.`);
  }
  return { tasks, changes };
}

/** By the former id of each task of the plan, the task of the run that now builds it. */
export function movesOf(seeds: TaskSeed[], matches: Matches): Record<string, string> {
  const moves = seeds.flatMap((seed) =>
    partsOf(seed).flatMap(({ id }) => {
      const old = matches.get(id);
      return old ? [[old.part.id, seed.unit.id]] : [];
    }),
  );
  return Object.fromEntries(moves);
}

function titlesOf(parts: PlanTask[]): string {
  return parts.map(({ title }) => title).join();
}
