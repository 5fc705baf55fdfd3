import type { Settings } from "../../config/resolve.ts";
import type { Source, TaskSeed } from "../../core/state.ts";
import { DeputantError } from "../../errors.ts";
import type { Plan, PlanTask } from "../../plan/plan.ts";
import { toUnits } from "../../plan/units.ts";

/** A plan's tasks as a run's. `alone` names tasks that must not be grouped with others. */
export function seedsOf(
  plan: Plan,
  settings: Settings,
  selection: Source["selection"] = {},
  alone: string[] = [],
): TaskSeed[] {
  const only = selection.only && chosen(plan.tasks, selection.only);
  // Failing tests cannot land without the tasks that make them pass.
  for (const task of plan.tasks) if (only?.has(task.id)) for (const id of task.passesWith ?? []) only.add(id);
  const whyNot = (task: PlanTask): TaskSeed["leftOut"] => {
    if (task.done) return "done";
    if (only) return only.has(task.id) ? undefined : "not-selected";
    return task.optional && !selection.optional ? "optional" : undefined;
  };
  const reasons = new Map(plan.tasks.map((task) => [task.id, whyNot(task)]));
  const leftOut = new Set([...alone, ...plan.tasks.filter((task) => reasons.get(task.id)).map((task) => task.id)]);
  return toUnits(plan.tasks, { batch: settings.batch, leftOut }).map((unit) => ({
    unit,
    role: "builder",
    leftOut: reasons.get(unit.id),
  }));
}

/** Takes ids, and ranges such as `2-5`, in any letter case. */
function chosen(tasks: PlanTask[], ids: string[]): Set<string> {
  if (ids.length === 0) {
    throw new DeputantError("unknown-task", "--only names no task.\nGive ids such as 1,3-5, or leave it out.");
  }
  const positions = new Map(tasks.map((task, index) => [task.id.toLowerCase(), index]));
  return new Set(
    ids.flatMap((id) => {
      const ends = positions.has(id.toLowerCase()) ? [id] : id.split(/-|\.\./);
      const [from, to = from, ...more] = ends.map((end) => positions.get(end.toLowerCase()) ?? -1);
      if (from !== undefined && to !== undefined && from >= 0 && to >= from && more.length === 0) {
        return tasks.slice(from, to + 1).map((task) => task.id);
      }
      throw new DeputantError(
        "unknown-task",
        `--only names ${id}, which is no task of the plan.\nTasks in this plan: ${tasks[0]?.id} to ${tasks.at(-1)?.id}.`,
      );
    }),
  );
}

/** Whether both are the same tasks of the same text. */
export function sameWork(a: Pick<Source, "digest" | "selection">, b: typeof a): boolean {
  const picked = ({ selection }: typeof a): string => `${selection?.only} ${selection?.optional ?? false}`;
  return a.digest === b.digest && picked(a) === picked(b);
}
