import type { Reading, Span } from "../markdown/assemble.ts";
import { type Document, itemEnd, sectionOf, workBoxes } from "../markdown/document.ts";
import { titleOf } from "../markdown/lines.ts";
import { type Box, numberedOf } from "../markdown/syntax.ts";

const DEEPEST = 8;

/** spec-kit: `- [ ] T001 [P] Title`. */
export function readSpecKit(document: Document): Reading | undefined {
  const boxes = boxesNumbered(document, "code");
  if (!boxes) return undefined;
  const companions = ["spec.md", "plan.md", "research.md", "data-model.md", "quickstart.md"];
  return { dialect: "spec-kit", companions, spans: itemSpans(document, boxes) };
}

/** Kiro: `- [ ] 1.` over `- [ ] 1.1`, nested by id whatever the indent. */
export function readKiro(document: Document): Reading | undefined {
  const boxes = boxesNumbered(document, "number");
  if (!boxes) return undefined;
  const spans = itemSpans(document, boxes);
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

/** ralphy, Antigravity's `task.md` and any other checklist, nested by indent. */
export function readChecklist(document: Document): Reading {
  return checklistOf(document, workBoxes(document));
}

/** A last resort: boxes that look like criteria are the work when there is nothing else. */
export function readAnyBoxes(document: Document): Reading {
  const boxes = document.boxes.filter((box) => box.text);
  return checklistOf(document, boxes);
}

function checklistOf(document: Document, all: Box[]): Reading {
  let taskIndent = Number.POSITIVE_INFINITY;
  const boxes = all.filter((box) => {
    if (box.indent > taskIndent) return false;
    taskIndent = numberedOf(box.text)?.noun === "task" ? box.indent : Number.POSITIVE_INFINITY;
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
  return { dialect: "checklist", spans };
}

/** A parent stays a task while all of its children are optional: it holds the work itself. */
function adopt(parent: Span, child: Span): void {
  child.under = parent;
  child.optional ||= parent.optional ?? false;
  parent.holder ||= !child.optional || (parent.optional ?? false);
}

/** The boxes with that kind of id, and the plain boxes listed among them. Undefined where few boxes have one. */
function boxesNumbered(document: Document, noun: "code" | "number"): Box[] | undefined {
  const ids = new Map<Box, string>();
  for (const box of document.boxes) {
    const numbered = numberedOf(box.text);
    if (numbered?.noun === noun) ids.set(box, numbered.id);
  }
  if (!ids.size) return undefined;

  const work = new Set(workBoxes(document));
  const seen = new Set<string>();
  const boxes: Box[] = [];
  let last: Box | undefined;
  for (const box of document.boxes) {
    const id = ids.get(box);
    const beside =
      last && box.indent <= last.indent && sectionOf(document, box.line) === sectionOf(document, last.line);
    const belongs = id ? work.has(box) || !seen.has(id) : beside && work.has(box);
    if (!belongs) continue;
    boxes.push(box);
    last = box;
    if (id) seen.add(id);
  }
  const outermost = [...work].filter((box) => box.indent === 0);
  const numbered = outermost.filter((box) => ids.has(box)).length;
  const mostAreNumbered = numbered > 0 && numbered * 2 >= outermost.length;
  return seen.size >= 5 || mostAreNumbered || seen.size === work.size ? boxes : undefined;
}

function itemSpans(document: Document, boxes: Box[]): Span[] {
  const stops = new Set(boxes.map((box) => box.line));
  return boxes.map((box) => {
    const { line, text, starred } = box;
    const found = numberedOf(box.text);
    const numbered = found?.noun === "phase" ? undefined : found;
    return {
      form: "item",
      start: line.number - 1,
      end: itemEnd(document, line, stops),
      id: numbered?.id ?? /<!--\s?id:\s?([\w.-]+?)\s?-->/i.exec(text)?.[1],
      title: titleOf(line, numbered?.rest ?? text),
      optional: starred,
    };
  });
}
