import { tokensOf } from "../../vocabulary.ts";
import type { RunDetails, TaskDetails } from "../details.ts";
import { type NoteKind, notesOf } from "../notes.ts";
import { describeProof, proofsOf } from "../proof.ts";
import type { Spend } from "../turns.ts";
import { costOf, type Words } from "../words.ts";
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
import { evidenceText, findingText, gateBlocks, noteList, obstacles, progressFacts, statusLine } from "./parts.ts";

/** What needs a person comes first, and each task's evidence last. */
export function runReport(run: RunDetails, words: Words): Section {
  const { column } = words;
  const untested = run.tasks.filter((task) => task.tested === false).map((task) => task.id);
  const rows = run.tasks.map((task) => [
    task.id,
    task.title,
    words.status[task.standing] + (task.tested === false ? ` (${words.untested})` : ""),
    task.commit ? { code: task.commit.slice(0, 8) } : "",
    String(task.round),
  ]);
  const blocks = [
    statusLine(run, words, progressFacts(run, words)),
    paragraph(run.baseline?.passed === false && words.redBaseline),
    section(words.decisionsLeft, list(obstacles(run, words))),
    section(words.tasks, table([column.task, column.title, column.status, column.commit, column.rounds], rows)),
    section(words.proof, list(proofLines(run, words))),
    section(words.untestedTasks, paragraph(untested.length > 0 && `${untested.join(", ")}: ${words.noTests}`)),
    section(words.findings, list(findingLines(run, words))),
    noteSections(run, words, ["declared", "deviation", "judgmentCall", "openIssue"]),
    section(words.notices, list(run.notices.map(words.stored))),
    recordSections(run, words),
  ];
  return { kind: "section", title: run.title, blocks: blocks.flat() };
}

/** How the result came about. */
export function recordSections(run: RunDetails, words: Words): Block[] {
  const whole = section(words.whole, gateBlocks(run.whole.verdicts, words));
  return [
    ...noteSections(run, words, ["coordinator", "person", "rejected", "failedTurn", "replaced", "flaky"]),
    ...costSection(run, words),
    ...section(words.column.evidence, whole, ...run.tasks.map((task) => taskSection(task, words))),
  ];
}

export function proofLines(run: RunDetails, words: Words): string[] {
  return proofsOf(run).map(
    ({ task, proof }) => `${task === undefined ? words.whole : words.task(task)}: ${describeProof(proof, words.lang)}`,
  );
}

function findingLines({ tasks, whole }: RunDetails, words: Words): Text[] {
  return [
    ...tasks.flatMap(({ id, findings }) =>
      findings.map((each) => [`${words.task(id)}: `, ...findingText(each, words)]),
    ),
    ...whole.findings.map((each) => findingText(each, words)),
  ];
}

function noteSections(run: RunDetails, words: Words, kinds: NoteKind[]): Block[] {
  const notes = notesOf(run, words);
  return kinds.flatMap((kind) => section(words.note[kind], noteList(notes, kind, words)));
}

function costSection({ tasks, usage, usageByRole }: RunDetails, words: Words): Block[] {
  const { column } = words;
  // A column is left out where no agent reported anything for it.
  const known = [true, true, tokensOf({ ...usage, cost: undefined }) > 0, usage.cost !== null || usage.knownCost > 0];
  const costTable = (name: string, rows: Text[][]): Block[] =>
    table(
      [name, column.calls, column.tokens, column.cost].filter((_, index) => known[index]),
      rows.map((cells) => cells.filter((_, index) => known[index])),
    );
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
    costTable(column.role, [...roles, row({ strong: words.total }, usage)]),
    costTable(column.task, paid),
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
    labelled(words.note.fact, list(facts)),
  );
}
