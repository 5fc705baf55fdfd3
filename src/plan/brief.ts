// What the engine takes from a brief. The builder gets all of it, word for word.
import { ancestry, readDocument, type Section } from "./markdown/document.ts";
import { isProse } from "./markdown/lines.ts";
import type { TaskFields } from "./plan.ts";
import { readFields } from "./task/fields.ts";
import { findLabels, type Labelled } from "./task/labels.ts";

const FILE_NAME = /[\w/-]{2,}\.[a-z]{1,5}\b/gi;
const SLIGHT = /\b(?:typos?|spelling|(?:one|single)[- ](?:line|word)|bump)\b|誤字|タイポ|[1１一] ?行/i;

/** A plan can serve as a brief. Its tasks are then one change, so one task's limits do not bind the others. */
export function briefFields(text: string, name: string): TaskFields {
  const { lines, sectionAt, sections } = readDocument(text);
  const isTask = ({ numbered }: Section): boolean => numbered !== undefined && numbered.noun !== "number";
  const outermost = (section?: Section): Section | undefined => ancestry(section).find(isTask);
  const taskOf = ({ line }: Labelled): Section | undefined => outermost(sectionAt[line - 1]);
  const tasks = new Set(sections.filter(isTask).map(outermost));
  const labels = findLabels(lines.filter(isProse));

  const limits = labels.filter(({ label }) => label === "allowed paths");
  const limited = new Set(limits.map(taskOf));
  const pooled = [
    "verify",
    "approval",
    ...(limited.size === tasks.size && !limited.has(undefined) ? ["allowed paths"] : []),
  ];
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
