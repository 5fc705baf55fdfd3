import { describeFinding } from "../core/findings.ts";
import type { RunDetails } from "./details.ts";
import { formatSpend } from "./format.ts";

export function markdownReport(run: RunDetails): string {
  const tasks = run.tasks.map((task) =>
    [
      `## Task ${task.id}: ${task.title} (${task.status})`,
      ...task.findings.map((finding) => `- ${describeFinding(finding)}`),
    ].join("\n"),
  );
  return [`# ${run.title}`, `${run.status}, ${formatSpend(run.usage)}`, ...tasks].join("\n\n");
}
