import { assemble } from "../markdown/assemble.ts";
import { readDocument } from "../markdown/document.ts";
import type { Outline } from "../outline.ts";
import { readAnyBoxes, readChecklist, readKiro, readSpecKit } from "./checklists.ts";
import { readAntigravity, readFreeForm } from "./plan-mode.ts";
import { readCursor, readRecords } from "./records.ts";
import { readCodedSections, readOpenSpec, readStepSections, readTaskSections, readUnmarkedTasks } from "./sections.ts";
import { parseJson, parseYaml, sourceOf } from "./tree.ts";

/** From the most explicit way of marking a task to the least. The first reader that finds one has the plan. */
const MARKDOWN_READERS = [
  readTaskSections,
  readSpecKit,
  readOpenSpec,
  readKiro,
  readCodedSections,
  readUnmarkedTasks,
  readAntigravity,
  readStepSections,
  readChecklist,
  readFreeForm,
  readAnyBoxes,
];

/** Finds the tasks, in whichever dialect the text is. Undefined where there are none. */
export function readOutline(text: string, name: string): Outline | undefined {
  const parse = dataParser(text, name);
  if (parse) {
    const source = sourceOf(text, name);
    return parse(source)
      .map((root) => readRecords(source, root))
      .find((outline) => outline?.drafts.length);
  }

  const document = readDocument(text);
  const cursor = readCursor(document, text, name);
  if (cursor) return cursor;
  for (const read of MARKDOWN_READERS) {
    const reading = read(document);
    if (reading?.spans.length) return assemble(document, reading, name);
  }
  return undefined;
}

function dataParser(text: string, name: string): typeof parseJson | undefined {
  if (/\.ya?ml$/i.test(name)) return parseYaml;
  if (/\.jsonc?$/i.test(name) || /^\s*(?:\[\s*)?\{\s*"/.test(text)) return parseJson;
  return !/\.(?:md|markdown)$/i.test(name) && /^\uFEFF?tasks:[ \t]*[\r\n]\s*- +\w+:/im.test(text)
    ? parseYaml
    : undefined;
}
