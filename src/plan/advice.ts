import { criticalPath, distinctEdges, followEdges, topological, waves } from "./graph.ts";
import type { Plan, PlanTask, Unit } from "./plan.ts";
import { needsSequencer } from "./sequence.ts";
import { isBuilt, isTiny, toUnits } from "./units.ts";

export interface Advice {
  verdict: "delegate" | "serial" | "by-hand" | "settle-first";
  /** Whole sentences. */
  reasons: string[];
  /** The ids of the units left to do. Those of one wave do not depend on each other. */
  waves: string[][];
  criticalPath: string[];
  /** If every gate passes at the first try. */
  agentCalls: number;
  /** The same with `--batch`. */
  batchedCalls: number;
  /** `--batch` would at least halve the calls. */
  suggestBatch: boolean;
}

type Judgement = Pick<Advice, "verdict" | "reasons">;

/** Whether a plan is worth handing to agents, and the least that it will take. */
export function advise(plan: Plan): Advice {
  const leftOut = new Set(plan.tasks.filter((task) => task.done || task.optional).map((task) => task.id));
  const tasks = plan.tasks.filter((task) => !leftOut.has(task.id) && task.kind !== "manual");
  const units = unitsLeft(plan, leftOut, false);
  const levels = waves(units);
  const sequenced = needsSequencer(units);
  const agentCalls = leastCalls(units, sequenced);
  const batches = unitsLeft(plan, leftOut, true);
  const batchedCalls = leastCalls(batches, needsSequencer(batches));
  return {
    ...judge(plan, tasks, levels, sequenced),
    waves: levels.map((wave) => wave.map((unit) => unit.id)),
    criticalPath: criticalPath(levels),
    agentCalls,
    batchedCalls,
    suggestBatch: agentCalls > 0 && batchedCalls * 2 <= agentCalls,
  };
}

/** `tasks` are those left for agents. */
function judge({ openPoints }: Plan, tasks: PlanTask[], levels: Unit[][], sequenced: boolean): Judgement {
  const say = (verdict: Advice["verdict"], ...reasons: string[]) => ({ verdict, reasons });
  if (!tasks.length) return say("by-hand", "No task is left for an agent.");
  if (openPoints.length) {
    const shown = openPoints.slice(0, 5).map(({ line, text }) => `Line ${line} is undecided: ${text}`);
    if (openPoints.length > 5) shown.push(`So are ${openPoints.length - 5} more lines.`);
    return say("settle-first", ...shown);
  }
  if (tasks.length === 1 && tasks.every(isTiny)) {
    return say("by-hand", "It is one tiny change: briefing and reviewing an agent would take longer than making it.");
  }
  const [hub] = filesSharedByAll(tasks);
  if (hub && tasks.length > 1 && tasks.every(isTiny)) {
    return say("by-hand", `The tasks are small and tightly coupled: every one of them changes ${hub}.`);
  }
  if (hub && tasks.length > 1) return say("serial", `Every task changes ${hub}, so no two can overlap.`);

  const widest = levels.reduce((most, wave) => Math.max(most, wave.length), 0);
  if (widest > 1) return say("delegate", `Up to ${widest} tasks are independent of each other.`);
  if (sequenced) {
    return say("delegate", "The plan leaves its order unstated; the sequencer may find tasks that can overlap.");
  }
  if (levels.length === 1) return say("delegate", "It is one change, large enough to be worth its reviews.");
  return say("serial", "Each task needs the one before it, so no two can overlap.");
}

function filesSharedByAll(tasks: PlanTask[]): string[] {
  return tasks.reduce((shared, task) => {
    const own = new Set(task.files);
    return shared.filter((file) => own.has(file));
  }, tasks[0]?.files ?? []);
}

/** The units that would run, with edges that pass through those that would not. */
function unitsLeft({ tasks }: Plan, leftOut: ReadonlySet<string>, batch: boolean): Unit[] {
  const units = toUnits(tasks, { batch, leftOut });
  const through = new Map<string, Unit["edges"]>();
  for (const unit of topological(units) ?? []) {
    const [first, second] = unit.edges;
    const inherited = first && !second ? through.get(first.on) : undefined;
    const reached = () => followEdges(unit.edges, (id) => through.get(id)).filter((edge) => !leftOut.has(edge.on));
    unit.edges = inherited ?? distinctEdges(reached());
    if (leftOut.has(unit.id)) through.set(unit.id, unit.edges);
  }
  return units.filter((unit) => !leftOut.has(unit.id));
}

/** A builder for each stage and two reviews for each unit, the sequencer where it is needed, and the final review. */
function leastCalls(units: Unit[], sequenced: boolean): number {
  const built = units.filter(isBuilt);
  if (!built.length) return 0;
  return built.reduce((calls, unit) => calls + unit.stages.length + 2, sequenced ? 2 : 1);
}
