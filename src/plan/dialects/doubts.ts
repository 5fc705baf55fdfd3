// A second look at a reading. What it left out is named to the person, and what contradicts it gets the plan refused.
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
import { claimsDone, saysDone, showsProgress } from "../markdown/status.ts";
import { type Numbered, numberedOf, taskStartOf } from "../markdown/syntax.ts";
import type { Draft, Outline } from "../outline.ts";
import { stepLists } from "./plan-mode.ts";
import { taskRows } from "./tables.ts";

/** A list item, after any bracket that is no checkbox. */
const ITEM = /^(?:[-*+]|\d+\.)\s+(?:\[[^\]]*\]\s)?(.*)/;
const NUMBERED_ROW = /^\|[^|]*\d/;
const MORE_WORK = /\b(?:backlog|tasks|to-?dos?|next steps|remaining work)$/i;

/** A document, and what a reader made of it. */
interface Survey extends Document, Reading {
  drafts: Draft[];
  /** The span that each line is in. */
  spanAt: (Span | undefined)[];
  /** The spans by name, such as "task 3". */
  named: Map<string, Span>;
  /** The sections that hold a span. */
  holders: Set<Section>;
  /** Each table of tasks and list of steps, whether or not it was taken. */
  lists: Span[][];
  /** No tool writes the dialect, so work and progress may be kept anywhere. */
  freeForm: boolean;
}

export function secondLook(
  document: Document,
  reading: Reading,
  drafts: Draft[],
): Pick<Outline, "doubt" | "passedOver"> {
  const { dialect, spans } = reading;
  const spanAt: Survey["spanAt"] = document.lines.map(() => undefined);
  for (const span of spans) spanAt.fill(span, span.start, span.end);
  const survey: Survey = {
    ...document,
    ...reading,
    drafts,
    spanAt,
    named: new Map(spans.map((span) => [nameOf(document, span), span])),
    holders: new Set(spans.flatMap((span) => ancestry(document.sectionAt[span.start]))),
    lists: [taskRows(document), ...stepLists(document).map((list) => list.spans)],
    freeForm: ["plan-mode", "checklist", "table"].includes(dialect),
  };
  const doubtAt = (line: Line | undefined, reason: string) => line && { line: line.number, reason };
  const progress = unheededClaim(survey) ?? outOfOrder(survey) ?? progressElsewhere(survey);
  const doubt =
    reading.doubt ??
    doubtAt(rivalList(survey), "the work could be here, or in another list of the plan") ??
    doubtAt(progress, "this line says that work is done, but the tasks do not say which of them are");
  return { doubt, passedOver: passedOver(survey) };
}

/** The lines that look like open tasks, but are neither a task nor part of one, nor a second mention of one. */
function passedOver({ lines, boxAt, sectionAt, spans, spanAt, named, holders, lists, freeForm }: Survey): Line[] {
  const headed = spans.filter(({ start, id }) => id && sectionAt[start]?.start === start);
  const peers = new Set(headed.map(({ start }) => sectionAt[start]?.parent));
  const listed = new Set(lists.flat().map(({ start }) => start));
  const prefix = /^\D*/.exec(spans[0]?.id ?? "")?.[0];
  const isEntry = (line: Line) =>
    isProse(line) && !boxAt[line.number - 1] && (ITEM.test(line.text) || line.text[0] === "|");

  const isLostHeading = (section: Section): boolean => {
    const { numbered, parent, level, start, end, line } = section;
    if (level === 1 || holders.has(section) || named.get(keyOf(numbered))?.form === "item") return false;
    // A bare number marks a task only beside sections that were taken as tasks.
    if (listed.has(start) || (numbered && (numbered.noun !== "number" || peers.has(parent)))) return true;
    // A list among or after free-form tasks may be more work, unless its heading says otherwise.
    const follows = freeForm && start > (spans[0]?.start ?? 0) && (!parent || holders.has(parent));
    const mayBeWork = follows && !isBackground(section) && lines.slice(start, end).some(isEntry);
    return (mayBeWork || MORE_WORK.test(headingWords(section))) && !claimsDone(line);
  };
  const isLostItem = (line: Line, at: number): boolean => {
    const [box, span] = [boxAt[at], spanAt[at]];
    const item = numberedOf(box?.text ?? ITEM.exec(line.text)?.[1] ?? "");
    if (box?.done || (item?.noun !== "number" && named.has(keyOf(item)))) return false;
    if (!span && (box?.text || listed.has(at))) return true;
    // An item that has no box reads as more of the task above it, though it has a task's id or that task is done.
    const hasTaskId = item?.noun === "task" || (item?.noun === "code" && prefix && item.id.startsWith(prefix));
    return !box && Boolean(hasTaskId || (freeForm && span && boxAt[span.start]?.done && isEntry(line)));
  };
  return lines.filter((line, at) => {
    const [section, span] = [sectionAt[at], spanAt[at]];
    if (!isProse(line) || span?.start === at || span?.form === "section") return false;
    return section?.line === line ? isLostHeading(section) : isLostItem(line, at);
  });
}

/** A list of steps, a table of tasks or a phase's box that has no part in the tasks that were found. */
function rivalList(survey: Survey): Line | undefined {
  const { lines, spanAt, lists, dialect, noun } = survey;
  const inPhase = (line: Line) => ancestry(sectionOf(survey, line)).some(isPhase);
  const boxes = noun === "phase" ? workBoxes(survey) : [];
  const stray = boxes.find(({ line, done }) => !done && !spanAt[line.number - 1] && inPhase(line));
  if (dialect !== "checklist" && dialect !== "table") return stray?.line;
  const isTaken = ({ start, end }: Span) => spanAt.slice(start, end).some(Boolean);
  const [rival] = lists.filter((list) => !list.some(isTaken)).flat();
  return rival && lines[rival.start];
}

/** A heading, a status or an open box that calls work done, though nothing in that work is ticked. */
function unheededClaim(survey: Survey): Line | undefined {
  const { boxes, boxAt, sectionAt, drafts, spanAt, holders } = survey;
  const ticks = [
    ...boxes.flatMap(({ done, line }) => (done ? line.number : [])),
    ...drafts.flatMap(({ done, line }) => (done ? line : [])),
  ];
  const ticked = new Set(ticks.flatMap((number) => ancestry(sectionAt[number - 1])));
  return statements(survey).find((line) => {
    const [box, section] = [boxAt[line.number - 1], sectionOf(survey, line)];
    if (box) {
      return !box.done && spanAt[line.number - 1]?.start === line.number - 1 && saysDone(box.text.replace(/^✅/u, ""));
    }
    return claimsDone(line) && (section ? holders.has(section) && !ticked.has(section) : !ticks.length);
  });
}

/**
 * A title that shows progress after an open task may be decoration, or that task may be done too. Ticked boxes are no
 * such sign: a run ticks them and skips the tasks that have none, and its plan must stay readable.
 */
function outOfOrder(survey: Survey): Line | undefined {
  const { drafts, spans, lines, sectionAt, boxAt } = survey;
  const first = drafts.find(({ done, optional }) => !done && !optional);
  if (!first) return undefined;
  return spans
    .filter((span) => !span.marks && !(first.ticks.length && boxesIn(survey, span).length))
    .flatMap(({ start }) => [...ancestry(sectionAt[start]).map(({ line }) => line), lines[start]])
    .find((line) => line && line.number > first.line && !boxAt[line.number - 1] && showsProgress(line));
}

/** Tasks that have no box or status look open for ever. If their progress is kept elsewhere, finished work would be redone. */
function progressElsewhere(survey: Survey): Line | undefined {
  const { drafts, spanAt, boxAt, sectionAt, named, holders, freeForm } = survey;
  const unmarked = new Set<Span | undefined>(
    drafts.flatMap(({ done, ticks, line }) => (done || ticks.length ? [] : (spanAt[line - 1] ?? []))),
  );
  // Where some tasks are done, or they stand under "To do", the author has set the open ones apart.
  const setApart =
    drafts.some(({ done }) => done) || [...holders].some((each) => /^to ?-?do$/i.test(headingWords(each)));
  return (unmarked.size ? statements(survey) : []).find((line) => {
    const at = line.number - 1;
    const [span, section, box] = [spanAt[at], sectionAt[at], boxAt[at]];
    // Authors also tick criteria and expected results, and beside numbered tasks, their own check of the plan.
    const isRecord = freeForm && span?.start !== at && (box || !isBackground(section));
    if (span) {
      return (
        unmarked.has(span) && (isRecord ? showsProgress(line) : section === sectionAt[span.start] && claimsDone(line))
      );
    }
    if (unmarked.has(named.get(keyOf(numberedOf(box?.text ?? line.text))))) return showsProgress(line);
    const ofWholePlan = (section?.level ?? 1) === 1;
    if (setApart) return ofWholePlan && claimsDone(line);
    return claimsDone(line) || ((isRecord || ofWholePlan || NUMBERED_ROW.test(line.text)) && showsProgress(line));
  });
}

function statements({ frontMatter, lines }: Document): Line[] {
  return [...frontMatter.flat(), ...lines.filter(isProse)];
}

function nameOf({ lines }: Document, { start, id, title }: Span): string {
  const line = lines[start];
  const numbered = (line && taskStartOf(line)) ?? numberedOf(id ?? title);
  return numbered ? keyOf(numbered) : `task ${id}`;
}

/** Such as "task 3" or "phase 2". */
function keyOf(numbered: Numbered | undefined): string {
  return `${numbered?.noun} ${numbered?.id}`;
}
