import { assemble } from "../markdown/assemble.ts";
import { readDocument } from "../markdown/document.ts";
import type { Outline } from "../outline.ts";
import { audit } from "./audit.ts";
import { readChecklist, readExecPlan, readKiro, readSpecKit } from "./checklists.ts";
import { readAntigravity, readListedSteps } from "./plan-mode.ts";
import { readBacklogTask, readCursor, readRecords } from "./records.ts";
import { readCodedSections, readOpenSpec, readStepSections, readTaskSections, readUnmarkedTasks } from "./sections.ts";
import { readTables } from "./tables.ts";
import { readTaskTags } from "./tags.ts";
import { get, parseJson, parseYaml, sourceOf } from "./tree.ts";

/** From the most explicit way of marking a task to the least. The first reader that finds one has the plan. */
const MARKDOWN_READERS = [
  readTaskTags,
  readExecPlan,
  readTaskSections,
  readSpecKit,
  readOpenSpec,
  readKiro,
  readCodedSections,
  readUnmarkedTasks,
  readAntigravity,
  readStepSections,
  readChecklist,
  readTables,
  readListedSteps,
];

/** Finds the tasks, in whichever dialect the text is. Undefined where there are none. */
export function readOutline(text: string, name: string, state?: string): Outline | undefined {
  const source = sourceOf(text, name);
  const parse = dataParser(text, name);
  if (parse) {
    const [saved] = state ? parseJson(sourceOf(state, `the state.json of ${name}`)) : [];
    return parse(source)
      .map((root) => readRecords(source, root, get(saved, "currenttag")?.scalar))
      .find((outline) => outline.drafts.length);
  }

  const document = readDocument(text);
  const inFrontMatter = readCursor(document, source) ?? readBacklogTask(document, source);
  if (inFrontMatter) return inFrontMatter;
  for (const read of MARKDOWN_READERS) {
    const reading = read(document);
    if (!reading?.spans.length) continue;
    const outline = assemble(document, reading, name);
    // GSD writes a plan's summary once it has run the plan, and never ticks it.
    const isGsd = reading.dialect === "gsd" || /\d-PLAN\.md$/.test(name);
    if (isGsd && state !== undefined) for (const draft of outline.drafts) draft.done = true;
    return audit(document, reading, outline, name);
  }
  return undefined;
}

function dataParser(text: string, name: string): typeof parseJson | undefined {
  if (/\.ya?ml$/i.test(name)) return parseYaml;
  if (/\.jsonc?$/i.test(name) || /^\s*(?:\[\s*)?\{\s*"/.test(text)) return parseJson;
  const listsTasks = /^\uFEFF?tasks:[ \t]*[\r\n]\s*- +\w+:/im.test(text);
  return listsTasks && !/\.(?:md|markdown)$/i.test(name) ? parseYaml : undefined;
}
