// What a plan leaves unclear. The person may settle a point, and the run goes on whether they do or not.
import type { Excerpt } from "../plan/plan.ts";
import type { NewEvent } from "./events.ts";
import type { OpenPoint, RunState } from "./state.ts";

/** A person would not go through more than these at a run's start. */
export const MOST_POINTS = 8;

export function pointId(index: number): string {
  return `Q${index + 1}`;
}

export function describeUndecided({ line, text }: Excerpt): string {
  return `Line ${line} is undecided: ${text}`;
}

/** Empty once every task has ended, since an answer would then change nothing. */
export function openPoints({ points, tasks }: RunState): OpenPoint[] {
  return tasks.every(({ end }) => end) ? [] : points.filter(({ open }) => open);
}

export function describePoint(id: string, text: string): string {
  return `The plan is unclear. ${text} To settle it: deputant answer ${id} "…"`;
}

/** Raises a point for each thing that was found unclear, unless it has been raised before. */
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

/** Closes the points that an edit of the plan has settled, and raises those that it has added. */
export function revisePoints(state: RunState, undecided: string[]): NewEvent[] {
  // An edit moves lines, so a point is known by its words.
  const wordsOf = (text: string): string => text.replace(/^Line \d+ /, "");
  const before = new Set(state.source.undecided?.map(wordsOf));
  const after = new Set(undecided.map(wordsOf));
  const settled = state.points.filter(
    ({ open, text }) => open && before.has(wordsOf(text)) && !after.has(wordsOf(text)),
  );
  const added = undecided.filter((text) => !before.has(wordsOf(text))).map((text) => ({ text, tasks: [] }));
  return [...settled.map(({ id }): NewEvent => ({ type: "point-closed", id })), ...raisePoints(state, added)];
}
