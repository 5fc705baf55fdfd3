import type { Edit } from "../outline.ts";
import type { Line } from "./lines.ts";

export function headingOf({ text }: Line): { level: number; text: string } | undefined {
  const match = /^ {0,3}(#{1,6})(?:\s+|(?=[^\s!-~]|task\s))(.*)/i.exec(text);
  return match ? { level: match[1]?.length ?? 1, text: match[2] ?? "" } : undefined;
}

export interface Box {
  line: Line;
  indent: number;
  done: boolean;
  /** Kiro's mark for an optional task. */
  starred: boolean;
  text: string;
  ticks: Edit[];
}

const BOX = /^(\s*(?:(?:[-*+]|\d+[.)]|#{2,6})\s*`?)?\[)([ xX/~✓✔-]?)\]`?(\\?\*(?=\s))?(?![([:])\s*(.*)/;

export function boxOf(line: Line): Box | undefined {
  const match = BOX.exec(line.text);
  if (!match) return undefined;
  const [, lead = "", mark = "", star, text = ""] = match;
  const done = /[x✓✔]/i.test(mark);
  const start = line.start + lead.length;
  const ticks = done ? [] : [{ start, end: start + mark.length, text: "x" }];
  return { line, indent: indentOf(line), done, starred: Boolean(star), text, ticks };
}

export function indentOf({ text }: Line): number {
  return text.slice(0, text.length - text.trimStart().length).replaceAll("\t", "    ").length;
}
