// What several kinds of report say in the same way.
import type { Evidence, Remark } from "../../core/results.ts";
import type { Finding, Verdicts } from "../../core/state.ts";
import type { TaskStatus } from "../../core/status.ts";
import type { CheckResult } from "../../vocabulary.ts";
import type { RunDetails } from "../details.ts";
import { formatPlace, formatTime } from "../format.ts";
import { type Note, type NoteKind, outcomeOf, reasonsOf } from "../notes.ts";
import { branchOf, progressOf, tallyOf } from "../standing.ts";
import { costOf, gateName, type Words } from "../words.ts";
import { type Block, code, joined, list, paragraph, type Span, type Text } from "./document.ts";

/** The run's status, then `facts`, its branch, time and cost, on one line. */
export function statusLine(run: RunDetails, words: Words, facts: Text[] = []): Block[] {
  const branch = branchOf(run);
  const all: Text[] = [
    [`${words.column.status}: `, { strong: words.status[run.standing] }],
    ...facts,
    ...(branch ? [[`${words.branch}: `, { code: branch }]] : []),
    `${words.time}: ${formatTime(run.elapsed)}`,
    `${words.column.cost}: ${costOf(run.usage, words)}`,
  ];
  return paragraph(joined(all, " · "));
}

/** How many tasks have landed, and how the others stand. */
export function progressFacts(run: RunDetails, words: Words): string[] {
  const { landed, total } = progressOf(run);
  const others = tallyOf(run.tasks.filter(({ status }) => status !== "landed"));
  return [words.progress(landed, total), ...others.map(([each, count]) => words.tally(count, words.status[each]))];
}

export function placeOf(place: { file?: string; line?: number }): Span[] {
  return place.file ? [{ code: formatPlace(place) }] : [];
}

export function evidenceText(evidence: Evidence): Span[] {
  return [...placeOf(evidence), evidence.note && ` ${evidence.note}`];
}

export function remarkText(remark: Remark, words: Words): Span[] {
  return joined([{ strong: words.severity[remark.severity] }, ...placeOf(remark), remark.message], " ");
}

export function findingText(finding: Finding, words: Words): Span[] {
  return [
    `${finding.id} `,
    ...remarkText(finding, words),
    ` (${gateName(finding.gate, words)}, ${words.state[finding.state]})`,
  ];
}

export function failedOutput(check?: CheckResult): Block[] {
  return code(check?.runs.find((run) => !run.passed)?.output);
}

/** Each gate's verdict, with what it rests on. */
export function gateBlocks(verdicts: Verdicts, words: Words): Block[] {
  return Object.entries(verdicts).flatMap(([gate, verdict]) => {
    const { summary, evidence = [], check } = verdict;
    return [
      ...paragraph([
        { strong: gateName(gate, words) },
        `: ${outcomeOf(verdict, words)}${summary ? ` — ${summary}` : ""}`,
      ]),
      ...list([...reasonsOf(verdict, words), ...evidence.map(evidenceText)]),
      ...failedOutput(check),
    ];
  });
}

/** What keeps the run from being done, and so is the person's to settle. */
export function obstacles({ tasks, final, error, status, finished }: RunDetails, words: Words): string[] {
  if (finished) return [];
  const stuck = (task: TaskStatus): boolean =>
    task === "blocked" || task === "waiting" || (task === "pending" && status === "failed");
  return [
    ...tasks
      .filter((task) => !task.with && stuck(task.status))
      .map(({ id, status, question = "", detail = "" }) =>
        [`${words.task(id)} (${words.status[status]}):`, words.stored(question), words.stored(detail)]
          .filter(Boolean)
          .join(" "),
      ),
    ...(final?.reason ? [words.stored(final.reason)] : []),
    ...(error ? [error.message] : []),
  ];
}

/** The notes of one kind, a line each. */
export function noteList(notes: Note[], kind: NoteKind, words: Words): Block[] {
  const own = notes.filter((note) => note.kind === kind);
  return list(
    own.map(({ task, lead, lines }) => [
      `${task === undefined ? words.whole : words.task(task)}: `,
      ...(lead ? [{ strong: lead }, " — "] : []),
      ...joined(lines, " / "),
    ]),
  );
}
