import { markFences } from "./fences.ts";
import { isProse, isRule, type Line, splitLines, titleOf } from "./lines.ts";
import { type Role, rolesOf } from "./roles.ts";
import { type Box, boxOf, headingOf, indentOf, type Numbered, numberedOf } from "./syntax.ts";

const FRONT_MATTER_STARTS_BY = 20;
/** The characters that may introduce even the shortest list. */
const INTRODUCTION = 160;
const ORNAMENT = /\([^()]*\)|[^\p{L}\p{N}\s-]/gu;
/** The roles that a section passes on to those in it. */
const INHERITED: Role[] = ["background", "criteria", "phase"];

/** A Markdown file, as far as plans need it. Positions are indexes into `lines`, and ends are exclusive. */
export interface Document {
  lines: Line[];
  /** The blocks between `---` lines at the top. */
  frontMatter: Line[][];
  title: string;
  sections: Section[];
  /** The innermost section of each line. */
  sectionAt: (Section | undefined)[];
  boxAt: (Box | undefined)[];
  boxes: Box[];
  /** The boxes that are not under a heading or a bold label such as "Acceptance criteria". */
  workBoxes: Box[];
}

export interface Section {
  line: Line;
  level: number;
  text: string;
  /** The text without the number, emoji and remarks around it. */
  words: string;
  roles: Role[];
  numbered: Numbered | undefined;
  start: number;
  end: number;
  parent: Section | undefined;
  children: Section[];
}

export type Range = Pick<Section, "start" | "end">;

export function readDocument(source: string): Document {
  const lines = splitLines(source);
  const frontMatter = takeFrontMatter(lines);
  markFences(lines);

  const sections: Section[] = [];
  let current: Section | undefined;
  const sectionAt = lines.map((line, start) => {
    const heading = isProse(line) && headingOf(line);
    if (!heading) return current;
    const numbered = numberedOf(heading.text);
    for (; current && current.level >= heading.level; current = current.parent) current.end = start;
    const { level, text } = heading;
    const words = (numbered?.noun === "number" ? numbered.rest : text).replace(ORNAMENT, "").trim();
    const roles = current?.roles.filter((role) => INHERITED.includes(role)) ?? [];
    // A title, a task or a phase may be about anything.
    const topical = (level > 1 || sections[0]?.level === 1) && (numbered?.noun ?? "number") === "number";
    roles.push(...rolesOf(words).filter((role) => topical || !INHERITED.includes(role)));
    if (level > 1 && numbered?.noun === "phase") roles.push("phase");
    current = { line, level, text, words, roles, numbered, start, end: lines.length, parent: current, children: [] };
    current.parent?.children.push(current);
    sections.push(current);
    return current;
  });

  const boxAt = lines.map((line) => (isProse(line) ? boxOf(line) : undefined));
  const boxes = boxAt.filter((box) => box !== undefined);
  let labelled = false;
  const workBoxes = lines.flatMap(({ text, literal }, at) => {
    if (!boxAt[at] && !literal && /^[^\s*+-]|^\*\*/.test(text)) {
      labelled =
        /^\*\*[^*]+\*\*:?$|^[^#].{0,40}:$/.test(text) && rolesOf(text.replace(/[*:]/g, "")).includes("background");
    }
    return boxAt[at]?.text && !labelled && !is(sectionAt[at], "background") ? boxAt[at] : [];
  });
  const top = sections.find((section) => section.level === 1 && section.numbered?.noun !== "task");
  const title = top ? titleOf(top.line, top.text) : "";
  return { lines, frontMatter, title, sections, sectionAt, boxAt, boxes, workBoxes };
}

/** The section and those around it, outermost first. */
export function ancestry(section: Section | undefined): Section[] {
  return section ? [...ancestry(section.parent), section] : [];
}

export function sectionOf(document: Document, line: Line): Section | undefined {
  return document.sectionAt[line.number - 1];
}

export function boxesIn(document: Document, range: Range | undefined): Box[] {
  return document.boxAt.slice(range?.start, range?.end ?? 0).filter((box) => box !== undefined);
}

/** Front matter may follow a title and a remark. Unlike the text between two rules, it is keys with no task in it. */
function takeFrontMatter(lines: Line[]): Line[][] {
  const blocks: Line[][] = [];
  const isBody = (line: Line | undefined) =>
    !line || /^(?:#{2,} |```|- \[.\]|\**(?:task|step|phase) ?\d)/i.test(line.text);
  for (let at = 0; at < FRONT_MATTER_STARTS_BY && !isBody(lines[at]); at++) {
    if (lines[at]?.text !== "---" || !/^[\w-]+:/.test(lines[at + 1]?.text ?? "")) continue;
    let end = at + 1;
    while (!isBody(lines[end]) && lines[end]?.text !== "---") end++;
    if (isBody(lines[end])) break;
    for (const line of lines.slice(at, end + 1)) line.literal = true;
    blocks.push(lines.slice(at + 1, end));
    at = end;
  }
  return blocks;
}

/** Whether the section has any of the roles. */
export function is(section: Section | undefined, ...roles: Role[]): boolean {
  return roles.some((role) => section?.roles.includes(role));
}

/** Whether the items are most of what some parts of the document say, by default all. Nothing else there could be the work. */
export function fillDocument(document: Document, items: Range[], parts?: Range[]): boolean {
  const { lines, sectionAt, frontMatter } = document;
  const linesIn = (ranges: Range[]) => ranges.flatMap(({ start, end }) => lines.slice(start, end));
  const sizeOf = (some: Line[]) =>
    some.reduce((size, line) => size + (sectionAt[line.number - 1]?.line === line ? 0 : line.text.length), 0);
  const all = parts ? sizeOf(linesIn(parts)) : sizeOf(lines) - sizeOf(frontMatter.flat());
  return all <= 2 * sizeOf(linesIn(items)) + INTRODUCTION;
}

/** Where the list item that starts at `first` ends. It never runs into a line of `stops`. */
export function itemEnd(document: Document, first: Line, stops: ReadonlySet<Line>): number {
  const { lines, boxAt } = document;
  const indent = indentOf(first);
  const section = sectionOf(document, first);
  const actsAsHeading = /\] \*\*[^*]+\*\*$/.test(first.text) || section?.line === first;
  let end = first.number;
  for (let line = lines[end]; line && !stops.has(line); line = lines[++end]) {
    if (line.literal || !line.text) continue;
    if (sectionOf(document, line) !== section || isRule(line)) break;
    if (indentOf(line) > indent) continue;
    if (boxAt[end] || indentOf(line) < indent) break;
    const continues = /^\s*[-*+]\s/.test(line.text) || (lines[end - 1]?.text && !line.text.startsWith("**"));
    if (!continues && !actsAsHeading) break;
  }
  return end;
}
