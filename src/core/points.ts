// What a plan leaves unclear. The person may settle a point, and the run goes on whether they do or not.
import type { NewEvent } from "./events.ts";
import type { OpenPoint, RunState } from "./state.ts";

/** A person would not go through more than these at a run's start. */
export const MOST_POINTS = 8;

export function pointId(index: number): string {
  return `Q${index + 1}`;
}

/** Empty once every task has ended, since an answer would then change nothing. */
export function openPoints({ points, tasks }: RunState): OpenPoint[] {
  return tasks.every(({ end }) => end) ? [] : points.filter(({ open }) => open);
}

export function describePoint(id: string, text: string): string {
  return `The plan is unclear. ${text} To settle it: deputant answer ${id} "…"`;
}

/** Raises a point for each contradiction that the sequencer found, unless it has been raised before. */
export function raisePoints({ points }: RunState, found: Pick<OpenPoint, "text" | "tasks">[]): NewEvent[] {
  const fresh = found.filter(({ text }) => !points.some((point) => point.text === text)).slice(0, MOST_POINTS);
  return fresh.flatMap((point, index): NewEvent[] => {
    const id = pointId(points.length + index);
    return [
      { type: "point-raised", point: { ...point, id, open: true } },
      { type: "notice", text: describePoint(id, point.text) },
    ];
  });
}
