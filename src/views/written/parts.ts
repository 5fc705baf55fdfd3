// What several kinds of report say in the same way.
import type { Evidence, Remark } from "../../core/results.ts";
import type { Finding, Verdicts } from "../../core/state.ts";
import type { CheckResult } from "../../vocabulary.ts";
import type { RunDetails } from "../details.ts";
import { formatCost, formatTime } from "../format.ts";
import type { Spend } from "../view.ts";
import { type Block, code, joined, list, paragraph, type Span, type Text } from "./document.ts";
import type { Words } from "./words.ts";

/** The run's status, then `facts`, its branch, time and cost, on one line. */
export function standing(run: RunDetails, words: Words, facts: Text[] = []): Block[] {
  const all: Text[] = [
    [`${words.column.status}: `, { strong: words.status[run.status] }],
    ...facts,
    ...(run.branch ? [[`${words.branch}: `, { code: run.branch }]] : []),
    `${words.time}: ${formatTime(run.elapsed)}`,
    `${words.column.cost}: ${costOf(run.usage, words)}`,
  ];
  return paragraph(joined(all, " · "));
}

export function costOf(spend: Spend, words: Words): string {
  return formatCost(spend).replace("unknown", words.unknown);
}

export function placeOf({ file, line }: { file?: string; line?: number }): Span[] {
  return file ? [{ code: line ? `${file}:${line}` : file }] : [];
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
    ` (${words.gate[finding.gate] ?? finding.gate}, ${words.state[finding.state]})`,
  ];
}

/** A line for each command. A set-up that passed says nothing of the change. */
export function commandLines({ runs }: CheckResult, words: Words): Span[][] {
  return runs
    .filter(({ kind, passed }) => kind !== "setup" || !passed)
    .map(({ command, passed, timedOut }) => [
      { code: command },
      `: ${timedOut ? words.timedOut : passed ? words.passed : words.failed}`,
    ]);
}

export function failedOutput(check?: CheckResult): Block[] {
  return code(check?.runs.find((run) => !run.passed)?.output);
}

/** Each gate's verdict, with what it rests on. */
export function gateBlocks(verdicts: Verdicts, words: Words): Block[] {
  return Object.entries(verdicts).flatMap(([gate, { passed, summary, problems = [], evidence = [], check }]) => {
    const untested = passed && check && commandLines(check, words).length === 0;
    const outcome = untested ? words.noTests : (check?.passed ?? passed) ? words.passed : words.failed;
    return [
      ...paragraph([{ strong: words.gate[gate] ?? gate }, `: ${outcome}${summary ? ` — ${summary}` : ""}`]),
      ...list([...problems, ...(check ? commandLines(check, words) : []), ...evidence.map(evidenceText)]),
      ...failedOutput(check),
    ];
  });
}

/** What keeps the run from being done, and so is the person's to settle. */
export function obstacles({ tasks, final, error, status }: RunDetails, words: Words): string[] {
  const stuck = (standing: string): boolean =>
    standing === "blocked" || standing === "waiting" || (standing === "pending" && status === "failed");
  return [
    ...tasks
      .filter((task) => !task.with && stuck(task.status))
      .map(({ id, status, question, detail }) =>
        [`${words.task(id)} (${words.status[status]}):`, question, detail].filter(Boolean).join(" "),
      ),
    ...(final?.reason ? [final.reason] : []),
    ...(error ? [error.message] : []),
  ];
}

export function decisionLines({ decisions }: RunDetails, words: Words): Text[] {
  return decisions.map(({ task, question, answer, by }) => [
    `${words.task(task)}: ${question ? `${question} ` : ""}`,
    { strong: words.decidedBy(words.by[by]) },
    `: ${answer}`,
  ]);
}
