import { DeputantError } from "../errors.ts";
import { shellWord } from "../text.ts";
import { readOutline } from "./dialects/detect.ts";
import { splitLines } from "./markdown/lines.ts";
import { findOpenPoints } from "./open-points.ts";
import { safeOrder } from "./order.ts";
import { planError } from "./outline.ts";
import type { Plan, PlanTask } from "./plan.ts";
import { mentionFinder, ownDependencies, remarkedDependencies } from "./task/dependencies.ts";
import { readFields } from "./task/fields.ts";
import { claimedFiles, consultedDocuments } from "./task/files.ts";
import { isOptional, kindOf } from "./task/kind.ts";
import { findLabels } from "./task/labels.ts";
import { pairFailingTests } from "./test-first.ts";
import { ARCHIVE } from "./tick.ts";

export const MAX_PLAN_BYTES = 5 * 1024 * 1024;
/** Text copied from a terminal can hide a heading or a checkbox behind a colour code. */
const BEHIND_COLOUR = /^\s*(?:\p{Cc}\[[\d;]*m\s*)+(?:#{1,6} |[-*] \[|\*\*|\d+\. )/u;

/**
 * Reads a plan in any dialect. `name` is its path or "stdin": for errors, and to tell JSON and YAML by extension.
 * `state` is the text of the file that `stateFileOf` names, where there is one.
 */
export function readPlan(text: string, name: string, state?: string): Plan {
  if (Buffer.byteLength(text) > MAX_PLAN_BYTES) {
    throw new DeputantError("plan-too-large", `${name} is over the limit of 5 MB.\nSplit it into smaller plans.`);
  }
  const hidden = splitLines(text).find((line) => BEHIND_COLOUR.test(line.text));
  if (hidden) {
    const message =
      "this line starts with a terminal colour code, which could hide a task.\nSave the plan as plain text.";
    throw planError(name, hidden.number, message);
  }
  const outline = text.trim() ? readOutline(text, name, state) : undefined;
  if (!outline) throw noTasks(text, name);
  if (outline.doubt) {
    const { line, reason } = outline.doubt;
    throw new DeputantError("unclear-plan", `${name}:${line}: ${reason}.\n${splitAdvice(name)}`);
  }

  const { dialect, title, context, drafts, companions = [], remarks = [] } = outline;
  const find = mentionFinder(outline.noun);
  const said = drafts.map((draft) => {
    const labels = findLabels(draft.prose);
    // A record's free text is searched for files, but it has no fields: its keys say what it has to say.
    const fields = draft.form === "record" ? [] : labels;
    return { ...draft, ...ownDependencies(draft, fields, find), fields, files: claimedFiles(draft, labels) };
  });
  const edges = safeOrder(said, remarkedDependencies(remarks, find), name);
  const tasks = said.map((draft): PlanTask => {
    const { id, title, text, line, done, files, fields, parents } = draft;
    const setting = parents.map((parent) => parent.text).join("\n\n");
    const [optional, kind, limits] = [isOptional(draft), kindOf(draft, fields, files), readFields(fields, name)];
    return { id, title, text, line, setting, done, optional, kind, files, edges: edges.get(id) ?? [], fields: limits };
  });
  pairFailingTests(tasks, drafts);

  const { passedOver = [], mayBeDone = [] } = outline.notices ?? {};
  const open = drafts.filter(({ done, optional }) => !done && !optional);
  const archive = ARCHIVE.exec(name)?.[1];
  if (archive && open.length) mayBeDone.unshift({ line: 1, text: `(the plan is kept in ${archive})` });
  const unmarked = open.filter(({ ticks }) => !ticks.length).map(({ id }) => id);
  const [references, openPoints] = [consultedDocuments(text, tasks), findOpenPoints(text)];
  return { dialect, title, context, tasks, companions, references, openPoints, passedOver, mayBeDone, unmarked };
}

/** The file in which a plan's own tool keeps its state: Task Master's current tag, or GSD's summary of a finished plan. */
export function stateFileOf(path: string): string | undefined {
  if (path.endsWith("/tasks/tasks.json")) return path.replace(/tasks\/tasks\.json$/, "state.json");
  return /\bPLAN\.md$/.test(path) ? path.replace(/PLAN\.md$/, "SUMMARY.md") : undefined;
}

function splitAdvice(name: string): string {
  return `To have an agent split it into tasks: deputant plan --from ${name === "stdin" ? "-" : shellWord(name)}`;
}

function noTasks(text: string, name: string): DeputantError {
  return new DeputantError(
    "no-tasks",
    `${name}:1: no tasks found${text.trim() ? "" : ": the plan is empty"}.\n` +
      'Looked for "Task 1", "Step 1" or "Phase 1" headings, a checklist, a list under "Steps" or "Tasks", a table of ' +
      'tasks, <task> tags, and "tasks", "todos" or "userStories" in JSON or YAML.\n' +
      `${splitAdvice(name)}\n` +
      "If this describes one change, use `deputant implement` instead.",
  );
}
