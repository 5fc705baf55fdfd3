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

export function headingOf({ text }: Line): { level: number; text: string } | undefined {
  const match = HEADING.exec(text);
  return match ? { level: match[1]?.length ?? 1, text: match[2] ?? "" } : undefined;
}

export interface Box {
  line: Line;
  indent: number;
  done: boolean;
  /** Kiro's mark for an optional task. */
  starred: boolean;
  text: string;
  /** What marks it as done. */
  tick: Edit;
}

const BOX = /^(\s*(?:(?:[-*+]|\d+[.)]|#{2,6})\s*`?)?\[)([ xX/~✓✔-]?)\]`?(\\?\*(?=\s))?(?![([:])\s*(.*)/;
const STATUS_BOX =
  /^([\s*_-]{0,8}(?:status|状態|ステータス|状态)[*_]{0,2}:[*_]{0,2}\s*\[)([ xX])\]\s*(?:done|completed?|完了|已?完成)?$/i;
const DONE = new Set("xX✓✔");

export function boxOf(line: Line): Box | undefined {
  const match = BOX.exec(line.text);
  return match ? toBox(line, match) : undefined;
}

/** `**Status:** [x] Done`. With any other words, a tick need not mean done. */
export function statusBoxOf(line: Line): Box | undefined {
  const match = STATUS_BOX.exec(line.text);
  return match ? toBox(line, match) : undefined;
}

function toBox(line: Line, { 1: lead = "", 2: mark = "", 3: star, 4: text = "" }: RegExpExecArray): Box {
  const start = line.start + lead.length;
  const tick = { start, end: start + mark.length, text: "x" };
  return { line, indent: indentOf(line), done: DONE.has(mark), starred: Boolean(star), text, tick };
}

export function ticksOf(boxes: Box[]): Edit[] {
  return boxes.filter((box) => !box.done).map((box) => box.tick);
}

export function indentOf({ text }: Line): number {
  return text.slice(0, text.search(/\S|$/)).replaceAll("\t", "    ").length;
}
