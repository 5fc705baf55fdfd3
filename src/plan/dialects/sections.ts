import type { Reading, Span } from "../markdown/assemble.ts";
import { ancestry, boxesIn, type Document, fillDocument, is, type Section, sectionOf } from "../markdown/document.ts";
import { isProse, type Line, titleOf } from "../markdown/lines.ts";
import { isNext, isSubTask, type Numbered, numberedOf, UNMARKED } from "../markdown/syntax.ts";
import { itemSpans } from "./checklists.ts";
import { taskRows } from "./tables.ts";

const UNMARKED_HEADING = /^\*\*|^\p{L}{2,9} ?\d[\w.]{0,8} ?:/u;

interface Start extends Pick<Numbered, "id" | "rest"> {
  line: Line;
  level: number;
}

/** superpowers and ralphex: `### Task 1: Title`. */
export function readTaskSections(document: Document): Reading | undefined {
  const starts = startsOf(document, "task");
  if (starts.every((start) => start.level === UNMARKED)) return undefined;
  return { dialect: "task-sections", spans: spansFrom(document, starts) };
}

/** The same, with bold or plain lines for headings. */
export function readUnmarkedTasks(document: Document): Reading {
  return { dialect: "task-sections", spans: spansFrom(document, startsOf(document, "task")), ambiguous: true };
}

/** Sections that go by an id alone: `### U1. Title`, `### T001 Title`, `### US-001: Title`. */
export function readCodedSections(document: Document): Reading {
  const starts = startsOf(document, "code").filter((start) => start.level < UNMARKED);
  return { dialect: "task-sections", spans: spansFrom(document, starts), ambiguous: true };
}

/** `Step 1` or `Phase 1` sections, unless the work is all in a checklist or in tables. */
export function readStepSections(document: Document): Reading | undefined {
  const steps = spansFrom(document, startsOf(document, "step"));
  const phases = spansFrom(document, startsOf(document, "phase"));
  if (!steps.length && !phases.length) return undefined;
  const eachPhaseHolds = (spans: Span[]) => {
    const starts = new Set(spans.map(({ start }) => start));
    return phases.every(({ start, end }) => document.lines.slice(start, end).some((_, at) => starts.has(start + at)));
  };
  if (steps.length && eachPhaseHolds(steps)) return sectionsAs("step", document, steps);

  const items = [...itemSpans(document, document.workBoxes), ...taskRows(document)];
  // Boxes are not all of a phase's work where it also has a numbered list, or mostly says other things.
  const hasSteps = phases.some(({ start, end }) =>
    document.lines.slice(start, end).some((line) => !line.literal && /^\d+\. (?!\[)/.test(line.text)),
  );
  const itemised = eachPhaseHolds(items) && !hasSteps && fillDocument(document, items, phases);
  return itemised ? undefined : sectionsAs("phase", document, phases);
}

/** Steps and phases also describe how a program works, or one of several options. Work is one unbroken series. */
function sectionsAs(noun: "step" | "phase", { sectionAt }: Document, spans: Span[]): Reading {
  const start = spans[0]?.start ?? 0;
  const around = ancestry(sectionAt[start]).filter((each) => each.level > 1 && each.start < start);
  const placed = !around.length || around.some((each) => is(each, "series"));
  const stray = spans.find(({ start, id = "" }, at) => {
    const before = spans[at - 1];
    const isFirst = /(?<![1-9])[01]$|a$/i.test(id);
    if (!before) return !placed || (!isFirst && spans.length === 1);
    if (isFirst && noun === "step" && is(sectionAt[start], "phase")) return false;
    return !isNext(before.id, id) || sectionAt[before.start]?.level !== sectionAt[start]?.level;
  });
  const doubt = stray && { line: stray.start + 1, reason: `this ${noun} may not be a part of the work` };
  return { dialect: "plan-mode", noun, spans, doubt, ambiguous: true };
}

/** OpenSpec: `## 1. Title` over `- [ ] 1.1` boxes. */
export function readOpenSpec(document: Document): Reading | undefined {
  const first = document.boxes[0];
  const id = first && numberedOf(first.text);
  const around = ancestry(first && sectionOf(document, first.line)).filter((section) => section.level > 1);
  const top = around.find(({ numbered }) => numbered?.noun === "number" || numbered?.noun === "phase");
  const ownsBoxes = id?.noun === "number" && isSubTask(id.id, top?.numbered?.id ?? "");
  if (!top || !ownsBoxes || document.lines.some((line) => line.text.includes("_Requirements"))) return undefined;

  const peers = document.sections.filter((section) => section.level === top.level && section.start >= top.start);
  const spans = peers
    .filter((peer) => boxesIn(document, peer).length > 0 && (peer.numbered || !is(peer, "background")))
    .map((peer) => sectionSpan(peer));
  return { dialect: "openspec", companions: ["proposal.md", "design.md"], spans };
}

export function sectionSpan({ start, end, line, text, numbered }: Section): Span {
  return { form: "section", start, end, id: numbered?.id, title: titleOf(line, numbered?.rest ?? text) };
}

/** Headings with the noun, and the bold or plain lines that fill gaps in their numbers. */
function startsOf(document: Document, noun: Numbered["noun"]): Start[] {
  const headed = document.sections.filter((section) => section.numbered?.noun === noun);
  const ids = new Set(headed.map((section) => section.numbered?.id));
  const starts: Start[] = [];
  for (const line of document.lines.filter(isProse)) {
    const section = sectionOf(document, line);
    const isHeading = section?.line === line;
    const numbered = isHeading ? section.numbered : UNMARKED_HEADING.test(line.text) && numberedOf(line.text);
    if (!numbered || numbered.noun !== noun) continue;
    const { id, rest } = numbered;
    if (isHeading) {
      const isTitle = section.level === 1 && noun !== "task" && headed.length === 1;
      if (!isTitle) starts.push({ id, rest, line, level: section.level });
    } else if (!ids.has(id) && !is(section, "background")) {
      const fits = headed.length ? isNext(starts.at(-1)?.id, id) : noun === "task" || !section?.numbered;
      if (fits) starts.push({ id, rest, line, level: UNMARKED });
    }
  }
  return starts;
}

/** A task runs to the next one, or to the next heading of its own level. Its sub-tasks stay in it. */
function spansFrom(document: Document, starts: Start[]): Span[] {
  const spans: Span[] = [];
  const levels = new Map<string, number>();
  let outer: Start | undefined;
  for (const start of starts) {
    const { line, id, level, rest } = start;
    const at = line.number - 1;
    const previous = spans.at(-1);
    const inside = outer && previous && at < previous.end && level > outer.level;
    const isPart = inside && isSubTask(id, outer?.id ?? "");
    const isMention = levels.has(id) && (levels.get(id) !== level || is(document.sectionAt[at], "background"));
    if (isPart || isMention) continue;

    const section = document.sectionAt[at];
    const next = level === UNMARKED ? (section?.children ?? document.sections)[0] : undefined;
    const end = next?.start ?? section?.end ?? document.lines.length;
    if (previous) previous.end = Math.min(previous.end, at);
    spans.push({ form: "section", start: at, end, id, title: titleOf(line, rest) });
    levels.set(id, level);
    outer = start;
  }
  return spans;
}
