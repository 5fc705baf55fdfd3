import { distinctEdges, sortOrCycle } from "./graph.ts";
import { planError } from "./outline.ts";
import type { Edge, PlanTask } from "./plan.ts";
import { sharedFileEdges } from "./shared-files.ts";
import type { StatedOrder } from "./stated.ts";

/** A parallel group behind more tasks than this waits for its own first task, so that edges stay linear in number. */
const WIDEST_JOIN = 24;

/** Each task's edges in the safe order. A task that depends on a later one pulls that one ahead of itself. */
export function safeOrder(planned: PlanTask[], stated: StatedOrder[], name: string): Map<string, Edge[]> {
  const tasks = planned.map(({ id, line, files }, at) => {
    const { edges = [], complete = false, parallel, rank = 0 } = stated[at] ?? {};
    return { id, line, files, edges, complete, parallel, rank };
  });
  const result = sortOrCycle(tasks.toSorted((a, b) => a.rank - b.rank));
  if ("cycle" in result) {
    const ids = result.cycle.map((task) => task.id);
    const loop = [...(ids.length > 12 ? [...ids.slice(0, 11), "…"] : ids), ids[0]].join(" → ");
    const message = `these tasks depend on each other in a cycle: ${loop}.\nRemove one of the dependencies.`;
    throw planError(name, result.cycle[0]?.line ?? 1, message);
  }

  const shared = sharedFileEdges(result.sorted);
  const edgesOf = new Map<string, Edge[]>();
  const sinks = new Set<string>();
  let group: { key: string | undefined; follows: string[] } | undefined;
  for (const task of result.sorted) {
    if (!task.parallel || task.parallel !== group?.key) group = undefined;
    const follows = task.complete ? [] : (group?.follows ?? [...sinks]);
    if (!task.complete) group ??= { key: task.parallel, follows: follows.length > WIDEST_JOIN ? [task.id] : follows };

    const ordered = follows.map((on): Edge => ({ on, reason: "order" }));
    const edges = distinctEdges([...task.edges, ...(shared.get(task.id) ?? []), ...ordered]);
    for (const { on } of edges) sinks.delete(on);
    sinks.add(task.id);
    edgesOf.set(task.id, edges);
  }
  return edgesOf;
}
