import type { Reading, Span } from "../markdown/assemble.ts";
import {
  ancestry,
  type Document,
  fillDocument,
  headingWords,
  isBackground,
  itemEnd,
  listsTasks,
  type Section,
} from "../markdown/document.ts";
import { type Line, titleOf } from "../markdown/lines.ts";
import { pathsMentioned } from "../task/files.ts";
import { sectionSpan } from "./sections.ts";

const FILE_CHANGE = /^\W{0,4}\[(?:new|modify|delete|move|rename)\]/i;
/** Headings over the changes to make. Unlike "Steps", they also head descriptions, so their entries need numbers. */
const CHANGES = new RegExp(
  "^(?:(?:proposed|required|planned|detailed|code|file) )?changes(?: required| needed)?$|^(?:the )?(?:plan|fix(?:es)?)$|" +
    "^implementation(?: plan| order)?$|^files to (?:create|modify|change)|^(?:実装|変更)(?:内容|計画)$|^(?:实施|实现|修改)(?:计划|方案|内容)$",
  "i",
);
const NUMBERED_ITEM = /^(?:\*\*)?\d+[.)、]\s*(\D.*)/;
const BULLET = /^[-*+]\s+(.*)/;

/** Antigravity's implementation plan: `[MODIFY] file` headings, grouped by component. */
export function readAntigravity(document: Document): Reading | undefined {
  const changes = new Set(document.sections.filter((section) => FILE_CHANGE.test(section.text)));
  const holding = new Set([...changes].flatMap(ancestry));
  // Where only some of the phases name files in this way, the phases are the tasks.
  if (document.sections.some((each) => each.numbered?.noun === "phase" && !holding.has(each))) return undefined;
  const isComponent = (section: Section) => section.level > 2 || (section.level > 1 && !holdsWork(section));
  const tasks = new Set([...changes].map((each) => (each.parent && isComponent(each.parent) ? each.parent : each)));
  for (const holder of new Set([...tasks].map((task) => task.parent))) {
    if (holder && holder.level > 1 && holdsWork(holder)) {
      for (const peer of holder.children) if (!isBackground(peer)) tasks.add(peer);
    }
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
  const reading = { dialect: "plan-mode", noun: "step" };
  const lists = stepLists(document);
  // Beside numbered sections that give the detail, a list is their summary.
  const detailed = lists.filter(({ spans: [first] }) => first?.form === "section" && first.id);
  const chosen = detailed.length ? detailed : lists;
  const mixed = chosen.some(({ holder }) => listsTasks(holder));
  const rival = mixed ? chosen.find(({ holder }) => !listsTasks(holder)) : undefined;
  const doubt = rival && { line: rival.holder.line.number, reason: "the work could be here, or in the list of steps" };
  if (chosen.length) return { ...reading, spans: chosen.flatMap(({ spans }) => spans), doubt };

  const [chapter] = document.sections.filter((section) => section.level > 1);
  const spans = listItems(document, document.lines.slice(0, chapter?.start), NUMBERED_ITEM);
  const alone = document.sections.every((section) => section.level === 1 || isBackground(section));
  return { ...reading, spans: alone && fillDocument(document, spans) ? spans : [] };
}

/** The entries under each chapter whose heading says that it holds the work. */
export function stepLists(document: Document): { holder: Section; spans: Span[] }[] {
  return document.sections
    .filter((section) => section.level > 1 && (section.parent?.level ?? 1) === 1 && holdsWork(section))
    .map((holder) => ({ holder, spans: stepsUnder(document, holder) }))
    .filter(({ spans }) => spans.length);
}

function holdsWork(section: Section): boolean {
  return listsTasks(section) || CHANGES.test(headingWords(section));
}

function stepsUnder(document: Document, holder: Section): Span[] {
  const children = holder.children.filter((child) => child.numbered ?? !isBackground(child));
  const numbered = children.filter((child) => child.numbered);
  if (numbered.length) return numbered.map(sectionSpan);
  const own = document.lines.slice(holder.start + 1, holder.children[0]?.start ?? holder.end);
  const listed = listItems(document, own, NUMBERED_ITEM);
  if (listed.length) return listed;
  if (!children.length) return listsTasks(holder) ? listItems(document, own, BULLET) : [];
  const areSteps = listsTasks(holder) || children.every((child) => pathsMentioned(child.text).length);
  return areSteps ? children.map(sectionSpan) : [];
}

function listItems(document: Document, lines: Line[], item: RegExp): Span[] {
  const starts = new Set(lines.filter((line) => !line.literal && item.test(line.text)));
  return [...starts].map((line, index) => ({
    form: "item",
    start: line.number - 1,
    end: itemEnd(document, line, starts),
    id: String(index + 1),
    title: titleOf(line, item.exec(line.text)?.[1] ?? ""),
  }));
}

/** A `file:///` link is a path on its author's machine, and its text often only a name: then no file is known. */
function changedFiles(heading: string): string[] {
  const link = /\[`?([^[\]`]+)`?\]\(([^()]*)\)/.exec(heading);
  if (!link) return pathsMentioned(heading);
  const [, text = "", target = ""] = link;
  const path = /^(?:file:|\/)/.test(target) ? text : target;
  return path === target || path.includes("/") ? pathsMentioned(`\`${path}\``) : [];
}
