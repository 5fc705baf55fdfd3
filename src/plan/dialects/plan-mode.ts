import type { Reading, Span } from "../markdown/assemble.ts";
import type { Document, Section } from "../markdown/document.ts";
import { headingWords, isAside, itemEnd } from "../markdown/items.ts";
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
const ABOUT =
  /^(?:overview|introduction|background|context|summary|goals?|problem|purpose|scope|概要|背景|目的|概述|目标)/i;

/** Antigravity's implementation plan: `[MODIFY] file` headings, grouped by component. */
export function readAntigravity(document: Document): Reading {
  const changes = new Set(document.sections.filter((section) => FILE_CHANGE.test(section.text)));
  const isComponent = (section: Section) => section.level > 2 || (section.level > 1 && !holdsWork(section));
  const tasks = new Set([...changes].map((each) => (each.parent && isComponent(each.parent) ? each.parent : each)));
  let end = 0;
  const spans = [...tasks]
    .sort((a, b) => a.start - b.start)
    .flatMap((section) => {
      if (section.start < end) return [];
      end = section.end;
      const headings = [section, ...section.children].filter((each) => changes.has(each));
      const span = sectionSpan(section);
      const title = span.title.replace(/\[([^[\]]+)\]\([^()]*\)/g, "$1");
      return [{ ...span, title, files: headings.flatMap((each) => changedFiles(each.text)) }];
    });
  return { dialect: "antigravity", companions: ["task.md"], spans };
}

/** What agents write in plan mode: subsections or a numbered list under a heading such as "Steps". */
export function readFreeForm(document: Document): Reading | undefined {
  const { sections, lines } = document;
  for (const pattern of WORK) {
    const holders = sections.filter((each) => each.level > 1 && pattern.test(headingWords(each)) && !isAside(each));
    const spans = holders
      .filter((each) => !each.parent || !holders.includes(each.parent, Math.max(holders.length - 50, 0)))
      .slice(0, 50)
      .map((holder) => stepsUnder(document, holder, pattern !== WORK.at(-1)))
      .reduce((most, each) => (each.length > most.length ? each : most), []);
    if (spans.length) return { dialect: "plan-mode", noun: "step", spans };
  }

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
  const children = holder.children.filter((child) => child.numbered ?? !isAside(child));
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
  const absolute = /^(?:file:|\/)/.test(target);
  return pathsMentioned(`\`${absolute ? (text.includes("/") ? text : `**/${text}`) : target}\``);
}
