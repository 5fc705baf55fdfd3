// The steps and sub-tasks in a section. They are built with it, so what is said of one is not said of the whole.
import { anchorOf } from "../markdown/ids.ts";
import type { Line } from "../markdown/lines.ts";
import { boxOf, headingOf, indentOf } from "../markdown/syntax.ts";
import type { Draft } from "../outline.ts";

/** The ids of its boxes and of the headings numbered under it, such as `1.2`. A plain number recurs in every task. */
export function partIds({ id, form, prose }: Draft): string[] {
  return (form === "section" ? prose.slice(1) : []).flatMap((line) => {
    const part = anchorOf(line)?.id ?? "";
    return part.startsWith(`${id}.`) || (boxOf(line) && /\D/.test(part)) ? [part] : [];
  });
}

/** The numbers of the lines that are indented under a checkbox or follow a sub-task's heading. */
export function linesOfParts({ form, prose }: Draft): number[] {
  const numbers: number[] = [];
  let box: Line | undefined;
  let headed = false;
  for (const line of form === "section" ? prose.slice(1) : []) {
    if (headingOf(line)) headed ||= /\d[.-]\d/.test(anchorOf(line)?.id ?? "");
    const under = box !== undefined && indentOf(line) > indentOf(box);
    if (!under) box = boxOf(line)?.line;
    if (under || headed) numbers.push(line.number);
  }
  return numbers;
}
