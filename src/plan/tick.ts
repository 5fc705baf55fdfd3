import { basename, extname } from "node:path";
import { DeputantError } from "../errors.ts";
import { STAND_IN } from "../text.ts";
import { readOutline } from "./dialects/detect.ts";
import { narrow, splitLines } from "./markdown/lines.ts";
import { STATUS_LINE } from "./markdown/status.ts";
import { BOX_MARK } from "./markdown/syntax.ts";
import type { Draft } from "./outline.ts";
import type { PlanTask } from "./plan.ts";

export const ARCHIVE = /(?:^|\/)(_?(?:archived?s?|completed?|done)\/)/i;
/** A box, or the status in a task's tag. */
const TICKED = new RegExp(String.raw`\[(?:${BOX_MARK})\]| status="[^"]*"`, "giu");

/**
 * Marks tasks as done in the dialect's own way, and changes nothing else. `text` may be another version of the
 * plan than the one that the tasks came from: what is not found in it is left alone.
 */
export function tick(text: string, name: string, tasks: { id: string; title: string }[]): string {
  const drafts = draftsOf(text, name);
  const ticked = new Set(tasks.flatMap((task) => find(drafts, task) ?? []));
  const hasRequired = new Set(drafts.flatMap((draft) => (draft.optional ? [] : draft.parents)));
  const unfinished = drafts.filter((draft) => !draft.done && !ticked.has(draft));
  const waiting = new Set(
    unfinished.flatMap((draft) => draft.parents.filter((parent) => !draft.optional || !hasRequired.has(parent))),
  );
  const finished = [...ticked].flatMap((draft) => [draft, ...draft.parents.filter((parent) => !waiting.has(parent))]);
  const edits = new Map(finished.flatMap(({ ticks }) => ticks.map((edit) => [edit.start, edit])));

  let result = "";
  let position = 0;
  for (const edit of [...edits.values()].sort((a, b) => a.start - b.start)) {
    result += text.slice(position, edit.start) + edit.text;
    position = edit.end;
  }
  return result + text.slice(position);
}

/** Which of the added files is the plan that is gone from `path`: one of its name, else one in an archive. */
export function movedPlan(path: string, added: string[]): string | undefined {
  const archived = added.filter((file) => ARCHIVE.test(file) && extname(file) === extname(path));
  const namesake = (file: string) => basename(file).endsWith(basename(path));
  return archived.find(namesake) ?? added.find(namesake) ?? (archived.length === 1 ? archived[0] : undefined);
}

/** Whether an edit to a plan has ticked nothing. */
export function sameTicks(before: string, after: string, name: string): boolean {
  const ticks = (text: string) => text.match(/\[[xX]\]/g)?.length ?? 0;
  const done = (text: string) => draftsOf(text, name).flatMap((draft) => (draft.done ? draft.title : []));
  const earlier = new Set(done(before));
  return ticks(after) <= ticks(before) && done(after).every((title) => earlier.has(title));
}

/** Whether two readings are of the same task, apart from its number, its ticks and line ends. */
export function sameTask(a: PlanTask, b: PlanTask): boolean {
  return unticked(a.text.replace(a.id, "")) === unticked(b.text.replace(b.id, ""));
}

function unticked(text: string): string {
  return splitLines(text)
    .map((line) => narrow(line.raw).replace(STATUS_LINE, "$1").replace(TICKED, ""))
    .join("\n");
}

function find(drafts: Draft[], { id, title }: { id: string; title: string }): Draft | undefined {
  // A title that holds a secret is stored with a stand-in for it.
  const pieces = title.split(STAND_IN);
  const namesakes = drafts.filter((draft) =>
    pieces.length > 1 ? pieces.every((piece) => draft.title.includes(piece)) : draft.title === title,
  );
  return namesakes.find((draft) => draft.id === id) ?? (namesakes.length === 1 ? namesakes[0] : undefined);
}

function draftsOf(text: string, name: string): Draft[] {
  try {
    return readOutline(text, name)?.drafts ?? [];
  } catch (error) {
    if (error instanceof DeputantError) return [];
    throw error;
  }
}
