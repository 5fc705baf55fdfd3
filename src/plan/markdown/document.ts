import { markFences } from "./fences.ts";
import { type Numbered, numberedOf } from "./ids.ts";
import { type Line, splitLines, titleOf } from "./lines.ts";
import { type Box, boxOf, headingOf } from "./syntax.ts";

const FRONT_MATTER_STARTS_BY = 20;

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
}

export interface Section {
  line: Line;
  level: number;
  text: string;
  numbered: Numbered | undefined;
  start: number;
  end: number;
  parent: Section | undefined;
  children: Section[];
}

export function readDocument(source: string): Document {
  const lines = splitLines(source);
  const frontMatter = takeFrontMatter(lines);
  markFences(lines);

  const sections: Section[] = [];
  let current: Section | undefined;
  const sectionAt = lines.map((line, start) => {
    const heading = line.literal ? undefined : headingOf(line);
    if (!heading) return current;
    for (; current && current.level >= heading.level; current = current.parent) current.end = start;
    const { level, text } = heading;
    current = {
      line,
      level,
      text,
      numbered: numberedOf(text),
      start,
      end: lines.length,
      parent: current,
      children: [],
    };
    current.parent?.children.push(current);
    sections.push(current);
    return current;
  });

  const boxAt = lines.map((line) => (line.literal ? undefined : boxOf(line)));
  const top = sections.find((section) => section.level === 1 && section.numbered?.noun !== "task");
  const title = top ? titleOf(top.line, top.text) : "";
  return { lines, frontMatter, title, sections, sectionAt, boxAt, boxes: boxAt.filter((box) => box !== undefined) };
}

/** The section and those around it, outermost first. */
export function ancestry(section: Section | undefined): Section[] {
  return section ? [...ancestry(section.parent), section] : [];
}

export function sectionOf(document: Document, line: Line): Section | undefined {
  return document.sectionAt[line.number - 1];
}

export function boxesIn(document: Document, { start, end }: { start: number; end: number }): Box[] {
  return document.boxAt.slice(start, end).filter((box) => box !== undefined);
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
