// Which report a run gets.
import type { RunDetails } from "../details.ts";
import { WORDS } from "../words.ts";
import type { Section } from "./document.ts";
import { implementReport } from "./implement-report.ts";
import { toMarkdown } from "./markdown.ts";
import { recordSections, runReport } from "./run-report.ts";
import { synthesisReport } from "./synthesis-report.ts";

/** What a run returns to its caller, as Markdown: the implement report, the synthesis, or else the run's report. */
export function resultText(details: RunDetails): string {
  return toMarkdown(recipeReport(details) ?? runReport(details, WORDS[details.lang]));
}

/** The result, with what a person who did not follow the run also wants: the evidence and the cost. */
export function fullReport(details: RunDetails): Section {
  const words = WORDS[details.lang];
  const result = recipeReport(details);
  if (!result) return runReport(details, words);
  return { ...result, blocks: [...result.blocks, ...recordSections(details, words)] };
}

/** Undefined where the recipe has no report of its own. */
function recipeReport(details: RunDetails): Section | undefined {
  const words = WORDS[details.lang];
  if (details.returns === "report") return implementReport(details, words);
  return details.returns === "synthesis" ? synthesisReport(details, words) : undefined;
}
