import { ancestry, type Document, readDocument } from "./markdown/document.ts";
import { excerptOf, type Line } from "./markdown/lines.ts";
import type { Excerpt } from "./plan.ts";

const MARKER =
  /\bTB[DC]\b|NEEDS CLARIFICATION|\b[Tt]o be (?:decided|determined)\b|:\s?tbd\.?$|未定(?![義义])|要確認|要検討|(?<!等)待定(?!义)|待确认/;
/** The line talks about such markers, or says that none is left. */
const ABOUT_MARKERS =
  /\b(?:no|without|zero|any|resolved)\b.{0,40}(?:TBD|NEEDS CLAR)|placeholder|\bmarkers?\b|(?:TBD|未定|待定).{0,8}(?:なし|ない|无)|(?:无|没有).{0,8}(?:TBD|待定)/i;
const QUESTIONS =
  "(?:open|unresolved|outstanding) (?:questions?|points?|decisions?)|未解決の(?:質問|課題|事項)|未決事項|未確定事項|待解决问题|开放问题";
const HEADING = new RegExp(`^(?:${QUESTIONS})$`, "i");
const LABEL = new RegExp(`^[\\s*_-]{0,8}(?:${QUESTIONS})[*_]{0,2}:[*_]{0,2}\\s*(.*)`, "i");
const SETTLED =
  /^[\s*_(>+-]*(?:$|none\b|no\b|n\/a|nothing\b|(?:all|there are no)\b|\[x\]|~~|なし|特になし|ありません|无|暂无)|(?<!un|not |be )\b(?:resolved|answered|decided)\b|\b(?:answer|decision):/i;
const NOT_BLOCKING = /resolved|deferred|non-?blocking/i;

/** What a Markdown text leaves undecided: markers such as TBD, and the entries under "Open questions". */
export function findOpenPoints(text: string): Excerpt[] {
  const document = readDocument(text);
  const points: Line[] = [];
  let listed = false;
  for (const line of document.lines) {
    if (line.literal || !line.text) continue;
    const said = line.text.replace(/`[^`]*`|["“「](?:TBD|未定|待定)["”」]/g, "code");
    const label = LABEL.exec(said);
    const isItem = /^\s*(?:[-*+]|\d+[.)])\s/.test(said);
    listed = label ? !label[1] : listed && isItem && !/:\*\*|\*\*:/.test(said);
    const asked = label ? label[1] : (listed || underQuestions(document, line)) && said;
    if ((asked && !SETTLED.test(asked)) || (MARKER.test(said) && !ABOUT_MARKERS.test(said))) points.push(line);
  }
  return points.map(excerptOf);
}

function underQuestions(document: Document, line: Line): boolean {
  const section = document.sectionAt[line.number - 1];
  if (!section || section.line === line || /^\s{2}/.test(line.text)) return false;
  const settled = NOT_BLOCKING.test(section.text.replace(/unresolved/i, ""));
  return !settled && ancestry(section).some((each) => HEADING.test(each.words));
}
