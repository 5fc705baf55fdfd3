import type { Excerpt } from "../plan.ts";

export interface Line {
  /** As written, without its line end. */
  raw: string;
  /** For matching: full-width forms are narrowed, character for character, so offsets hold for `raw` too. */
  text: string;
  number: number;
  /** Its offset in the plan. */
  start: number;
  /** In a code fence, a comment or the front matter, where nothing is structure. */
  literal: boolean;
}

/** Patterns see no more of a line than this, which bounds the time that any of them can take. */
const LONGEST_MATCH = 2000;
const WIDE = /[\uFF01-\uFF5E\u3000\u00A0\u2028\u2029]/g;

export function splitLines(source: string): Line[] {
  let next = source.startsWith("\uFEFF") ? 1 : 0;
  return source
    .slice(next)
    .split(/\r\n?|\n/)
    .map((raw, at) => {
      const start = next;
      next += raw.length + (source.startsWith("\r\n", start + raw.length) ? 2 : 1);
      return { raw, text: narrow(raw.slice(0, LONGEST_MATCH)).trimEnd(), number: at + 1, start, literal: false };
    });
}

export function narrow(text: string): string {
  return text.replace(WIDE, (wide) => wide.normalize("NFKC").trim() || " ");
}

export function isRule({ text }: Line): boolean {
  return /^(?:-{3,}|\*{3,})$/.test(text);
}

/** The lines word for word, without blank lines or a rule at either end. */
export function textOf(lines: readonly Line[]): string {
  const says = (line: Line) => line.text !== "" && !isRule(line);
  const kept = lines.slice(Math.max(lines.findIndex(says), 0), lines.findLastIndex(says) + 1);
  return kept.map((line) => line.raw).join("\n");
}

export function excerptOf({ number, raw }: Line): Excerpt {
  return { line: number, text: raw.trim().slice(0, 300) };
}

/** Neither blank nor literal. */
export function isProse(line: Line): boolean {
  return line.text !== "" && !line.literal;
}

/** A title as written, given the end of the line's `text` that holds it. */
export function titleOf(line: Line, end: string): string {
  return line.raw
    .slice(line.text.length - end.length, line.text.length)
    .replace(/(`[^`]*`)|<!--[^<>]*-->|\*\*(?![/*])|\s#+$/g, "$1")
    .trim();
}
