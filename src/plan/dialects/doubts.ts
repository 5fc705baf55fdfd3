// A second look at what a reader left out. It is named to the person, or the plan is refused.
import type { Reading, Span } from "../markdown/assemble.ts";
import {
  ancestry,
  type Document,
  headingWords,
  isPhase,
  type Section,
  sectionOf,
  workBoxes,
} from "../markdown/document.ts";
import { isProse, type Line } from "../markdown/lines.ts";
import { saysDone, stateOf, statusOf } from "../markdown/status.ts";
import { type Numbered, numberedOf, taskStartOf } from "../markdown/syntax.ts";
import type { Draft } from "../outline.ts";
import { stepLists } from "./plan-mode.ts";
import { doneRow, taskRows } from "./tables.ts";

/** A list item, after any bracket that is no checkbox. */
const ITEM = /^(?:[-*+]|\d+\.)\s+(?:\[[^\]]*\]\s)?(.*)/;

const MORE_WORK = /\b(?:backlog|tasks|to-?dos?|next steps|remaining work)$/i;

/** The lines that look like open tasks, but are neither a task nor part of one, nor a second mention of one. */
export function passedOver(document: Document, { spans }: Reading): Line[] {
  const { lines, boxAt, sectionAt } = document;
  const spanAt = spansByLine(document, spans);
  const tasks = new Map(spans.map((span) => [nameOf(document, span), span]));
  const holders = new Set(spans.flatMap((span) => ancestry(sectionAt[span.start])));
  const peers = new Set(
    spans.flatMap(({ start, id }) => (id && sectionAt[start]?.start === start ? [sectionAt[start].parent] : [])),
  );
  const listed = new Set(
    [...taskRows(document), ...stepLists(document).flatMap((list) => list.spans)].map(({ start }) => start),
  );
  const prefix = /^\D*/.exec(spans[0]?.id ?? "")?.[0];

  const isLostHeading = (section: Section): boolean => {
    const { numbered, parent, level, start } = section;
    const givesDetail = numbered && tasks.get(keyOf(numbered))?.form === "item";
    // A bare number marks a task only beside sections that were taken as tasks.
    const hasTaskId = numbered && (numbered.noun !== "number" || peers.has(parent));
    const words = headingWords(section);
    const announcesWork = MORE_WORK.test(words) && stateOf(words) !== "done";
    return level > 1 && (hasTaskId || announcesWork || listed.has(start)) && !holders.has(section) && !givesDetail;
  };
  const isLostItem = (line: Line, at: number): boolean => {
    const box = boxAt[at];
    const item = numberedOf(box?.text ?? ITEM.exec(line.text)?.[1] ?? "");
    if (box?.done || (item && item.noun !== "number" && tasks.has(keyOf(item)))) return false;
    // An item that has a task's id but no box reads as more of the task above it.
    const hasTaskId = item?.noun === "task" || (item?.noun === "code" && prefix && item.id.startsWith(prefix));
    if (hasTaskId && !box) return true;
    return !spanAt[at] && (Boolean(box?.text) || listed.has(at));
  };
  return lines.filter((line, at) => {
    const [section, span] = [sectionAt[at], spanAt[at]];
    if (!isProse(line) || span?.start === at || span?.form === "section") return false;
    return section?.line === line ? isLostHeading(section) : isLostItem(line, at);
  });
}

/** Why the reading cannot be trusted, if something outside its tasks contradicts it. */
export function doubtAbout(document: Document, reading: Reading, drafts: Draft[]): Reading["doubt"] {
  const spanAt = spansByLine(document, reading.spans);
  const rival = ["checklist", "table"].includes(reading.dialect) && rivalOf(document, spanAt);
  if (rival) return { line: rival.start + 1, reason: `the work could be here, or in the ${reading.dialect}` };
  const stray =
    reading.noun === "phase" &&
    workBoxes(document).find(
      ({ line, done }) => !done && !spanAt[line.number - 1] && ancestry(sectionOf(document, line)).some(isPhase),
    );
  if (stray) return { line: stray.line.number, reason: "this box is in a phase, but not in one that reads as a task" };
  const progress = progressElsewhere(document, reading, drafts, spanAt);
  const reason = "this line says that work is done, but the tasks do not say which of them are";
  return progress && { line: progress.number, reason };
}

/** A list of steps or a table of tasks that has no part in the tasks that were found. */
function rivalOf(document: Document, spanAt: (Span | undefined)[]): Span | undefined {
  const isApart = (spans: Span[]) => !spans.some(({ start, end }) => spanAt.slice(start, end).some(Boolean));
  return [taskRows(document), ...stepLists(document).map((list) => list.spans)].find(
    (spans) => spans.length && isApart(spans),
  )?.[0];
}

/** Tasks that have no box or status look open for ever. If their progress is kept elsewhere, finished work would be redone. */
function progressElsewhere(
  document: Document,
  { dialect, spans }: Reading,
  drafts: Draft[],
  spanAt: (Span | undefined)[],
): Line | undefined {
  const unmarked = new Set(drafts.flatMap((draft) => (draft.done || draft.ticks.length ? [] : draft.line - 1)));
  const names = new Set(spans.filter(({ start }) => unmarked.has(start)).map((span) => nameOf(document, span)));
  const outside = document.lines.filter((line, at) => isProse(line) && !spanAt[at]);
  const ticked = outside.flatMap((line) => document.boxAt[line.number - 1] ?? []).filter((box) => box.done);
  const mention = ticked.find(({ text }) => {
    const item = numberedOf(text);
    return item && names.has(keyOf(item));
  });
  if (mention || !unmarked.size) return mention?.line;

  const claimsDone = (line: Line) => statusOf(line)?.done || (line.text.startsWith("# ") && saysDone(line.text));
  const ofWholePlan = outside.find((line) => (sectionOf(document, line)?.level ?? 1) === 1 && claimsDone(line));
  // A ✅ alone is no sign here: authors put one before each criterion.
  const ofStep = drafts
    .flatMap((draft) => (unmarked.has(draft.line - 1) ? draft.prose : []))
    .find(({ text }) => ITEM.test(text) && saysDone(text.replace(/[✅✓✔☑]|~~/gu, "")));
  if (ofWholePlan || ofStep || unmarked.size < drafts.length) return ofWholePlan ?? ofStep;
  // Beside numbered tasks, a ticked box is as likely to be the author's check of the plan.
  return outside.find(claimsDone) ?? doneRow(document) ?? (dialect === "plan-mode" ? ticked[0]?.line : undefined);
}

function spansByLine({ lines }: Document, spans: Span[]): (Span | undefined)[] {
  const spanAt = new Array<Span | undefined>(lines.length).fill(undefined);
  for (const span of spans) spanAt.fill(span, span.start, span.end);
  return spanAt;
}

function nameOf({ lines }: Document, { start, id, title }: Span): string {
  const line = lines[start];
  const numbered = (line && taskStartOf(line)) ?? numberedOf(id ?? title);
  return numbered ? keyOf(numbered) : `task ${id}`;
}

/** Such as "task 3" or "phase 2". */
function keyOf({ noun, id }: Numbered): string {
  return `${noun} ${id}`;
}
