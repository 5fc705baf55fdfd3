// Turns what a command printed into text for prompts and the journal.
import { stripVTControlCharacters } from "node:util";
import { oneLine } from "../../text.ts";

export const MOST_NAMES = 20;
const PASS_LENGTH = 400;
const FAILURE_LENGTH = 6000;
const END_LENGTH = 2000;
const LINE_LENGTH = 400;
const LINES_AFTER_FAILURE = 14;

const FAILURE =
  /^\s*(not ok\b|--- FAIL|FAIL(ED)?\b|ERROR\b|E {3}|[✖✗×●]|panic:|_{3,} \S|---- \S+ stdout|\w*Error\b.*:|error(\[\w+\])?:)|panicked at|: error\b/;
const LIBRARY_FRAME = /^\s*(at )?.*(\(node:|node_modules\/)[^\s]*:\d+:\d+\)?$|^\s*at node:/;

/** Free of escape sequences, and with each of the paths replaced by its stand-in. */
export function plainText(raw: string, standIns: [path: string, standIn: string][]): string {
  const lines = stripVTControlCharacters(raw)
    .split("\n")
    // A progress bar redraws its line, and only the last drawing counts.
    .map((line) => (line.trimEnd().split("\r").at(-1) ?? "").replace(/(?!\t)\p{Cc}/gu, ""));
  const longestFirst = standIns.filter(([path]) => path.length > 1).sort(([a], [b]) => b.length - a.length);
  return longestFirst.reduce((text, [path, standIn]) => text.replaceAll(path, standIn), lines.join("\n")).trim();
}

/** The first few names of tests or files, each short enough for the journal. */
export function bounded(names: string[]): string[] {
  return [...new Set(names)].slice(0, MOST_NAMES).map((name) => oneLine(name, 300));
}

/** Keeps the last lines, which is where a runner puts its totals. */
export function cutPass(text: string): string {
  if (text.length <= PASS_LENGTH) return text;
  const lines = text.split("\n").map((line) => shorten(line, PASS_LENGTH / 2));
  return render(lines, lastLines(lines, PASS_LENGTH));
}

/** Keeps the first failures and the end. */
export function cutFailure(text: string): string {
  if (text.length <= FAILURE_LENGTH) return text;
  const lines = text.split("\n").map((line) => shorten(line, LINE_LENGTH));
  const kept = lastLines(lines, END_LENGTH);
  let room = FAILURE_LENGTH - END_LENGTH;
  let following = 0;
  for (const [index, line] of lines.entries()) {
    if (kept.has(index)) break;
    if (LIBRARY_FRAME.test(line)) continue;
    following = FAILURE.test(line) ? LINES_AFTER_FAILURE : following - 1;
    if (following < 0) continue;
    room -= line.length + 1 + (kept.has(index - 1) ? 0 : gap(index).length + 1);
    if (room < 0) break;
    kept.add(index);
  }
  return render(lines, new Set([...kept, ...lastLines(lines, END_LENGTH + Math.max(room, 0))]));
}

function lastLines(lines: string[], room: number): Set<number> {
  const kept = new Set<number>();
  for (let index = lines.length - 1, used = 0; index >= 0; index--) {
    used += (lines[index] ?? "").length + 1;
    if (used > room) break;
    kept.add(index);
  }
  return kept;
}

function render(lines: string[], kept: Set<number>): string {
  const indexes = [...kept].sort((a, b) => a - b);
  const parts = indexes.map((index, position) => {
    const skipped = index - (indexes[position - 1] ?? -1) - 1;
    return skipped > 0 ? `${gap(skipped)}\n${lines[index]}` : lines[index];
  });
  return parts.join("\n");
}

function gap(count: number): string {
  return `[${count} ${count === 1 ? "line" : "lines"} cut]`;
}

function shorten(line: string, length: number): string {
  if (line.length <= length) return line;
  return `${line.slice(0, length).replace(/[\ud800-\udbff]$/, "")} [${line.length - length} characters cut]`;
}
