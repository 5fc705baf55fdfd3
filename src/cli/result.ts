import { type Run, type RunDetails, type RunView, resultText, type Synthesis, synthesise } from "../index.ts";
import { summary } from "../report/summary.ts";
import { endsInSynthesis } from "../report/written/result.ts";
import { flagFor, printSummary } from "./follow.ts";
import { type Globals, print, say } from "./output.ts";

/** Prints how a run ended, in the form that its recipe promises. */
export async function printResult(run: Run, view: RunView, globals: Globals): Promise<void> {
  const promisesText = view.recipe === "implement" || endsInSynthesis(view);
  if (!promisesText || view.status === "running") return printSummary(run, view, globals);
  const details = run.details();
  if (globals.json) return printSummary(run, { ...view, ...resultData(details) }, globals);
  // What to type next goes to stderr, so that stdout can be saved as the report.
  print(globals, undefined, () => resultText(details));
  say(`\n${summary(view, await flagFor(run), await run.workspaces())}`);
}

/** What JSON output adds to a run: the result as Markdown, and a synthesis as data too. */
export function resultData(details: RunDetails): { report: string; synthesis?: Synthesis } {
  return { report: resultText(details), synthesis: endsInSynthesis(details) ? synthesise(details) : undefined };
}
