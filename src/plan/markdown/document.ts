import { markFences } from "./fences.ts";
import { numberedOf } from "./ids.ts";
import { isProse, type Line, splitLines, titleOf } from "./lines.ts";
import { type Box, boxOf, headingOf, type Numbered } from "./syntax.ts";

const FRONT_MATTER_STARTS_BY = 20;
const UNMARKED_HEADING = /^\*\*|^\p{L}{2,9} ?\d[\w.]{0,8} ?:/u;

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
  /** The headings that start with an id, and the bold or plain lines that do and so may stand for one. */
  starts: { line: Line; numbered: Numbered }[];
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
  const starts: Document["starts"] = [];
  let current: Section | undefined;
  const sectionAt = lines.map((line, start) => {
    if (!isProse(line)) return current;
    const heading = headingOf(line);
    const numbered = heading || UNMARKED_HEADING.test(line.text) ? numberedOf(heading?.text ?? line.text) : undefined;
    if (numbered) starts.push({ line, numbered });
    if (!heading) return current;
    for (; current && current.level >= heading.level; current = current.parent) current.end = start;
    const { level, text } = heading;
    current = { line, level, text, numbered, start, end: lines.length, parent: current, children: [] };
    current.parent?.children.push(current);
    sections.push(current);
    return current;
  });

  const boxAt = lines.map((line) => (isProse(line) ? boxOf(line) : undefined));
  const boxes = boxAt.filter((box) => box !== undefined);
  const top = sections.find((section) => section.level === 1 && section.numbered?.noun !== "task");
  const title = top ? titleOf(top.line, top.text) : "";
  return { lines, frontMatter, title, sections, sectionAt, boxAt, boxes, starts };
}

/** The section and those around it, outermost first. */
export function ancestry(section: Section | undefined): Section[] {
  const found: Section[] = [];
  for (let each = section; each; each = each.parent) found.push(each);
  return found.reverse();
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
