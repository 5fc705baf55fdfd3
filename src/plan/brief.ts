// What the engine takes from a brief. The builder gets all of it, word for word.
import { ancestry, readDocument, type Section } from "./markdown/document.ts";
import { isProse } from "./markdown/lines.ts";
import { planError } from "./outline.ts";
import type { TaskFields } from "./plan.ts";
import { readFields } from "./task/fields.ts";
import { findLabels, type Labelled } from "./task/labels.ts";

const FILE_NAME = /[\w/-]{2,}\.[a-z]{1,5}\b/gi;
const SLIGHT = /\b(?:typos?|spelling|(?:one|single)[- ](?:line|word)|bump)\b|誤字|タイポ|[1１一] ?行/i;

const RESTRICTIONS = ["allowed paths", "allowed tools"];

/**
 * A plan can serve as a brief. Its tasks are then one change, so one task's limits do not bind the others. A
 * restriction that could not be enforced is refused.
 */
export function briefFields(text: string, name: string): TaskFields {
  const { lines, sectionAt, sections } = readDocument(text);
  const isTask = ({ numbered }: Section): boolean => numbered !== undefined && numbered.noun !== "number";
  const outermost = (section?: Section): Section | undefined => ancestry(section).find(isTask);
  const taskOf = ({ line }: Labelled): Section | undefined => outermost(sectionAt[line - 1]);
  const tasks = new Set(sections.filter(isTask).map(outermost));
  const labels = findLabels(lines.filter(isProse));

  const limited = new Set(labels.filter(({ label }) => label === "allowed paths").map(taskOf));
  const everyTaskHasPaths = limited.size === tasks.size && !limited.has(undefined);
  const pooled = ["verify", "approval", ...(everyTaskHasPaths ? ["allowed paths"] : [])];
  const loose = labels.find(
    (each) => tasks.size > 1 && taskOf(each) && RESTRICTIONS.includes(each.label) && !pooled.includes(each.label),
  );
  if (loose) {
    const orEach = loose.label === "allowed paths" ? ", or once in every task" : "";
    throw planError(
      name,
      loose.line,
      `"${loose.label}" cannot bind one task, since implement builds all of a brief's tasks as one change.\n` +
        `Write it only above the first task${orEach}. To build the tasks one by one, use: deputant run`,
    );
  }
  const binding = labels.filter((each) => tasks.size < 2 || !taskOf(each) || pooled.includes(each.label));
  // The caller chose the builder, and has been told which it is.
  const { agent, ...fields } = readFields(binding, name);
  return fields;
}

/** Whether handing it over costs more than doing it: a few words, on one file or on a slight edit. */
export function isTrivial(text: string): boolean {
  if (text.length > 600) return false;
  const files = new Set(text.match(FILE_NAME)).size;
  return SLIGHT.test(text) ? files <= 1 : files === 1 && text.length <= 120;
}
