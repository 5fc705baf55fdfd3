import type { Line } from "./lines.ts";
import { isNext, type Numbered, taskHeadingOf } from "./task-heading.ts";

interface Mark {
  line: Line;
  marker: string;
  info: string;
  /** The next mark with the same marker, and how many there are from there on. */
  next: Mark | undefined;
  remaining: number;
}

/**
 * Marks the lines in code fences as literal. CommonMark's rules lose tasks in real plans, whose authors nest fences
 * of equal length and forget to close them. So a fence with a language opens even inside another, and the
 * heading of the next task ends a fence that is broken.
 */
export function markFences(lines: Line[]): void {
  const marks = findMarks(lines);
  const headings = new Map<Line, Numbered>();
  const lastUse = new Map<string, number>();
  for (const line of lines) {
    const heading = taskHeadingOf(line);
    if (!heading) continue;
    headings.set(line, heading);
    lastUse.set(`${heading.level} ${heading.id}`, line.number);
  }

  let open: Mark[] = [];
  let latest: Mark | undefined;
  let task: Numbered | undefined;
  let comment = false;
  for (const line of lines) {
    if (line.literal) continue;
    if (!open.length) comment ||= /^\s*<!--/.test(line.text);
    if (comment) {
      line.literal = true;
      comment = !line.raw.includes("-->");
      continue;
    }

    const heading = headings.get(line);
    if (heading && latest && open.length && heading.level === (task ?? heading).level && isNext(task?.id, heading.id)) {
      const onlyChance = lastUse.get(`${heading.level} ${heading.id}`) === line.number;
      const successor = lastUse.get(`${heading.level} ${Number.parseInt(heading.id, 10) + 1}`) ?? 0;
      if (onlyChance && isBroken(open, latest, successor)) open = [];
    }
    if (heading && !open.length && heading.level <= (task ?? heading).level) task = heading;

    const mark = marks.get(line);
    line.literal = Boolean(mark) || open.length > 0;
    const top = open.at(-1);
    if (!mark || (top && !mark.marker.startsWith(top.marker))) continue;
    latest = mark;
    if (!top || mark.info || opensBare(mark, top, lines)) open.push(mark);
    else open.pop();
  }
}

/** The marks that remain cannot close what is open, or the tasks go on beyond the fence as if this one were real. */
function isBroken(open: Mark[], { next, remaining }: Mark, successorLine: number): boolean {
  if (!next || (remaining - open.length) % 2 !== 0) return true;
  return successorLine > next.line.number || (next.info !== "" && !holdsMarkdown(open[0]));
}

/** In quoted Markdown, a bare mark that follows a gap or a colon and leads straight into text starts a block. */
function opensBare({ line, next }: Mark, top: Mark, lines: Line[]): boolean {
  const introduced = /^$|:\**$|^#/.test(lines[line.number - 2]?.text ?? "");
  return holdsMarkdown(top) && introduced && Boolean(lines[line.number]?.text) && next?.info === "";
}

function holdsMarkdown(mark: Mark | undefined): boolean {
  return /^(?:markdown|mdx?)\b/i.test(mark?.info ?? "");
}

function findMarks(lines: Line[]): Map<Line, Mark> {
  const marks = new Map<Line, Mark>();
  const following = new Map<string, Mark>();
  for (const line of lines.toReversed()) {
    const match = /^\s*(?:(?:[-*+]|\d+\.)\s+)?(`{3,}(?!`)|~{3,}(?!~))\s*([^`]*)$/.exec(line.text);
    if (!match) continue;
    const [, marker = "", info = ""] = match;
    const next = following.get(marker);
    const mark = { line, marker, info, next, remaining: next ? next.remaining + 1 : 0 };
    marks.set(line, mark);
    following.set(marker, mark);
  }
  return marks;
}
