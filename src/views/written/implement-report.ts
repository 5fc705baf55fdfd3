import type { Report } from "../../core/results.ts";
import type { RunDetails } from "../details.ts";
import { commandLines, hadNothingToRun } from "../notes.ts";
import { describeAnswers, describeProof, proofsOf } from "../proof.ts";
import type { Words } from "../words.ts";
import { list, paragraph, prose, type Section, section, table } from "./document.ts";
import { failedOutput, findingText, obstacles, statusLine } from "./parts.ts";

/**
 * The report of `implement`. The engine itself saw the changed files and its own test runs. The rest is what the builder
 * reported, which the compliance review has judged.
 */
export function implementReport(run: RunDetails, words: Words): Section {
  const { files = [], reports = [], verdicts = {}, findings = [], facts = [] } = run.tasks[0] ?? {};
  const proof = proofsOf(run)[0]?.proof;
  const compliance = Object.values(verdicts).findLast(({ evidence }) => evidence);
  const checks = Object.values(verdicts).flatMap((verdict) => verdict.check ?? []);
  const check = checks.find(({ passed }) => !passed) ?? checks[0];
  const all = <Item>(pick: (report: Report) => Item[], key: (item: Item) => string = String): Item[] => [
    // A task that was reopened has several reports, and the later one holds.
    ...new Map(reports.flatMap(pick).map((item) => [key(item), item])).values(),
  ];
  const changes = new Map(reports.flatMap((report) => report.changedFiles).map(({ path, change }) => [path, change]));
  const mapping = all(
    (report) => report.planMapping,
    ({ item }) => item,
  ).map(({ item, status, reason = "" }) => [
    item,
    Object.hasOwn(words.mapping, status) ? (words.mapping[status] ?? "") : status,
    reason,
  ]);
  const deviations = all((report) => report.deviations);
  const acceptance = compliance?.passed
    ? [words.accepted, compliance.summary].filter(Boolean).join(": ")
    : words.notAccepted;
  const tests = [
    ...(check ? commandLines(check, words) : []).map((line) => `${line} (${words.byEngine})`),
    ...(reports.at(-1)?.testsRun ?? []).map(({ command, result }) => [
      { code: command },
      `: ${result} (${words.byBuilder})`,
    ]),
  ];
  const open = [
    ...obstacles(run, words),
    ...Object.values(verdicts).flatMap(({ problems = [] }) => problems.map(words.stored)),
    ...findings.filter(({ state }) => state !== "closed").map((finding) => findingText(finding, words)),
    ...(reports.at(-1)?.openIssues ?? []),
  ];
  const untested = check && hadNothingToRun(check);
  const blocks = [
    statusLine(run, words, [`${words.builder}: ${run.agent}`]),
    prose(reports.at(-1)?.summary),
    paragraph(proof && describeProof(proof, words.lang)),
    list(proof ? describeAnswers(proof, words.lang) : []),
    paragraph(untested && words.noTests),
    section(
      words.changedFiles,
      list(files.map((path) => [{ code: path }, changes.get(path) ? `: ${changes.get(path)}` : ""])),
    ),
    section(words.planMapping, table([words.column.item, words.column.status, words.column.reason], mapping)),
    section(words.note.deviation, list(deviations), paragraph(deviations.length > 0 && acceptance)),
    section(words.note.judgmentCall, list(all((report) => report.judgmentCalls))),
    section(
      words.testsRun,
      list(tests),
      failedOutput(check),
      paragraph(run.baseline?.passed === false && words.redBaseline),
    ),
    section(words.note.openIssue, list(open)),
    section(words.notices, list([...facts, ...run.notices.map(words.stored)])),
  ];
  return { kind: "section", title: words.implementation, blocks: blocks.flat() };
}
