import type { PlanTask } from "./plan.ts";

const DOCUMENT = /(?<![\w./~@:-])(@|\]\()?((?:file:\/\/)?[\w.~/-]{1,300}\.(?:md|mdx|txt|rst|adoc|pdf))(?![\w/-])/g;
const CUE =
  /\b(?:see|read|refer\w*|consult|follow\w*|per|spec\w*|design|prd|requirements|source|origin|input|context|based on|described|from)\b|参照|参考|仕様|設計|设计|详见/i;

/** The documents that a plan sends its reader to, as written. Files that its tasks write are not among them. */
export function consultedDocuments(text: string, tasks: PlanTask[]): string[] {
  const found = new Set<string>();
  for (const { 1: link, 2: written = "", index } of text.matchAll(DOCUMENT)) {
    const lead = text.slice(Math.max(index - 80, 0), index);
    if (link || CUE.test(lead.slice(lead.lastIndexOf("\n") + 1))) found.add(written.replace(/^file:\/\//, ""));
  }
  const claimed = new Set(tasks.flatMap((task) => task.files));
  return [...found].filter((path) => !claimed.has(path.replace(/^\.\//, "")));
}
