import type { RunDetails, TaskDetails } from "../details.ts";
import type { ReportedKind } from "../notes.ts";
import type { Words } from "../words.ts";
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
import { evidenceText, gateBlocks, obstacles, placeOf, remarkText, statusLine } from "./parts.ts";
import { type Contribution, type MergedFinding, type Synthesis, synthesise } from "./synthesis.ts";

/** The report goes into the calling agent's context, so a table cell lists only this many items. The JSON has all. */
const NAMED_IN_A_CELL = 8;

/** The report of `spawn` and `review`. It has all four sections even where one is empty, since that is news too. */
export function synthesisReport(run: RunDetails, words: Words): Section {
  const synthesis = synthesise(run);
  const { contributions, findings } = synthesis;
  const { agent, artifact, evidence } = words.column;
  const rows = contributions.map((each, index) => contributionRow(each, run.tasks[index], words));
  const findingList = (security: boolean): Block[] =>
    list(findings.filter((finding) => finding.security === security).map((finding) => mergedText(finding, words)));
  const ofTasks = (pick: (task: TaskDetails) => string[]): string[] =>
    run.tasks.flatMap((task) => pick(task).map((text) => `${words.task(task.id)}: ${text}`));
  const reported = (kind: ReportedKind): Block[] =>
    labelled(words.note[kind], list(ofTasks(({ reports }) => reports.at(-1)?.[`${kind}s`] ?? [])));

  const wasReviewed =
    Object.values(run.whole.verdicts).some(({ evidence }) => evidence) ||
    run.tasks.some((task) => task.specialist === "security" && task.review);
  const risks = [...findingList(true), ...labelled(words.note.fact, list(ofTasks((task) => task.facts)))];
  const left = [
    ...list([
      ...obstacles(run, words),
      ...ofTasks(({ verdicts }) => Object.values(verdicts).flatMap(({ problems = [] }) => problems.map(words.stored))),
    ]),
    ...disagreements(synthesis, words),
    ...reported("openIssue"),
  ];
  const blocks = [
    section(words.contributions, table([agent, artifact, evidence], rows)),
    section(
      words.integrated,
      statusLine(run, words, [findings.length > 0 ? words.findingCount(findings.length) : words.noFindings]),
      gateBlocks(run.whole.verdicts, words),
      summaries(contributions),
      labelled(words.findings, findingList(false)),
      reported("deviation"),
      reported("judgmentCall"),
      labelled(words.notices, list(run.notices.map(words.stored))),
    ),
    section(
      words.security,
      risks.length > 0 ? risks : paragraph(wasReviewed ? words.noSecurityFindings : words.noSecurityReview),
    ),
    section(words.remaining, left.length > 0 ? left : paragraph(words.none)),
  ];
  return { kind: "section", title: run.title, blocks: blocks.flat() };
}

function contributionRow(contribution: Contribution, task: TaskDetails | undefined, words: Words): Text[] {
  const { agent, status, files, commit, evidence } = contribution;
  if (status !== "landed") return [agent, { strong: words.status[task?.standing ?? status] }, ""];
  if (task?.review) {
    const { findings, verdict } = task.review;
    const without = verdict === "pass" ? words.noFindings : words.failed;
    const cited = evidence.length > 0 ? evidence.map(evidenceText) : findings.map(placeOf);
    return [agent, findings.length > 0 ? words.findingCount(findings.length) : without, cellOf(cited, "; ")];
  }
  if (!commit) return [agent, words.noChange, ""];
  const tests = task?.reports.at(-1)?.testsRun ?? [];
  const claimed = tests.map(({ command, result }) => [{ code: command }, `: ${result} (${words.byBuilder})`]);
  const paths = files.map((path) => ({ code: path }));
  return [agent, cellOf(paths, ", "), cellOf([[{ code: commit.slice(0, 8) }, ` ${words.inScope}`], ...claimed], "; ")];
}

/** A list of the one-line summaries, and then each longer one, such as a code map, as a block of its own. */
function summaries(contributions: Contribution[]): Block[] {
  const said = contributions.flatMap(({ agent, summary }) => (summary?.trim() ? { agent, text: summary.trim() } : []));
  const long = said.filter(({ text }) => text.includes("\n"));
  const short = said.filter((each) => !long.includes(each));
  return [
    ...list(short.map(({ agent, text }) => [{ strong: agent }, `: ${text}`])),
    ...long.flatMap(({ agent, text }) => labelled(agent, prose(text))),
  ];
}

function mergedText(finding: MergedFinding, words: Words): Text {
  const also = finding.also.map((message) => ` ${words.alsoPut}: ${message}`);
  return [...remarkText(finding, words), ` (${finding.by.join(", ")})`, ...also];
}

function disagreements({ contradictions, incomplete }: Synthesis, words: Words): Block[] {
  const disputes = contradictions.map((contradiction) => {
    const sides = contradiction.sides.map(
      ({ by, says, severity }) => `${by} (${severity ? words.severity[severity] : words.passed}): ${says}`,
    );
    return joined([...placeOf(contradiction), sides.join(" ↔ ")], " ");
  });
  return [
    ...labelled(words.contradictions, list(disputes)),
    ...labelled(words.incomplete, list(incomplete.map((remark) => [...remarkText(remark, words), ` (${remark.by})`]))),
  ];
}

function cellOf(texts: Text[], separator: string): Text {
  const more = texts.length - NAMED_IN_A_CELL;
  return joined([...texts.slice(0, NAMED_IN_A_CELL), ...(more > 0 ? [`+${more}`] : [])], separator);
}
