// What one line can be: a heading or a checkbox, and the id that it starts with.
import type { Edit } from "../outline.ts";
import type { Line } from "./lines.ts";

/** The id at the start of a heading or an item. */
export interface Numbered {
  /** What it follows: `code` for an id such as `T001` that stands alone, `number` for a bare `1.2`. */
  noun: "task" | "step" | "phase" | "code" | "number";
  id: string;
  /** What follows the id. */
  rest: string;
}

const HEADING = /^ {0,3}(#{1,6})(?:\s+|(?=[^\s!-~]|task\s))(.*)/i;

/** What says whether a task is done: a checkbox, or a status. */
export interface Mark {
  done: boolean;
  /** It is cancelled or put off. */
  dropped?: boolean;
  /** What makes it say done. */
  tick: Edit;
}

export interface Box extends Mark {
  line: Line;
  indent: number;
  /** Kiro's mark for an optional task. */
  starred: boolean;
  text: string;
}

/** Any one sign or emoji in a box but a footnote's digit or spec-kit's `P`, or a word for a state. */
export const BOX_MARK = String.raw` ?(?:[^\s\d\]P]\uFE0F?)? ?|done|wip|todo|blocked`;
const BOX = new RegExp(
  String.raw`^(\s*(?:(?:[-*+]|\d+[.)]|#{2,6})\s*\x60?)?\[)(${BOX_MARK})\]\x60?(\\?\*(?=\s))?(?![([:])\s*(.*)`,
  "iu",
);
const DONE = /^ ?(?:[x✓✔✅☑]|done)/iu;

/** The level of a line that acts as a heading without being one, such as `**Task 1: Parse**`. */
export const UNMARKED = 7;

export const NOUNS = {
  task: "task|iteration|unit|タスク|任务|任務",
  step: "step|ステップ|手順|步骤|步驟|步",
  phase: "phase|stage|milestone|フェーズ|段階|阶段|階段",
};

/** Emoji, bold marks or a box before the id. */
const LEAD = /^(?:\[[ xX]\]|[^\p{L}\p{N}`"']){0,8}/u;
const TAIL = String.raw`(?![a-z\d'’%]|[.-]\d)(?:\*\*|\])?\s*[:.)、—–-]*\s*(?<rest>.*)`;
const NOUN = Object.entries(NOUNS).map(([noun, words]) => `(?<${noun}>${words})`);
const DIGITS = String.raw`\d{1,6}(?:[.-]\d{1,4}){0,5}[a-z]?`;
const CHINESE = "[一二三四五六七八九十]{1,3}";
const FORMS = [
  String.raw`(?:${NOUN.join("|")})(?:\s*#?|-(?!\d{3}))(?<id>(?:[a-z]{1,3}-?)?${DIGITS}|${CHINESE}(?![一-龥])|(?<=\s)[a-z](?:\.\d+|(?=\s?:)))`,
  String.raw`第\s?(?<id>\d{1,6}|${CHINESE})\s?个?(?:${NOUN.join("|")})`,
  String.raw`(?<code>)(?<id>[a-z]{1,5}-?\d{3,4}(?:[.-]\d+)?[a-z]?|(?:[tu]|us)-?${DIGITS})`,
  String.raw`(?<number>)(?<id>\d{1,4}(?:\.\d{1,4}){1,5}[a-z]?|\d{1,4}[a-z]?(?=[.):、])|${CHINESE}(?=、))`,
].map((form) => new RegExp(`^${form}${TAIL}`, "i"));
const GROUPS = ["task", "step", "phase", "code"] as const;
/** Ids of things other than tasks: requirements, criteria, decisions, standards. */
const NOT_A_TASK = /^(?:n?fr|sc|ac|req|chk|adr|rfc|iso|sha|aes|cve|http|es|pep|tc)-?\d/i;

export function headingOf({ text }: Line): { level: number; text: string } | undefined {
  const match = HEADING.exec(text);
  return match ? { level: match[1]?.length ?? 1, text: match[2] ?? "" } : undefined;
}

export function boxOf(line: Line): Box | undefined {
  const match = BOX.exec(line.text);
  if (!match) return undefined;
  const { 1: lead = "", 2: mark = "", 3: star, 4: text = "" } = match;
  const start = line.start + lead.length;
  const tick = { start, end: start + mark.length, text: "x" };
  return { line, indent: indentOf(line), done: DONE.test(mark), starred: Boolean(star), text, tick };
}

/** What an item of an outermost list says, after any bracket. */
export function entryOf({ text }: Line): string | undefined {
  return /^(?:[-*+]|\d+\.)\s+(?:\[[^\]]*\]\s)?(.*)/.exec(text)?.[1];
}

export function ticksOf(marks: Mark[]): Edit[] {
  return marks.filter((mark) => !mark.done).map((mark) => mark.tick);
}

export function indentOf({ text }: Line): number {
  return text.slice(0, text.search(/\S|$/)).replaceAll("\t", "    ").length;
}

export function numberedOf(text: string): Numbered | undefined {
  const start = text.replace(LEAD, "");
  for (const form of FORMS) {
    const groups = form.exec(start)?.groups;
    if (!groups?.id || NOT_A_TASK.test(groups.id)) continue;
    const noun = GROUPS.find((each) => groups[each] !== undefined) ?? "number";
    return { noun, id: inDigits(groups.id), rest: groups.rest ?? "" };
  }
  return undefined;
}

/** A line that may start a task, whether or not it is in a fence. */
export function taskStartOf(line: Line): (Numbered & { level: number }) | undefined {
  const heading = headingOf(line);
  const text = heading?.text ?? boxOf(line)?.text ?? (line.text.startsWith("**") ? line.text : undefined);
  const numbered = text ? numberedOf(text) : undefined;
  // Steps and bare numbers start again in every task, so only a heading or a box vouches for them.
  if (!heading && (numbered?.noun === "step" || (numbered?.noun === "number" && text === line.text))) return undefined;
  return numbered && { ...numbered, level: heading?.level ?? UNMARKED };
}

/** Whether `id` may come straight after `previous`: 3 after 2 or 2.5, 2.1 or 2a after 2, 3.1 after 2.4. */
export function isNext(previous: string | undefined, id: string): boolean {
  const before = partsOf(previous ?? "0");
  const parts = partsOf(id);
  const at = parts.findIndex((part, index) => part !== before[index]);
  if (at < 0) return false;
  const steps = at >= before.length || parts[at] === (before[at] ?? 0) + 1;
  return steps && parts.slice(at + 1).every((part) => part <= 1);
}

/** Whether `id` is numbered under `task`, as 1.2 and 1-2 are under 1. */
export function isSubTask(id: string, task: string): boolean {
  return id.startsWith(`${task}.`) || id.startsWith(`${task}-`);
}

function partsOf(id: string): number[] {
  const parts = id.match(/\d+|[a-z]$/gi) ?? [];
  return parts.map((part) => (/\d/.test(part) ? Number(part) : Number.parseInt(part, 36) - 9));
}

function inDigits(id: string): string {
  if (!/^[一-龥]/.test(id)) return id;
  const [tens = 0, ones] = id.split("十").map((digit) => (digit ? "一二三四五六七八九".indexOf(digit) + 1 : 0));
  return String(ones === undefined ? tens : (tens || 1) * 10 + ones);
}
