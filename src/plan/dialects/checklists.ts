import type { Reading, Span } from "../markdown/assemble.ts";
import { ancestry, boxesIn, type Document, fillDocument, is, itemEnd, sectionOf } from "../markdown/document.ts";
import { titleOf } from "../markdown/lines.ts";
import { stateOf } from "../markdown/status.ts";
import { type Box, numberedOf } from "../markdown/syntax.ts";

const DEEPEST = 8;
const EXEC_PLAN = /^(?:concrete steps|plan of work|surprises\b.*discoveries|outcomes\b.*retrospective)$/i;
const STAMP = /^\(\d{4}-\d\d-\d\d[^()]*\)\s*/;
const CONDUCTOR = /^\**task:\**\s*/i;

/** spec-kit: `- [ ] T001 [P] Title`. */
export function readSpecKit(document: Document): Reading {
  const companions = ["spec.md", "plan.md", "research.md", "data-model.md", "quickstart.md"];
  return { dialect: "spec-kit", companions, spans: itemSpans(document, boxesNumbered(document, "code")) };
}

/** Kiro: `- [ ] 1.` over `- [ ] 1.1`, nested by id whatever the indent. */
export function readKiro(document: Document): Reading {
  const spans = itemSpans(document, boxesNumbered(document, "number"));
  const byId = new Map<string | undefined, Span>();
  for (const [index, span] of spans.entries()) {
    const parent = byId.get(span.id?.match(/^(.+)\.\w+$/)?.[1] ?? "");
    if (parent) adopt(parent, span);
    // Kiro's editor sometimes leaves a parent's line twice.
    const previous = spans[index - 1];
    if (previous && previous.id === span.id && previous.title === span.title) adopt(previous, span);
    byId.set(span.id, span);
  }
  return { dialect: "kiro", companions: ["requirements.md", "design.md"], spans };
}

/** A Codex ExecPlan: the boxes under "Progress" are the work, and its other sections explain them. */
export function readExecPlan(document: Document): Reading | undefined {
  const progress = document.sections.find((section) => /^progress$/i.test(section.words));
  if (!progress || !document.sections.some((section) => EXEC_PLAN.test(section.words))) return undefined;
  const spans = nested(document, boxesIn(document, progress));
  for (const span of spans) span.title = span.title.replace(STAMP, "");
  return { dialect: "exec-plan", spans };
}

/** Boxes without ids. They are tasks under a phase, "Tasks" or a board's column, or where the document holds little else. */
export function readChecklist(document: Document): Reading {
  const all = document.workBoxes;
  const around = ({ line }: Box) => ancestry(sectionOf(document, line));
  const named = all.filter((box) => namesTask(box) || numberedOf(box.text)?.noun === "phase");
  const lists = new Set(named.map((box) => around(box).at(-1)));
  const isWork = (box: Box) => lists.has(around(box).at(-1)) || around(box).some((each) => is(each, "phase", "tasks"));
  const inColumn = (box: Box) => around(box).some(({ words }) => /^[a-z ]{4,11}$/i.test(words) && stateOf(words));
  // Where most of the boxes are called work, the others are checks or notes.
  const whole = all.filter(isWork).length * 2 <= all.length && fillDocument(document, nested(document, all));
  const boxes = all.filter((box) => whole || isWork(box) || inColumn(box));
  const companions = boxes.some((box) => CONDUCTOR.test(box.text)) ? ["spec.md"] : [];
  return { dialect: "checklist", companions, spans: nested(document, boxes) };
}

/** `Task 1: Title`, or Conductor's `Task: Title`. The boxes below it are its steps. */
function namesTask({ text }: Box): boolean {
  return numberedOf(text)?.noun === "task" || CONDUCTOR.test(text);
}

/** The boxes as items, nested by indent. */
function nested(document: Document, all: Box[]): Span[] {
  let taskIndent = Number.POSITIVE_INFINITY;
  const boxes = all.filter((box) => {
    if (!box.text || box.indent > taskIndent) return false;
    taskIndent = namesTask(box) ? box.indent : Number.POSITIVE_INFINITY;
    return true;
  });

  const spans = itemSpans(document, boxes);
  const open: { span: Span; indent: number }[] = [];
  for (const [index, span] of spans.entries()) {
    const indent = boxes[index]?.indent ?? 0;
    if (spans[index - 1]?.end !== span.start) open.length = 0;
    while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
    const parent = open.at(-1);
    if (parent) adopt(parent.span, span);
    if (open.length < DEEPEST) open.push({ span, indent });
  }
  return spans;
}

/** A parent stays a task while all of its children are optional: it holds the work itself. */
function adopt(parent: Span, child: Span): void {
  child.under = parent;
  child.optional ||= parent.optional ?? false;
  parent.holder ||= !child.optional || (parent.optional ?? false);
}

/** The boxes with that kind of id, and the plain boxes listed among them. None where few boxes have one. */
function boxesNumbered(document: Document, noun: "code" | "number"): Box[] {
  const work = new Set(document.workBoxes);
  const idOf = ({ text }: Box) => (numberedOf(text)?.noun === noun ? numberedOf(text)?.id : undefined);
  const seen = new Set<string>();
  const boxes: Box[] = [];
  for (const box of document.boxes) {
    const [id, last] = [idOf(box), boxes.at(-1)];
    const beside =
      last && box.indent <= last.indent && sectionOf(document, box.line) === sectionOf(document, last.line);
    if (id ? work.has(box) || !seen.has(id) : beside && work.has(box)) boxes.push(box);
    if (id) seen.add(id);
  }
  const outermost = document.workBoxes.filter((box) => box.indent === 0);
  const mostAreNumbered = outermost.some(idOf) && outermost.filter(idOf).length * 2 >= outermost.length;
  return seen.size >= 5 || mostAreNumbered || seen.size === work.size ? boxes : [];
}

/** List items as tasks. `text` is what an item says, after its box or bullet. */
export function itemSpans(document: Document, items: (Pick<Box, "line" | "text"> & Partial<Box>)[]): Span[] {
  const stops = new Set(items.map(({ line }) => line));
  return items.map(({ line, text, starred = false }) => {
    const found = numberedOf(text);
    const numbered = found?.noun === "phase" ? undefined : found;
    return {
      form: "item",
      start: line.number - 1,
      end: itemEnd(document, line, stops),
      id: numbered?.id ?? /<!--\s?id:\s?([\w.-]+?)\s?-->/i.exec(text)?.[1],
      title: titleOf(line, numbered?.rest ?? text.replace(CONDUCTOR, "")),
      optional: starred,
    };
  });
}
