import type { Reading, Span } from "../markdown/assemble.ts";
import type { Document } from "../markdown/document.ts";
import { type Line, textOf } from "../markdown/lines.ts";
import { statusMark } from "../markdown/status.ts";
import { type Mark, numberedOf } from "../markdown/syntax.ts";
import { pathsInEntry } from "../task/files.ts";

const OPENING = /^\s*<task(?:\s(?:"[^"]*"|[^<>"])*)?(?=>)/;

/** GSD: `<task>` tags. They are not XML, since their text is seldom escaped, so they are found by line. */
export function readTaskTags({ lines }: Document): Reading | undefined {
  const openings = lines.filter((line) => OPENING.test(line.text));
  if (openings.every((line) => line.literal)) return undefined;
  const spans = openings.map((line, index): Span => {
    const start = line.number - 1;
    const rest = lines.slice(start, (openings[index + 1]?.number ?? lines.length + 1) - 1);
    const own = rest.slice(0, rest.findIndex(({ raw }) => raw.includes("</task>")) + 1 || undefined);
    const text = textOf(own);
    const [name = ""] = ["name", "title", "n", "what-built", "decision", "action"].flatMap((tag) => linesIn(text, tag));
    const numbered = numberedOf(name.slice(0, 2000));
    const named = numbered?.noun === "task" ? numbered : undefined;
    return {
      form: "section",
      start,
      end: start + own.length,
      id: named?.id,
      title: named?.rest ?? name,
      files: linesIn(text, "files").flatMap((entry) => pathsInEntry(entry.slice(0, 2000).replace(/^[-*] /, ""))),
      manual: /\btype=["']checkpoint/.test(line.text),
      marks: [markOf(line)],
    };
  });
  return { dialect: "gsd", spans };
}

/** The lines in the first such tag. */
function linesIn(text: string, tag: string): string[] {
  const inner = text.split(`<${tag}>`, 2)[1]?.split(`</${tag}>`, 1)[0] ?? "";
  return inner.split("\n").flatMap((line) => line.trim() || []);
}

/** A task has no box. It is ticked by a `status` attribute, which GSD itself ignores. */
function markOf({ text, start }: Line): Mark {
  const [opening = ""] = OPENING.exec(text) ?? [];
  const { 1: lead = opening, 2: status } = /^(.* status=")([^"]*)"/.exec(opening) ?? [];
  const at = start + lead.length;
  const tick = { start: at, end: at + (status?.length ?? 0), text: status === undefined ? ' status="done"' : "done" };
  return { done: false, ...statusMark(status ?? "", at), tick };
}
