// The steps and sub-tasks in a section. They are built with it, so what is said of one is not said of the whole.
import { anchorOf } from "../markdown/ids.ts";
import type { Line } from "../markdown/lines.ts";
import { boxOf, headingOf, indentOf } from "../markdown/syntax.ts";
import type { Draft } from "../outline.ts";

/** The ids of its parts, such as `1.2`. Plain numbers start again in every task, so they name nothing. */
export function partIds({ form, prose }: Draft): string[] {
  const ids = form === "section" ? prose.slice(1).map((line) => anchorOf(line)?.id ?? "") : [];
  return ids.filter((id) => /\D/.test(id));
}

/** The numbers of the lines, up to `last`, that are indented under a checkbox or follow a sub-task's heading. */
export function linesOfParts({ form, prose }: Draft, last: number): number[] {
  const numbers: number[] = [];
  let box: Line | undefined;
  let headed = false;
  for (const line of form === "section" ? prose.slice(1) : []) {
    if (line.number > last) break;
    if (headingOf(line)) headed ||= /\d[.-]\d/.test(anchorOf(line)?.id ?? "");
    const under = box !== undefined && indentOf(line) > indentOf(box);
    if (!under) box = boxOf(line)?.line;
    if (under || headed) numbers.push(line.number);
  }
  return numbers;
}
