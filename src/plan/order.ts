import { distinctEdges, sortOrCycle } from "./graph.ts";
import { planError } from "./outline.ts";
import type { Edge } from "./plan.ts";
import { sharedFileEdges } from "./shared-files.ts";

/** A parallel group behind more tasks than this waits for its own first task, so that edges stay linear in number. */
const WIDEST_JOIN = 24;

interface Orderable {
  id: string;
  line: number;
  files: string[];
  rank: number;
  /** What the plan states. */
  edges: Edge[];
  /** Whether those are all of its dependencies. If not, it follows all earlier tasks. */
  complete: boolean;
  parallel?: string | undefined;
}

/** Each task's edges in the safe order. A task that depends on a later one pulls that one ahead of itself. */
export function safeOrder(tasks: Orderable[], name: string): Map<string, Edge[]> {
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
