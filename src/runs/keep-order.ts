// The order that the sequencer found, carried over an edit to the plan.
import type { Revised } from "../core/events.ts";
import type { RunState } from "../core/state.ts";
import { taskOf } from "../core/tasks.ts";
import { distinctEdges, followEdges, topological } from "../plan/graph.ts";
import type { Edge, Sequenced, Unit } from "../plan/plan.ts";
import { resequence } from "../plan/sequence.ts";

type Tasks = Revised["tasks"];

/**
 * What the sequencer said of an unchanged task still holds. It has not seen a task that is new, changed or moved
 * ahead, so the plan's own order holds around those. Where the two contradict each other, the plan's order stands.
 */
export function keepOrder(state: RunState, tasks: Tasks): Tasks {
  const placed = resequence(
    tasks.map(({ unit }) => unit),
    earlierAnswer(state, tasks),
  );
  if (!placed) return tasks;
  const oldPlaces = tasks.map(({ was, changed }) =>
    was === undefined || changed ? Number.POSITIVE_INFINITY : (state.order.get(was)?.index ?? 0),
  );
  const ordered = tasks.map((task, index) => {
    const unseen = followsByDefault(task.unit)
      ? tasks.filter((_, other) => other < index && (oldPlaces[other] ?? 0) > (oldPlaces[index] ?? 0))
      : [];
    const { files, edges } = placed[index] ?? task.unit;
    const added = unseen.map(({ unit }): Edge => ({ on: unit.id, reason: "order" }));
    return { ...task, unit: { ...task.unit, files, edges: distinctEdges([...edges, ...added]) } };
  });
  return topological(ordered.map(({ unit }) => unit)) ? ordered : tasks;
}

/** The sequencer's answer for the unchanged tasks that it placed, in the edited plan's ids. */
function earlierAnswer(state: RunState, tasks: Tasks): Sequenced[] {
  const renamed = new Map(tasks.map(({ was, unit }) => [was, unit.id]));
  return tasks.flatMap(({ unit, was, changed }) => {
    const old = was === undefined || changed ? undefined : taskOf(state, was).unit;
    if (!old || followsByDefault(old)) return [];
    // A task that has left the plan passes on what it followed.
    const learned = old.edges.filter(({ reason }) => reason === "sequencer" || reason === "needs");
    const edges = followEdges(learned, (on) => (renamed.has(on) ? undefined : taskOf(state, on).unit.edges));
    const dependsOn = edges.flatMap(({ on }) => renamed.get(on) ?? []);
    return unit.stages.flat().map(({ id }) => ({ id, dependsOn, files: old.files }));
  });
}

function followsByDefault({ edges }: Unit): boolean {
  return edges.some(({ reason }) => reason === "order");
}
