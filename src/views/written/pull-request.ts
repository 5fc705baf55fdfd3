import type { RunDetails, TaskDetails } from "../details.ts";
import { type NoteKind, notesOf, reasonsOf } from "../notes.ts";
import { proofsOf } from "../proof.ts";
import type { Words } from "../words.ts";
import { type Block, labelled, list, paragraph, section, type Text } from "./document.ts";
import { findingText, noteList, placeOf, progressFacts } from "./parts.ts";
import { proofLines } from "./run-report.ts";

/** What a reader may disagree with. Rejections that were mended, and failed turns, are for the run's own report. */
const WORTH_A_LOOK: NoteKind[] = ["declared", "deviation", "openIssue", "judgmentCall", "coordinator", "fact", "flaky"];

/**
 * What was built, what needs the reader's attention, and the proof. It may be public, so it has no notices, agent
 * commands or output, which can name the person's own files.
 */
export function pullRequestBody(run: RunDetails, words: Words): Block[] {
  const landed = { ...run, tasks: run.tasks.filter(({ status }) => status === "landed") };
  const notes = notesOf(landed, words);
  const missing = run.tasks
    .filter(({ status, leftOut }) => status !== "landed" && !leftOut)
    .map(({ id, title, status }) => `${words.task(id)} (${words.status[status]}): ${title}`);
  const untested = landed.tasks.filter(({ tested }) => tested === false).map(({ id }) => id);
  const findings = [...landed.tasks, run.whole].flatMap((each) => each.findings);
  const survivors = proofsOf(landed).flatMap(({ proof }) => proof.mutants.survived);
  return [
    ...section(words.built, list(landed.tasks.map(builtBy)), paragraph(progressFacts(run, words).join(" · "))),
    ...section(
      words.attention,
      paragraph(run.status !== "done" && { strong: words.notDone }),
      paragraph(run.baseline?.passed === false && words.redBaseline),
      labelled(words.notLanded, list(missing)),
      paragraph(untested.length > 0 && `${words.task(untested.join(", "))}: ${words.noTests}`),
      labelled(
        words.findings,
        list(findings.flatMap((each) => (each.state === "closed" ? [] : [findingText(each, words)]))),
      ),
      labelled(words.survivors, list(survivors.map((mutant) => [...placeOf(mutant), " ", { code: mutant.change }]))),
      ...WORTH_A_LOOK.map((kind) => labelled(words.note[kind], noteList(notes, kind, words))),
    ),
    ...section(
      words.proof,
      list([...proofLines(landed, words), ...lastTests(landed, words)]),
      paragraph(run.final?.status === "passed" && words.finalPassed),
      paragraph(run.rejections > 0 && words.rejections(run.rejections)),
    ),
  ];
}

function builtBy({ title, commit, reports }: TaskDetails): Text {
  const summary = reports.map((report) => report.summary).join(" ");
  return [{ strong: title }, ...(commit ? [" (", { code: commit.slice(0, 8) }, ")"] : []), summary && `: ${summary}`];
}

/** The commands that passed on the tree that is proposed. */
function lastTests({ tasks, whole, head }: RunDetails, words: Words): string[] {
  const verdicts = [tasks.find(({ commit }) => commit === head)?.verdicts ?? {}, whole.verdicts].flatMap(Object.values);
  return [...new Set(verdicts.flatMap(({ check }) => reasonsOf({ passed: true, check }, words)))];
}
