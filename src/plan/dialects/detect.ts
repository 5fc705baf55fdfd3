import { markFences } from "../markdown/fences.ts";
import { splitLines, textOf } from "../markdown/lines.ts";
import { BOLD, boxOf, headingOf, titleOf } from "../markdown/syntax.ts";
import { taskHeadingOf } from "../markdown/task-heading.ts";
import type { Draft, Outline } from "../outline.ts";

export function readOutline(text: string, _name: string): Outline {
  const lines = splitLines(text);
  markFences(lines);
  const drafts: Draft[] = [];
  const context = [];
  let title = "";
  for (let at = 0, line = lines[0]; line; line = lines[at]) {
    const task = line.literal ? undefined : taskHeadingOf(line);
    const start = at++;
    if (!task || (task.level === BOLD && drafts.length)) {
      if (!line.literal && line.text.startsWith("# ")) title ||= titleOf(line, line.text.slice(2));
      context.push(line);
      continue;
    }
    for (let next = lines[at]; next && (next.literal || (headingOf(next)?.level ?? 9) > task.level); next = lines[at])
      at++;
    const own = lines.slice(start, at);
    const boxes = own.flatMap((each) => boxOf(each) ?? []);
    drafts.push({
      id: task.id,
      title: titleOf(line, task.rest),
      text: textOf(own),
      line: line.number,
      prose: own.filter((each) => !each.literal),
      parents: [],
      done: boxes.length > 0 && boxes.every((box) => box.done),
      ticks: boxes.flatMap((box) => box.ticks),
    });
  }
  return { dialect: "task-sections", title, context: textOf(context), drafts };
}
