// Finds the JSON object with which an agent ends its turn, however it is wrapped or typed.

import { jsonrepair } from "jsonrepair";
import { z } from "zod";
import { orUndefined } from "../../errors.ts";

export interface Found {
  value: Record<string, unknown>;
  /** The message up to it, without its fence. */
  before: string;
  /** Only its fence follows it. */
  last: boolean;
}

/** A brace, any comment lines, and a key. */
const OPENING = /\{\s{0,200}(?:\/\/[^\n]{0,200}\n\s{0,200}){0,5}["'“]?\w{1,40}["'”]?[ \t]{0,9}:/g;
/** What follows a quote that ends a string. Any other quote is one that the agent forgot to escape. */
const AFTER_STRING = /[ \t]{0,200}(?:[,:}\]\r\n]|\/\/|$)/y;
const CLOSING_QUOTE: Record<string, string> = { '"': '"', "'": "'", "“": "”" };
/** A search gives up after reading this many characters, so that no message can make it slow. */
const MOST_READ = 2_000_000;

/**
 * The last JSON object whose `turn` is the token, fenced or not. Its syntax is repaired, but one that was cut off is
 * never completed, and it hides earlier ones: they may say what the agent went on to take back.
 */
export function findResult(text: string, token: string): Found | undefined {
  const marks = [...text.matchAll(/(?<=[{,\n][ \t]{0,200})["'“]?turn["'”]?\s{0,9}:\s{0,9}["'“]?([\w-]+)/g)];
  const mark = marks.findLast(([, value]) => value === token)?.index;
  if (mark === undefined) return undefined;

  const openings = [...text.slice(0, mark + 50).matchAll(OPENING)].filter(({ index }) => index < mark);
  const around: { start: number; end: number }[] = [];
  let read = 0;
  for (const { index: start } of openings.reverse()) {
    const end = endOfObject(text, start);
    if (end !== undefined && end > mark) around.push({ start, end });
    read += (end ?? text.length) - start;
    if (read > MOST_READ) break;
  }
  // Try every object as it is before repairing any. A repair could turn a brace inside a string into a result.
  for (const repair of [String, jsonrepair]) {
    for (const { start, end } of around) {
      const value = parseObject(text.slice(start, end), repair);
      if (value?.turn !== token) continue;
      const before = text.slice(0, start).trimEnd();
      return { value, before: before.replace(/`{3,9} ?\w{0,9}$/, ""), last: /^[\s`]*$/.test(text.slice(end)) };
    }
  }
  return undefined;
}

/** Just past the brace that closes the one at `start`. `undefined` where the text ends first, or a list is left open. */
function endOfObject(text: string, start: number): number | undefined {
  const open: string[] = [];
  let previous = "";
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    const quote = "{[,:\n".includes(previous) && CLOSING_QUOTE[character];
    if (quote) at = endOfString(text, at, quote);
    else if (character === "{" || character === "[") open.push(character === "{" ? "}" : "]");
    else if ((character === "}" || character === "]") && open.pop() !== character) return undefined;
    if (open.length === 0) return at + 1;
    if (character !== " " && character !== "\t") previous = character;
  }
  return undefined;
}

function endOfString(text: string, start: number, quote: string): number {
  for (let at = start + 1; at < text.length; at++) {
    if (text[at] === "\\") at++;
    else if (text[at] === quote) {
      AFTER_STRING.lastIndex = at + 1;
      if (AFTER_STRING.test(text)) return at;
    }
  }
  return text.length;
}

function parseObject(body: string, repair: (json: string) => string): Record<string, unknown> | undefined {
  // The library would drop a lone backslash, and so change a pattern such as \d+.
  const escaped = body.replace(/\\(["'\\/bfnrt]|u[\da-f]{4})?/gi, (all, known?: string) =>
    known && !/^[A-Z]/.test(known) ? all : `\\${all}`,
  );
  // It may be no JSON, or be nested deeply enough to overflow the stack.
  return orUndefined(() => z.record(z.string(), z.unknown()).parse(JSON.parse(repair(escaped))));
}
