import type { Line } from "./lines.ts";
import { isNext, taskStartOf } from "./syntax.ts";

interface Mark {
  line: Line;
  marker: string;
  info: string;
  /** The next mark with the same marker, and how many there are from there on. */
  next: Mark | undefined;
  remaining: number;
  /** The lines directly in the fence that it opens. */
  body: Line[];
}

/** A line that may start a task. */
interface TaskStart {
  id: string;
  /** Starts that number the same kind of thing share this. */
  family: string;
  /** No later start of the family has this id. */
  last: boolean;
  /** The line of the next start in the family, if its id follows this one. */
  successor: number;
}

const FENCE = /^\s*(?:(?:[-*+]|\d+\.)\s+)?(`{3,}(?!`)|~{3,}(?!~))([^`]*)$/;

/**
 * Marks the lines in code fences and comments as literal. CommonMark's rules lose tasks in real plans, whose authors
 * nest fences of equal length and forget to close them. So a fence with a language opens even inside another,
 * the start of the next task ends a fence that is broken, and a fence that never closes hides nothing.
 */
export function markFences(lines: Line[]): void {
  const marks = findMarks(lines);
  const lastCommentEnd = lines.findLast((line) => line.raw.includes("-->"))?.number ?? 0;
  const starts = findTaskStarts(lines);
  const reached = new Map<string, string>();
  const open: Mark[] = [];
  let latest: Mark | undefined;
  let comment = false;
  for (const line of lines) {
    if (!open.length && !line.literal) comment ||= line.number <= lastCommentEnd && /^\s*<!--/.test(line.text);
    line.literal ||= comment;
    comment &&= !line.raw.includes("-->");
    if (line.literal) continue;

    const start = starts.get(line);
    const expected = start && isNext(reached.get(start.family), start.id);
    if (expected && latest && open.length && isBroken(open, latest, start)) release(open, starts, reached);
    if (start && !open.length) reached.set(start.family, start.id);

    const mark = marks.get(line);
    const top = open.at(-1);
    line.literal = Boolean(mark ?? top);
    top?.body.push(line);
    if (!mark || (top && !mark.marker.startsWith(top.marker))) continue;
    latest = mark;
    if (!top || mark.info || opensBare(mark, top, lines)) open.push(mark);
    else open.pop();
  }
  release(open, starts, reached);
}

/** Whether the start, which is next in sequence, is a real task that the open fences hide by mistake. */
function isBroken(open: Mark[], { next, remaining }: Mark, start: TaskStart): boolean {
  if (!next) return start.last;
  if (open[0]?.marker !== "```" || start.family.startsWith("number")) return false;
  const unbalanced = (remaining - open.length) % 2 !== 0;
  const quoted = holdsMarkdown(open[0]);
  if (!start.last) return unbalanced && !quoted && next.info !== "";
  const tasksGoOn = start.successor > next.line.number;
  return quoted && next.info === "" ? unbalanced && tasksGoOn : unbalanced || tasksGoOn;
}

/** Gives up on unclosed fences. What looks like a shell comment, or repeats the current task, stays literal. */
function release(open: Mark[], starts: Map<Line, TaskStart>, reached: Map<string, string>): void {
  for (const line of open.splice(0).flatMap((mark) => mark.body)) {
    const start = starts.get(line);
    line.literal = start ? !start.last || reached.get(start.family) === start.id : line.text.startsWith("# ");
  }
}

/** In quoted Markdown, a bare mark that follows a gap or a colon and leads straight into text starts a block. */
function opensBare({ line, next }: Mark, top: Mark, lines: Line[]): boolean {
  const introduced = /^$|:\*{0,2}$|^#/.test(lines[line.number - 2]?.text ?? "");
  return holdsMarkdown(top) && introduced && Boolean(lines[line.number]?.text) && next?.info === "";
}

function holdsMarkdown(mark: Mark | undefined): boolean {
  return /^(?:markdown|mdx?)\b/i.test(mark?.info ?? "");
}

function findMarks(lines: Line[]): Map<Line, Mark> {
  const marks = new Map<Line, Mark>();
  const following = new Map<string, Mark>();
  for (const line of lines.filter(({ text }) => FENCE.test(text)).reverse()) {
    const { 1: marker = "", 2: info = "" } = FENCE.exec(line.text) ?? [];
    const next = following.get(marker);
    const mark = { line, marker, info: info.trim(), next, remaining: next ? next.remaining + 1 : 0, body: [] };
    marks.set(line, mark);
    following.set(marker, mark);
  }
  return marks;
}

function findTaskStarts(lines: Line[]): Map<Line, TaskStart> {
  const starts = new Map<Line, TaskStart>();
  const seen = new Set<string>();
  const following = new Map<string, { id: string; number: number }>();
  for (const line of lines.toReversed()) {
    const found = taskStartOf(line);
    if (!found) continue;
    const { id } = found;
    const family = `${found.noun} ${found.level}`;
    const next = following.get(family);
    const successor = next && isNext(id, next.id) ? next.number : 0;
    starts.set(line, { id, family, last: !seen.has(`${family} ${id}`), successor });
    seen.add(`${family} ${id}`);
    following.set(family, { id, number: line.number });
  }
  return starts;
}
