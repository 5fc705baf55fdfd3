import type { Reading, Span } from "../markdown/assemble.ts";
import { ancestry, type Document, fillDocument, is, type Section } from "../markdown/document.ts";
import { isProse, type Line } from "../markdown/lines.ts";
import { pathsMentioned } from "../task/files.ts";
import { itemSpans } from "./checklists.ts";
import { sectionSpan } from "./sections.ts";

const FILE_CHANGE = /^\W{0,4}\[(?:new|modify|delete|move|rename)\]/i;
const NUMBERED_ITEM = /^(?:\*\*)?\d+[.)、]\s*(\D.*)/;
const BULLET = /^[-*+]\s+(.*)/;

/** Antigravity's implementation plan: `[MODIFY] file` headings, grouped by component. */
export function readAntigravity(document: Document): Reading | undefined {
  const changes = new Set(document.sections.filter((section) => FILE_CHANGE.test(section.text)));
  const holding = new Set([...changes].flatMap(ancestry));
  // Where only some of the phases name files in this way, the phases are the tasks.
  if (document.sections.some((each) => each.numbered?.noun === "phase" && !holding.has(each))) return undefined;
  const holdsWork = (section: Section) => section.level > 1 && is(section, "tasks", "changes");
  const isComponent = (section: Section) => section.level > 2 || (section.level > 1 && !holdsWork(section));
  const tasks = new Set([...changes].map((each) => (each.parent && isComponent(each.parent) ? each.parent : each)));
  for (const holder of new Set([...tasks].flatMap(({ parent }) => (parent && holdsWork(parent) ? parent : [])))) {
    for (const peer of holder.children) if (!is(peer, "background")) tasks.add(peer);
  }
  let end = 0;
  const spans = [...tasks]
    .sort((a, b) => a.start - b.start)
    .flatMap((section) => {
      if (section.start < end) return [];
      end = section.end;
      const headings = [section, ...section.children].filter((each) => changes.has(each));
      const span = sectionSpan(section);
      const title = span.title.replace(/\[([^[\]]+)\]\([^()]*\)/g, "$1");
      const lists = headings.map((each) => changedFiles(each.text));
      return [{ ...span, title, files: lists.every((files) => files.length) ? lists.flat() : [] }];
    });
  return { dialect: "antigravity", companions: ["task.md"], spans };
}

/** What agents write in plan mode: subsections or a list under a heading such as "Steps", or a bare numbered list. */
export function readListedSteps(document: Document): Reading {
  const reading = { dialect: "plan-mode", noun: "step", ambiguous: true };
  const lists = stepLists(document);
  // Beside numbered sections that give the detail, a list is their summary.
  const detailed = lists.filter(({ spans: [first] }) => first?.form === "section" && first.id);
  const found = detailed.length ? detailed : lists;
  const chosen = found.filter(({ holder }) => is(holder, "tasks") === is(found[0]?.holder, "tasks"));
  if (chosen.length) return { ...reading, spans: chosen.flatMap(({ spans }) => spans) };

  const chapter = document.sections.find((section) => section.level > 1);
  const lines = document.lines.slice(0, chapter?.start);
  const spans = listItems(document, lines, NUMBERED_ITEM);
  const firsts = spans.filter(({ start }) => lines[start]?.text.startsWith("1."));
  // Markdown lets every item be numbered 1. Otherwise a second 1 starts another list.
  const isOneList = firsts.length < 2 || firsts.length === spans.length;
  return { ...reading, spans: isOneList && fillDocument(document, spans) ? spans : [] };
}

/** The entries under each chapter whose heading says that it holds the work. */
export function stepLists(document: Document): { holder: Section; spans: Span[] }[] {
  return document.sections
    .filter((section) => section.level > 1 && (section.parent?.level ?? 1) === 1 && is(section, "tasks", "changes"))
    .map((holder) => ({ holder, spans: stepsUnder(document, holder) }))
    .filter(({ spans }) => spans.length);
}

function stepsUnder(document: Document, holder: Section): Span[] {
  const children = holder.children.filter((child) => child.numbered ?? !is(child, "background"));
  const numbered = children.filter((child) => child.numbered);
  if (numbered.length) return numbered.map(sectionSpan);
  const own = document.lines.slice(holder.start + 1, holder.children[0]?.start ?? holder.end);
  const listed = listItems(document, own, NUMBERED_ITEM);
  if (listed.length) return listed;
  if (!children.length) return is(holder, "tasks") ? listItems(document, own, BULLET) : [];
  const areSteps = is(holder, "tasks") || children.every((child) => pathsMentioned(child.text).length);
  return areSteps ? children.map(sectionSpan) : [];
}

function listItems(document: Document, lines: Line[], item: RegExp): Span[] {
  const starts = lines.filter((line) => isProse(line) && item.test(line.text));
  const items = starts.map((line) => ({ line, text: item.exec(line.text)?.[1] ?? "" }));
  return itemSpans(document, items).map((span, index) => ({ ...span, id: String(index + 1) }));
}

/** A `file:///` link is a path on its author's machine, and its text often only a name: then no file is known. */
function changedFiles(heading: string): string[] {
  const link = /\[`?([^[\]`]+)`?\]\(([^()]*)\)/.exec(heading);
  if (!link) return pathsMentioned(heading);
  const [, text = "", target = ""] = link;
  const path = /^(?:file:|\/)/.test(target) ? text : target;
  return path === target || path.includes("/") ? pathsMentioned(`\`${path}\``) : [];
}
