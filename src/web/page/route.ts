// What is on show lives in the address's fragment, so that reloading and going back both work.
import { useEffect, useState } from "preact/hooks";

export type Route = Partial<Record<"scope" | "run" | "tab" | "task" | "pane" | "finding" | "step", string>>;

/** Stands for the run as a whole where a task's id would. */
export const WHOLE = "*";

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const update = (): void => setRoute(current());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}

/** The address of this page with some of its route changed. */
export function to(change: Route): string {
  const entries = Object.entries({ ...current(), ...change }).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(entries)}`;
}

/** Opens a task's sheet, or with no task closes it. */
export function sheet(task?: string, more: Route = {}): Route {
  return { task, pane: undefined, finding: undefined, step: undefined, ...more };
}

export function go(change: Route, how: "assign" | "replace" = "assign"): void {
  location[how](to(change));
}

function current(): Route {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}
