// The layout of a question, and of the line in which it is answered.
import stringWidth from "string-width";
import type { Ask } from "../../report/asks.ts";
import { inert } from "../../text.ts";
import { drawText } from "./frame.ts";
import type { Keyboard } from "./keyboard.ts";

const PROMPT = "> ";

/** `cut` says that the text did not fit in `room` lines, so the caller has to show it above. */
export function drawAsk(ask: Ask, columns: number, room: number): { lines: string[]; cut: boolean } {
  const fitting = Math.max(1, room - 1);
  // More than this cannot fit, and wrapping takes time.
  const text = drawText(ask.text.slice(0, fitting * columns * 2).replaceAll("\t", "  "), columns);
  const cut = text.length > fitting;
  const body = cut
    ? [...text.slice(0, fitting - 1), ...drawText("… The whole question is above.", columns, { dimColor: true })]
    : text;
  return {
    lines: [...drawText(ask.heading, columns, { color: "yellow", bold: true, wrap: "truncate" }), ...body],
    cut,
  };
}

/** One line that scrolls sideways to keep the cursor in view. */
export function drawInput({ before, after }: Keyboard["typed"], columns: number): { line: string; cursor: number } {
  const room = columns - PROMPT.length;
  const head = take(graphemes(before).reverse(), room - 1)
    .reverse()
    .join("");
  const tail = take(graphemes(after), room - stringWidth(head)).join("");
  return { line: `${PROMPT}${head}${tail}`, cursor: PROMPT.length + stringWidth(head) };
}

function graphemes(text: string): string[] {
  const shown = inert(text).replaceAll("\n", "↵").replaceAll("\t", " ");
  return Array.from(new Intl.Segmenter().segment(shown), ({ segment }) => segment);
}

function take(characters: string[], width: number): string[] {
  let used = 0;
  const over = characters.findIndex((character) => {
    used += stringWidth(character);
    return used > width;
  });
  return over < 0 ? characters : characters.slice(0, over);
}
