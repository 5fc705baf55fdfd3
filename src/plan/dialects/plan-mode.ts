import type { Reading, Span } from "../markdown/assemble.ts";
import { type Document, headingWords, isBackground, itemEnd, type Section } from "../markdown/document.ts";
import { type Line, titleOf } from "../markdown/lines.ts";
import { pathsMentioned } from "../task/files.ts";
import { sectionSpan } from "./sections.ts";

const FILE_CHANGE = /^\W{0,4}\[(?:new|modify|delete|move|rename)\]/i;
/** Headings that hold the work, the surest first. */
const WORK = [
  /\b(?:steps|tasks|to-?dos?|task list|work items)$|^implementation(?: plan)?$|手順$|ステップ$|タスク(?:一覧)?$|步骤$|任务(?:列表)?$/i,
  /\bchanges\b|^(?:the )?(?:plan|work|fix(?:es)?)$|^implementation|^files to|(?:実装|変更)(?:内容|計画)|(?:实施|实现|修改)(?:计划|方案|内容)/i,
  /\b(?:approach|solution)$/i,
];
const NOT_THE_WORK = /\b(?:next|testing|test|manual|rollback|future|reproduction) steps|summary|overview|breaking/i;
const ABOUT =
  /^(?:overview|introduction|background|context|summary|goals?|problem|purpose|scope|概要|背景|目的|概述|目标)/i;

/** Antigravity's implementation plan: `[MODIFY] file` headings, grouped by component. */
export function readAntigravity(document: Document): Reading {
  const changes = new Set(document.sections.filter((section) => FILE_CHANGE.test(section.text)));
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

/** What agents write in plan mode: subsections or a numbered list under a heading such as "Steps". */
export function readFreeForm(document: Document): Reading | undefined {
  const { sections, lines } = document;
  const candidates = sections.filter((each) => each.level > 1 && !isBackground(each) && !NOT_THE_WORK.test(each.text));
  const found = WORK.map((pattern) => {
    const holders = candidates.filter((each) => pattern.test(headingWords(each)));
    const peers = holders.filter((each) => each.level === holders[0]?.level);
    return peers.map((holder) => stepsUnder(document, holder, pattern !== WORK.at(-1))).filter((spans) => spans.length);
  });
  // Beside sections that give the detail, a list is only their summary, unless more of its steps name files than
  // there are sections and these have no numbers.
  const [surest] = found.flat();
  const naming = surest?.filter((span) => span.form === "item" && pathsMentioned(span.title).length).length ?? 0;
  const detailed = found.slice(0, -1).map((each) => each.flat().filter((span) => span.form === "section"));
  const steps = detailed.find((spans) => spans.length && (spans[0]?.id || spans.length >= naming)) ?? surest;
  if (steps) return { dialect: "plan-mode", noun: "step", spans: steps };

  const numbered = sections.filter((section) => section.numbered?.noun === "number");
  const peers = numbered.filter((section) => section.level === numbered[0]?.level);
  if (peers.some((section) => ABOUT.test(headingWords(section)))) return undefined;
  const top = lines.slice(0, sections.find((section) => section.level > 1)?.start);
  const spans = peers.length > 1 ? peers.map(sectionSpan) : listItems(document, top, /^(\d+)[.)、]\s*(\D.*)/);
  return { dialect: "plan-mode", noun: "step", spans };
}

function holdsWork(section: Section): boolean {
  return WORK.some((pattern) => pattern.test(headingWords(section)));
}

function stepsUnder(document: Document, holder: Section, unnumbered: boolean): Span[] {
  const children = holder.children.filter((child) => child.numbered ?? !isBackground(child));
  const numbered = children.filter((child) => child.numbered);
  if (numbered.length) return numbered.map(sectionSpan);
  const own = document.lines.slice(holder.start + 1, holder.children[0]?.start ?? holder.end);
  const listed = listItems(document, own, /^(?:\*\*)?(\d+)[.)、]\s*(\D.*)/);
  if (listed.length || !unnumbered) return listed;
  if (children.length) return children.map(sectionSpan);
  return WORK[0]?.test(headingWords(holder)) ? listItems(document, own, /^()[-*+]\s+(.*)/) : [];
}

function listItems(document: Document, lines: Line[], item: RegExp): Span[] {
  const starts = new Set(lines.filter((line) => !line.literal && item.test(line.text)));
  return [...starts].map((line, index) => ({
    form: "item",
    start: line.number - 1,
    end: itemEnd(document, line, starts),
    id: String(index + 1),
    title: titleOf(line, item.exec(line.text)?.[2] ?? ""),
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
