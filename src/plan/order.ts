import { distinctEdges, sortOrCycle } from "./graph.ts";
import { planError } from "./outline.ts";
import type { Edge, PlanTask } from "./plan.ts";
import { sharedFileEdges } from "./shared-files.ts";
import type { StatedOrder } from "./stated.ts";

/** A parallel group behind more tasks than this waits for its own first task, so that edges stay linear in number. */
const WIDEST_JOIN = 24;

/** Gives each task its edges in the safe order. A task that depends on a later one pulls that one ahead of itself. */
export function orderSafely(planned: PlanTask[], stated: StatedOrder[], name: string): void {
  const tasks = planned.map((task, at) => {
    const { edges = [], complete = false, parallel, rank = 0 } = stated[at] ?? {};
    return { task, id: task.id, files: task.files, edges, complete, parallel, rank };
  });
  const result = sortOrCycle(tasks.sort((a, b) => a.rank - b.rank));
  if ("cycle" in result) {
    const ids = result.cycle.map((task) => task.id);
    const loop = [...(ids.length > 12 ? [...ids.slice(0, 11), "…"] : ids), ids[0]].join(" → ");
    const message = `these tasks depend on each other in a cycle: ${loop}.\nRemove one of the dependencies.`;
    throw planError(name, result.cycle[0]?.task.line ?? 1, message);
  }

  const shared = sharedFileEdges(result.sorted);
  const sinks = new Set<string>();
  let group: { key: string | undefined; follows: string[] } | undefined;
  for (const { task, id, edges, complete, parallel } of result.sorted) {
    if (!parallel || parallel !== group?.key) group = undefined;
    let all = edges.concat(shared.get(id) ?? []);
    if (!complete) {
      const follows = group?.follows ?? [...sinks];
      group ??= { key: parallel, follows: follows.length > WIDEST_JOIN ? [id] : follows };
      all = all.concat(follows.map((on): Edge => ({ on, reason: "order" })));
    }
    task.edges = distinctEdges(all);
    for (const { on } of task.edges) sinks.delete(on);
    sinks.add(id);
  }
}
