import { ancestry, type Document, type Section, sectionOf } from "./document.ts";
import { isRule, type Line } from "./lines.ts";
import { type Box, indentOf } from "./syntax.ts";

/** Headings whose lists are not work to hand out: they are criteria, records, or things for later. */
const ASIDE = new RegExp(
  "criteria|definition of done|done when|^(?:\\w+ )?(?:verification|validation|checks|gates?|acceptance)(?: \\w+)?$|" +
    "(?:completion|review|quality|readiness|pre-\\w+) checklist|post-completion|after complet|^test plan|" +
    "^prerequisites$|out of scope|non-goals|questions|^risks|^notes$|\\b(?:execution|progress|work|change) ?log$|" +
    "^progress|parallel (?:execution )?example|^success|" +
    "完了条件|完了基準|成功基準|受け?入れ?(?:条件|基準)|実行ログ|作業ログ|対象外|验收|完成标准|成功标准|执行日志",
  "i",
);

/** A heading's words, without the number, emoji and remarks around them. */
export function headingWords({ numbered, text }: Section): string {
  const words = numbered?.noun === "number" ? numbered.rest : text;
  return words.replace(/\([^()]*\)|[^\p{L}\p{N}\s-]/gu, "").trim();
}

export function isAside(section: Section | undefined): boolean {
  return ancestry(section).some((each) => {
    const named = each.level > 1 && (each.numbered?.noun ?? "number") === "number";
    return named && ASIDE.test(headingWords(each));
  });
}

/** The checkboxes that are work: not under a heading or a bold label such as "Acceptance criteria". */
export function workBoxes(document: Document): Box[] {
  const asides = new Set(document.sections.filter(isAside));
  let labelled = false;
  return document.lines.flatMap((line, at) => {
    const section = document.sectionAt[at];
    const box = document.boxAt[at];
    if (!box && !line.literal && /^[^\s*+-]|^\*\*/.test(line.text)) {
      labelled = /^\*\*[^*]+\*\*:?$|^[^#].{0,40}:$/.test(line.text) && ASIDE.test(line.text.replace(/[*:]/g, ""));
    }
    return box?.text && !labelled && !(section && asides.has(section)) ? [box] : [];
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
