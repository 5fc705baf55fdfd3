// A second look at what a reader left out. It is named to the person, or the plan is refused.
import type { Reading, Span } from "../markdown/assemble.ts";
import {
  ancestry,
  boxesIn,
  type Document,
  headingWords,
  isBackground,
  isPhase,
  type Section,
  sectionOf,
  workBoxes,
} from "../markdown/document.ts";
import { isProse, type Line } from "../markdown/lines.ts";
import { claimsDone, hintsDone, saysBegun, saysDone } from "../markdown/status.ts";
import { type Numbered, numberedOf, taskStartOf } from "../markdown/syntax.ts";
import type { Doubt, Draft } from "../outline.ts";
import { stepLists } from "./plan-mode.ts";
import { taskRows } from "./tables.ts";

/** A list item, after any bracket that is no checkbox. */
const ITEM = /^(?:[-*+]|\d+\.)\s+(?:\[[^\]]*\]\s)?(.*)/;

/** The task that each line is in. */
type SpanAt = (Span | undefined)[];

/** Dialects that no tool writes, so that their authors keep work and progress anywhere. */
const FREE_FORM = new Set(["plan-mode", "checklist", "table"]);
const NUMBERED_ROW = /^\|[^|]*\d/;
const MORE_WORK = /\b(?:backlog|tasks|to-?dos?|next steps|remaining work)$/i;

/** The lines that look like open tasks, but are neither a task nor part of one, nor a second mention of one. */
export function passedOver(document: Document, { dialect, spans }: Reading): Line[] {
  const { lines, boxAt, sectionAt } = document;
  const spanAt = spansByLine(document, spans);
  const tasks = new Map(spans.map((span) => [nameOf(document, span), span]));
  const holders = new Set(spans.flatMap((span) => ancestry(sectionAt[span.start])));
  const peers = new Set(
    spans.flatMap(({ start, id }) => (id && sectionAt[start]?.start === start ? [sectionAt[start].parent] : [])),
  );
  const listed = new Set(
    otherLists(document)
      .flat()
      .map(({ start }) => start),
  );
  const prefix = /^\D*/.exec(spans[0]?.id ?? "")?.[0];

  // In a free-form plan, a list among or after the tasks may be more work, unless its heading says otherwise.
  const listsAfterTasks = (section: Section): boolean =>
    FREE_FORM.has(dialect) &&
    section.start > (spans[0]?.start ?? 0) &&
    (!section.parent || holders.has(section.parent)) &&
    !isBackground(section) &&
    lines
      .slice(section.start, section.end)
      .some((line, at) => isProse(line) && !boxAt[section.start + at] && /^(?:[-*+]|\d+\.) |^\|/.test(line.text));
  const isLostHeading = (section: Section): boolean => {
    const { numbered, parent, level, start } = section;
    const givesDetail = numbered && tasks.get(keyOf(numbered))?.form === "item";
    // A bare number marks a task only beside sections that were taken as tasks.
    const hasTaskId = numbered && (numbered.noun !== "number" || peers.has(parent));
    const mayBeWork = (MORE_WORK.test(headingWords(section)) || listsAfterTasks(section)) && !claimsDone(section.line);
    return level > 1 && (hasTaskId || mayBeWork || listed.has(start)) && !holders.has(section) && !givesDetail;
  };
  const isLostItem = (line: Line, at: number): boolean => {
    const box = boxAt[at];
    const item = numberedOf(box?.text ?? ITEM.exec(line.text)?.[1] ?? "");
    if (box?.done || (item && item.noun !== "number" && tasks.has(keyOf(item)))) return false;
    // An item that has a task's id but no box reads as more of the task above it.
    const hasTaskId = item?.noun === "task" || (item?.noun === "code" && prefix && item.id.startsWith(prefix));
    if (hasTaskId && !box) return true;
    // So does a plain item in a list of boxes.
    if (dialect === "checklist" && !box && ITEM.test(line.text) && boxAt[spanAt[at]?.start ?? -1]?.done) return true;
    return !spanAt[at] && (Boolean(box?.text) || listed.has(at));
  };
  return lines.filter((line, at) => {
    const [section, span] = [sectionAt[at], spanAt[at]];
    if (!isProse(line) || span?.start === at || span?.form === "section") return false;
    return section?.line === line ? isLostHeading(section) : isLostItem(line, at);
  });
}

/** Why the reading cannot be trusted, if something in the document contradicts it. */
export function doubtAbout(document: Document, reading: Reading, drafts: Draft[]): Doubt | undefined {
  const spanAt = spansByLine(document, reading.spans);
  const rival = rivalOf(document, reading, spanAt);
  if (rival) return { line: rival, reason: "the work could be here, or in another list of the plan" };
  const progress =
    unheededClaim(document, drafts) ??
    outOfOrder(document, drafts, spanAt) ??
    progressElsewhere(document, reading, drafts, spanAt);
  const reason = "this line says that work is done, but the tasks do not say which of them are";
  return progress && { line: progress.number, reason };
}

/** The line of a list of steps, a table of tasks or a phase's box that has no part in the tasks that were found. */
function rivalOf(document: Document, { dialect, noun }: Reading, spanAt: SpanAt): number | undefined {
  if (noun === "phase") {
    const inPhase = (line: Line) => ancestry(sectionOf(document, line)).some(isPhase);
    return workBoxes(document).find(({ line, done }) => !done && !spanAt[line.number - 1] && inPhase(line))?.line
      .number;
  }
  if (dialect !== "checklist" && dialect !== "table") return undefined;
  const isApart = (spans: Span[]) =>
    spans.length && !spans.some(({ start, end }) => spanAt.slice(start, end).some(Boolean));
  const [first] = otherLists(document).find(isApart) ?? [];
  return first && first.start + 1;
}

function otherLists(document: Document): Span[][] {
  return [taskRows(document), ...stepLists(document).map((list) => list.spans)];
}

/** A heading, a status or an open box that calls work done, though nothing in that work is ticked. */
function unheededClaim(document: Document, drafts: Draft[]): Line | undefined {
  // `undefined` stands for the whole plan.
  const sectionsAround = (numbers: number[]) =>
    new Set(numbers.flatMap((number) => [undefined, ...ancestry(document.sectionAt[number - 1])]));
  const starts = new Set(drafts.map(({ line }) => line));
  const withTasks = sectionsAround([...starts]);
  const withTicks = sectionsAround([
    ...document.boxes.flatMap(({ done, line }) => (done ? line.number : [])),
    ...drafts.flatMap(({ done, line }) => (done ? line : [])),
  ]);
  return statements(document).find((line) => {
    const [box, section] = [document.boxAt[line.number - 1], sectionOf(document, line)];
    if (box) return !box.done && starts.has(line.number) && saysDone(box.text.replace(/^✅/u, ""));
    return claimsDone(line) && withTasks.has(section) && !withTicks.has(section);
  });
}

/**
 * Work goes in order. A title that shows progress after an open task may be decoration, or that task may be done too.
 * Only boxes on both could settle it.
 */
function outOfOrder(document: Document, drafts: Draft[], spanAt: SpanAt): Line | undefined {
  const first = drafts.find(({ done, optional }) => !done && !optional);
  if (!first) return undefined;
  return drafts
    .flatMap(({ line }) => (line > first.line && spanAt[line - 1]) || [])
    .filter((span) => !span.marks && !(first.ticks.length && boxesIn(document, span).length))
    .flatMap(({ start }) => [...ancestry(document.sectionAt[start]).map(({ line }) => line), document.lines[start]])
    .find((line) => line && line.number > first.line && saysBegun(line.text));
}

/** Tasks that have no box or status look open for ever. If their progress is kept elsewhere, finished work would be redone. */
function progressElsewhere(
  document: Document,
  { dialect }: Reading,
  drafts: Draft[],
  spanAt: SpanAt,
): Line | undefined {
  const unmarked = new Set(
    drafts.flatMap(({ done, ticks, line }) => (done || ticks.length ? [] : (spanAt[line - 1] ?? []))),
  );
  if (!unmarked.size) return undefined;
  const names = new Set([...unmarked].map((span) => nameOf(document, span)));
  const someDone = drafts.some((draft) => draft.done);

  return statements(document).find((line) => {
    const { text } = line;
    const [span, section, box] = [spanAt[line.number - 1], sectionOf(document, line), document.boxAt[line.number - 1]];
    // Authors tick criteria and expected results too, and in a plan of numbered tasks, their own check of it.
    const hints = FREE_FORM.has(dialect)
      ? hintsDone(text) && (box || !isBackground(section))
      : NUMBERED_ROW.test(text) && hintsDone(text);
    if (span) return unmarked.has(span) && (hints || (claimsDone(line) && section === document.sectionAt[span.start]));
    const named = numberedOf(box?.text ?? text);
    if (named && names.has(keyOf(named)) && hintsDone(text)) return true;
    const ofWholePlan = (section?.level ?? 1) === 1;
    if (someDone) return ofWholePlan && claimsDone(line);
    return hints || claimsDone(line) || (ofWholePlan && !text.startsWith("#") && saysBegun(text));
  });
}

function statements({ frontMatter, lines }: Document): Line[] {
  return [...frontMatter.flat(), ...lines.filter(isProse)];
}

function spansByLine({ lines }: Document, spans: Span[]): SpanAt {
  const spanAt: SpanAt = new Array(lines.length).fill(undefined);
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
