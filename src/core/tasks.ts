// Making, finding and changing a run's tasks. One task of a run is a unit, made of one or more of the plan's tasks: its parts.
import { remainingPaths, topological } from "../plan/graph.ts";
import type { PlanTask, Unit } from "../plan/plan.ts";
import { addUsage, tokensOf, type Usage } from "../vocabulary.ts";
import type { Report } from "./results.ts";
import type { Position, RunState, TaskSeed, TaskState } from "./state.ts";

export const NO_COUNTS: TaskState["counts"] = {
  rounds: 0,
  failedTurns: 0,
  answers: 0,
  conflicts: 0,
  tokens: 0,
  cost: 0,
};

export function newTask({ unit, role, leftOut, added, merge }: TaskSeed): TaskState {
  return {
    id: unit.id,
    unit,
    role,
    added,
    merge,
    end: leftOut && { kind: "skipped", why: leftOut },
    begun: false,
    approved: false,
    stage: 0,
    built: false,
    heard: 0,
    stale: false,
    reports: [],
    notes: [],
    stuck: false,
    reopened: false,
    landedFiles: [],
    findings: [],
    reviewed: {},
    failedReviews: [],
    counts: NO_COUNTS,
  };
}

/** The seed that the task came from. One that the person skipped may be retried, so it does not count as left out. */
export function seedOf({ unit, role, end }: TaskState): TaskSeed {
  return { unit, role, leftOut: end?.kind === "skipped" && end.why !== "person" ? end.why : undefined };
}

/** The first of `stem-1`, `stem-2` and so on that no task has. */
export function freeId(state: RunState, stem: string): string {
  let number = 1;
  while (findTask(state, `${stem}-${number}`)) number++;
  return `${stem}-${number}`;
}

/** The first merge that has not ended. Every other task waits for it, so that the head stays where it was merged. */
export function openMerge({ tasks }: RunState): TaskState | undefined {
  return tasks.find((task) => task.merge && !task.end);
}

/** A unit for work that comes from no plan. */
export function standaloneUnit(task: Pick<PlanTask, "id" | "title" | "text"> & Partial<PlanTask>): Unit {
  const part: PlanTask = {
    line: 1,
    setting: "",
    done: false,
    optional: false,
    kind: "build",
    files: [],
    edges: [],
    fields: {},
    ...task,
  };
  return { id: part.id, stages: [[part]], files: part.files, edges: part.edges };
}

/** The plan's tasks that a task of the run is made of. */
export function partsOf(task: { unit: Unit }): PlanTask[] {
  const { stages } = task.unit;
  return stages.length === 1 && stages[0] ? stages[0] : stages.flat();
}

/** The parts that its agent is responsible for now: those of the current stage, or all once every stage is built. */
export function currentParts(task: TaskState): PlanTask[] {
  return task.built ? partsOf(task) : (task.unit.stages[task.stage] ?? []);
}

export function taskOf(state: RunState, id: string): TaskState {
  const task = state.tasks[state.order.get(id)?.index ?? -1];
  if (!task) throw new Error(`The run has no task ${id}.`);
  return task;
}

/** `undefined` for a step that concerns the whole run. */
export function taskOfStep(state: RunState, { task }: { task?: string }): TaskState | undefined {
  return task === undefined ? undefined : taskOf(state, task);
}

/** Finds a task by the id of any of its parts. */
export function findTask(state: RunState, id: string): TaskState | undefined {
  const wanted = id.toLowerCase();
  return state.tasks.find((task) => partsOf(task).some((part) => part.id.toLowerCase() === wanted));
}

export function withTask(state: RunState, id: string, change: Partial<TaskState>): RunState {
  const task = taskOf(state, id);
  return { ...state, tasks: state.tasks.with(state.order.get(id)?.index ?? 0, { ...task, ...change }) };
}

/** Charges a turn's usage to the run and to its task. */
export function withUsage(before: RunState, step: { task?: string }, usage?: Usage): RunState {
  if (!usage) return before;
  const state = { ...before, usage: addUsage(before.usage, usage) };
  const task = taskOfStep(state, step);
  if (!task) return state;
  const { tokens, cost } = task.counts;
  return withTask(state, task.id, {
    counts: { ...task.counts, tokens: tokens + tokensOf(usage), cost: cost + (usage.cost ?? 0) },
  });
}

/** Call after changing edges, or which tasks exist or are skipped. `undefined` for a cycle or a stray edge. */
export function withOrder(state: RunState): RunState | undefined {
  const units = state.tasks.map((task) => task.unit);
  const sorted = topological(units);
  if (!sorted) return undefined;

  const ranks = remainingPaths(units);
  const indexes = new Map(units.map((unit, index) => [unit.id, index]));
  if (units.some(({ edges }) => edges.some(({ on }) => !indexes.has(on)))) return undefined;
  const order = new Map<string, Position>();
  // Edges that others imply are not stored. So a task that follows a skipped one has to follow what that one followed.
  const through = (id: string): string[] => {
    const position = order.get(id);
    return position && state.tasks[position.index]?.end?.kind === "skipped" ? position.after : [id];
  };
  for (const { id, edges } of sorted) {
    const after = [...new Set(edges.flatMap((edge) => through(edge.on)))];
    order.set(id, { index: indexes.get(id) ?? 0, after, rank: ranks.get(id) ?? 1 });
  }
  return { ...state, order };
}

export function dependenciesOf(state: RunState, task: TaskState): TaskState[] {
  return state.order.get(task.id)?.after.map((id) => taskOf(state, id)) ?? [];
}

/** Each stage's last report, as its builder gave it. */
export function lastReports({ reports }: TaskState): Report[] {
  return reports.flatMap((rounds) => rounds.slice(-1));
}

/** Each stage's last report, with the remarks that only an earlier round made. Nobody has said that those are settled. */
export function fullReports({ reports }: TaskState): Report[] {
  return reports.flatMap((rounds) =>
    rounds.slice(-1).map((last) => {
      const all = (key: "deviations" | "judgmentCalls" | "openIssues"): string[] =>
        [...new Set(rounds.flatMap((report) => report[key]))].map((text) =>
          last[key].includes(text) ? text : `${text} (from an earlier round)`,
        );
      return {
        ...last,
        deviations: all("deviations"),
        judgmentCalls: all("judgmentCalls"),
        openIssues: all("openIssues"),
      };
    }),
  );
}

/** Whether its candidate has failed a gate. */
export function isRejected({ candidate }: TaskState): boolean {
  return Object.values(candidate?.verdicts ?? {}).some((verdict) => !verdict.passed);
}

export function isManual(task: TaskState): boolean {
  return partsOf(task)[0]?.kind === "manual";
}

export function hasLanded({ end }: TaskState): boolean {
  return end?.kind === "landed";
}

export function landedTasks({ tasks }: RunState): TaskState[] {
  return tasks.filter(hasLanded);
}

/** The landed tasks that brought a change of their own, as a merge or a read-only task does not. */
export function landedChanges(state: RunState): TaskState[] {
  return landedTasks(state).filter(({ role, merge }) => role === "builder" && !merge);
}

export function verifyCommands(tasks: TaskState[]): string[] {
  const parts = tasks.flatMap(partsOf).filter((part) => part.kind !== "manual");
  return [...new Set(parts.flatMap((part) => part.fields.verify ?? []))];
}

/** Whether the task has a decision beyond the run's first `heard` ones. */
export function hasNewDecision(state: RunState, id: string, heard: number): boolean {
  return state.decisions.slice(heard).some((decision) => decision.task === id);
}
