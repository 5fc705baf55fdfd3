// What a plan leaves unclear. The person may settle a point, and the run goes on whether they do or not.
import type { NewEvent } from "./events.ts";
import type { OpenPoint, RunState } from "./state.ts";

/** More than a person would go through at a run's start. */
export const MOST_POINTS = 8;

export function pointId(index: number): string {
  return `Q${index + 1}`;
}

/** Those that an answer can still have an effect on. */
export function openPoints({ points, tasks }: RunState): OpenPoint[] {
  return tasks.every(({ end }) => end) ? [] : points.filter(({ open }) => open);
}

export function describePoint(id: string, text: string): string {
  return `The plan is unclear. ${text} To settle it: deputant answer ${id} "…"`;
}

/** The sequencer's contradictions, apart from those that it has raised before. */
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
