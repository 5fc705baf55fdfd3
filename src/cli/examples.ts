// What each command's help ends with.
import type { Command } from "commander";

const OVERVIEW = `
Examples:
  deputant demo                   See a whole run, with a scripted agent
  deputant check plan.md          See a plan's tasks and order
  deputant run plan.md            Build it, and get a verified branch
  deputant finish merge           Merge that branch

Exit codes: 0 done, 1 failed, 2 bad usage or set-up, 3 waiting for you, 130 interrupted.`;

/** The arguments of each example. */
const EXAMPLES: Record<string, string[]> = {
  demo: ["", "--wait"],
  check: ["specs/001-albums/tasks.md", "plan.md --mermaid"],
  plan: ['"Add CSV export to the reports page"'],
  run: ["plan.md", "plan.md --builder claude:sonnet --reviewer codex --max-cost 20 --detach"],
  resume: ["", "--max-rounds 8"],
  implement: ["brief.md", "- --builder claude:haiku < brief.md"],
  spawn: ["tasks.json --jobs 2"],
  review: ["", "--base main --lenses security,tests"],
  delegate: ['"List the unused exports in src/, as path:line."', '--run ID "Use UTC."   # answers the same agent'],
  list: ["--all"],
  status: ["--watch", "--run ID --json"],
  logs: ["--follow", "2"],
  diff: ["", "2"],
  report: ["> report.md", "--html report.html"],
  answer: ['3 "Use UTC everywhere."'],
  tell: ['2 "Keep the old flag working."'],
  approve: ["4"],
  retry: ["2", "2 --as-is   # after you have fixed its workspace"],
  skip: ["2"],
  cancel: ["", "--run ID"],
  finish: ["merge", "pr --into develop"],
  ui: ["--port 4000"],
  doctor: ["--json"],
  clean: ["--dry-run"],
  install: ["claude", "codex --builder claude:sonnet --max-cost 10", "codex --undo"],
  mcp: ["--agent claude:sonnet --call-timeout 10m"],
};

export function addExamples(program: Command): void {
  program.addHelpText("after", OVERVIEW);
  for (const command of program.commands) command.addHelpText("after", `\n${examplesOf(command)}`);
}

export function examplesOf(command: Command): string {
  const lines = (EXAMPLES[command.name()] ?? []).map((rest) => `  deputant ${command.name()} ${rest}`.trimEnd());
  return [lines.length === 1 ? "Example:" : "Examples:", ...lines].join("\n");
}
