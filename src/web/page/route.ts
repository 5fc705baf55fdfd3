// What is on show lives in the address's fragment, so that reloading and going back both work.
import { shared } from "./shared.ts";

export type Route = Partial<
  Record<"scope" | "run" | "tab" | "filter" | "page" | "task" | "pane" | "finding" | "step", string>
>;

/** Stands for the run as a whole where a task's id would. */
export const WHOLE = "*";

const route = shared(current());
addEventListener("hashchange", () => route.set(current()));

export const useRoute = route.use;

/** The address of this page with some of its route changed. */
export function to(change: Route): string {
  const entries = Object.entries({ ...current(), ...change }).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(entries)}`;
}

/** Opens a task's sheet, or with no task closes it. */
export function sheet(task?: string, more: Route = {}): Route {
  return { task, pane: undefined, finding: undefined, step: undefined, ...more };
}

export function otherRun(run: string): Route {
  return sheet(undefined, { run, tab: undefined, filter: undefined, page: undefined });
}

export function go(change: Route, how: "assign" | "replace" = "assign"): void {
  location[how](to(change));
  // Sooner than the event, so that a field that shows the route loses no keystroke.
  route.set(current());
}

function current(): Route {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}
