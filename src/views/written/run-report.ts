import type { RunDetails, TaskDetails } from "../details.ts";
import { progressOf } from "../standing.ts";
import type { Spend } from "../view.ts";
import {
  type Block,
  joined,
  labelled,
  list,
  paragraph,
  prose,
  type Section,
  section,
  type Text,
  table,
} from "./document.ts";
import { costOf, decisionLines, evidenceText, findingText, gateBlocks, obstacles, standing } from "./parts.ts";
import type { Words } from "./words.ts";

/** What needs a person comes first, and each task's evidence last, since a long pull request body is cut. */
export function runReport(run: RunDetails, words: Words): Section {
  const { column } = words;
  const { landed, total } = progressOf(run);
  const untested = run.tasks.filter((task) => task.tested === false).map((task) => task.id);
  const reported = (key: "deviations" | "judgmentCalls" | "openIssues"): Block[] =>
    list(
      run.tasks.flatMap(({ id, reports }) =>
        reports.flatMap((each) => each[key].map((text) => `${words.task(id)}: ${text}`)),
      ),
    );
  const findings = [
    ...run.tasks.flatMap(({ id, findings }) =>
      findings.map((each) => [`${words.task(id)}: `, ...findingText(each, words)]),
    ),
    ...run.whole.findings.map((each) => findingText(each, words)),
  ];
  const rows = run.tasks.map((task) => [
    task.id,
    task.title,
    words.status[task.status] + (task.tested === false ? ` (${words.untested})` : ""),
    task.commit ? { code: task.commit.slice(0, 8) } : "",
    String(task.round),
  ]);
  const blocks = [
    standing(run, words, [words.progress(landed, total)]),
    paragraph(run.baseline?.passed === false && words.redBaseline),
    section(words.decisionsLeft, list(obstacles(run, words))),
    section(words.tasks, table([column.task, column.title, column.status, column.commit, column.rounds], rows)),
    section(words.untestedTasks, paragraph(untested.length > 0 && `${untested.join(", ")}: ${words.noTests}`)),
    section(words.findings, list(findings)),
    section(words.deviations, reported("deviations")),
    section(words.judgmentCalls, reported("judgmentCalls")),
    section(words.openIssues, reported("openIssues")),
    section(words.notices, list(run.notices)),
    recordSections(run, words),
  ];
  return { kind: "section", title: run.title, blocks: blocks.flat() };
}

/** How the result came about. */
export function recordSections(run: RunDetails, words: Words): Block[] {
  const whole = section(words.whole, gateBlocks(run.whole.verdicts, words));
  return [
    ...section(words.decisionsMade, list(decisionLines(run, words))),
    ...costSection(run, words),
    ...section(words.column.evidence, whole, ...run.tasks.map((task) => taskSection(task, words))),
  ];
}

function costSection({ tasks, usage, usageByRole }: RunDetails, words: Words): Block[] {
  const { column } = words;
  const head = [column.calls, column.tokens, column.cost];
  const row = (name: Text, spend: Spend): Text[] => [
    name,
    String(spend.turns),
    spend.tokens?.toLocaleString("en") ?? words.unknown,
    costOf(spend, words),
  ];
  const roles = Object.entries(usageByRole).map(([role, spend]) => row(role, spend));
  const paid = tasks.filter((task) => task.usage.turns > 0).map((task) => row(task.id, task.usage));
  return section(
    column.cost,
    table([column.role, ...head], [...roles, row({ strong: words.total }, usage)]),
    table([column.task, ...head], paid),
  );
}

function taskSection(task: TaskDetails, words: Words): Block[] {
  const { id, title, reports, result, review, files, verdicts, facts } = task;
  const changed = joined(
    files.map((path) => ({ code: path })),
    ", ",
  );
  return section(
    `${words.task(id)}: ${title}`,
    ...reports.map((report) => prose(report.summary)),
    prose(result),
    list(review?.evidence.map(evidenceText) ?? []),
    paragraph(files.length > 0 && [{ strong: words.changedFiles }, ": ", ...changed]),
    gateBlocks(verdicts, words),
    labelled(words.facts, list(facts)),
  );
}
