import { markFences } from "./fences.ts";
import { isProse, isRule, type Line, splitLines, titleOf } from "./lines.ts";
import { type Box, boxOf, headingOf, indentOf, type Numbered, numberedOf } from "./syntax.ts";

const FRONT_MATTER_STARTS_BY = 20;
/** The characters that may introduce even the shortest list. */
const INTRODUCTION = 160;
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

type Range = Pick<Section, "start" | "end">;

/** Headings whose lists are not work to hand out: they are criteria, records, or things for later. */
const BACKGROUND = new RegExp(
  "criteria|definition of done|done when|^(?:\\w+ )?(?:verification|validation|checks|gates?|acceptance)(?: \\w+)?$|" +
    "(?:completion|review|quality|readiness|pre-\\w+) checklist|post-completion|after complet|^test plan|" +
    "^prerequisites$|out of scope|non-goals|questions|^risks|^notes$|\\b(?:execution|progress|work|change) ?log$|" +
    "^progress|parallel (?:execution )?example|^success|" +
    "完了条件|完了基準|成功基準|受け?入れ?(?:条件|基準)|実行ログ|作業ログ|対象外|验收|完成标准|成功标准|执行日志",
  "i",
);

/** Headings that say that a list of tasks follows. */
const TASK_LIST = new RegExp(
  "^(?:(?:implementation|execution|migration|development|detailed|proposed|remaining|open|current|active|pending) )?" +
    "(?:steps|tasks|to[ -]?dos?(?: list)?|task (?:list|breakdown)|work(?: items| breakdown)?|action items|backlog)$|" +
    "^implementation checklist$|^(?:実装|作業|实施|实现|开发)?(?:手順|ステップ|タスク(?:一覧|リスト)?|步骤|任务(?:列表|清单)?)$",
  "i",
);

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

export function boxesIn(document: Document, { start, end }: Range): Box[] {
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

/** A heading's words, without the number, emoji and remarks around them. */
export function headingWords({ numbered, text }: Section): string {
  const words = numbered?.noun === "number" ? numbered.rest : text;
  return words.replace(/\([^()]*\)|[^\p{L}\p{N}\s-]/gu, "").trim();
}

/** A title such as "Phase 2" names the whole plan, not a phase in it. */
export function isPhase({ level, numbered }: Section): boolean {
  return level > 1 && numbered?.noun === "phase";
}

export function listsTasks(section: Section): boolean {
  return TASK_LIST.test(headingWords(section));
}

/** Whether the items are most of what the document, or some parts of it, say. Nothing else there could be the work. */
export function fillDocument(document: Document, items: Range[], parts?: Range[]): boolean {
  const { lines, sectionAt, frontMatter } = document;
  const linesIn = (ranges: Range[]) => ranges.flatMap(({ start, end }) => lines.slice(start, end));
  const sizeOf = (some: Line[]) =>
    some.reduce((size, line) => size + (sectionAt[line.number - 1]?.line === line ? 0 : line.text.length), 0);
  const all = parts ? sizeOf(linesIn(parts)) : sizeOf(lines) - sizeOf(frontMatter.flat());
  return all <= 2 * sizeOf(linesIn(items)) + INTRODUCTION;
}

export function isBackground(section: Section | undefined): boolean {
  return ancestry(section).some((each) => {
    const named = each.level > 1 && (each.numbered?.noun ?? "number") === "number";
    return named && BACKGROUND.test(headingWords(each));
  });
}

/** The checkboxes that are work: not under a heading or a bold label such as "Acceptance criteria". */
export function workBoxes(document: Document): Box[] {
  const background = new Set(document.sections.filter(isBackground));
  let labelled = false;
  return document.lines.flatMap((line, at) => {
    const section = document.sectionAt[at];
    const box = document.boxAt[at];
    if (!box && !line.literal && /^[^\s*+-]|^\*\*/.test(line.text)) {
      labelled = /^\*\*[^*]+\*\*:?$|^[^#].{0,40}:$/.test(line.text) && BACKGROUND.test(line.text.replace(/[*:]/g, ""));
    }
    return box?.text && !labelled && !(section && background.has(section)) ? [box] : [];
  });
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
