import type { Edit } from "../outline.ts";
import { asWritten, type Line } from "./lines.ts";

export interface Heading {
  /** 1 to 6, or `BOLD` for a line that is bold from its start. */
  level: number;
  text: string;
}

export const BOLD = 7;

export function headingOf({ text }: Line): Heading | undefined {
  const hashes = /^ {0,3}(#{1,6})(?:\s+|(?=[^\s#!-~]))(.*)/.exec(text);
  if (hashes) return { level: hashes[1]?.length ?? 1, text: hashes[2] ?? "" };
  return text.startsWith("**") ? { level: BOLD, text } : undefined;
}

export interface Box {
  indent: number;
  done: boolean;
  /** Kiro's mark for an optional task. */
  starred: boolean;
  text: string;
  ticks: Edit[];
}

export function boxOf(line: Line): Box | undefined {
  const match = line.literal
    ? null
    : /^((\s*)(?:[-*+]|\d+[.)])\s*\[)([ xX/~✓✔-]?)\](\\?\*(?=\s))?(?!\()\s*(.*)/.exec(line.text);
  if (!match) return undefined;
  const [, lead = "", indent = "", mark = "", star, text = ""] = match;
  const done = /[x✓✔]/i.test(mark);
  const start = line.start + lead.length;
  const ticks = done ? [] : [{ start, end: start + mark.length, text: "x" }];
  return { indent: indent.replaceAll("\t", "    ").length, done, starred: Boolean(star), text, ticks };
}

/** A title as written, given the end of the line that holds it. */
export function titleOf(line: Line, end: string): string {
  return asWritten(line, end)
    .replace(/<!--.*?-->|\*\*(?![/*])|\s#+$/g, "")
    .trim();
}
