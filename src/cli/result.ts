import type { Run, RunView } from "../index.ts";
import { printSummary } from "./follow.ts";
import type { Globals } from "./output.ts";

/** Prints how a run ended, in the form that its recipe promises. */
export async function printResult(run: Run, view: RunView, globals: Globals): Promise<void> {
  await printSummary(run, view, globals);
}
