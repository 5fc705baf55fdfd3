import { DeputantError } from "../errors.ts";
import type { Line } from "./markdown/lines.ts";
import type { Plan, PlanTask } from "./plan.ts";

const MAX_TASKS = 5000;

/** Where a dialect's reader found the tasks. It is all that ticking needs; a `Plan` adds what the tasks say. */
export interface Outline extends Pick<Plan, "dialect" | "title" | "context">, Partial<Pick<Plan, "companions">> {
  drafts: Draft[];
  /** What the plan calls a task, where it is not "task". */
  noun?: string;
  /** The lines outside every task, which may state dependencies between them. */
  remarks?: Line[];
  notices?: Pick<Plan, "passedOver" | "mayBeDone">;
  /** Why the tasks, or their progress, may have been misread. Such a plan is refused, but can still be ticked. */
  doubt?: { line: number; reason: string } | undefined;
}

export interface Draft extends Pick<PlanTask, "id" | "title" | "text" | "line" | "done" | "optional"> {
  /** A Markdown section or list item, or a JSON or YAML record. */
  form: "section" | "item" | "record";
  /** The start of its id, where ids begin again in each phase or tag. Its dependencies leave it out. */
  scope?: string | undefined;
  /** What a record's dependents may call it, in place of its id. */
  names?: string[];
  /** The task's lines, without its code and the blank ones. */
  prose: Line[];
  /** Outermost first. Tasks under one parent share the object. */
  parents: Parent[];
  /** What marks the task as done. */
  ticks: Edit[];
  /** The dialect marks it as a person's work. */
  manual?: boolean | undefined;
  /** Neighbours with the same value are marked as parallel. */
  parallel?: string | undefined;
  /** Lower goes first, where the dialect orders by priority. */
  rank?: number | undefined;
  /** Dependencies that the dialect states in its own way. An empty list says "none". */
  dependsOn?: Dependency[] | undefined;
  /** What the subtasks of a record need from other tasks. */
  subtasksNeed?: Dependency[];
  /** Files that the dialect states in its own way. */
  files?: string[];
}

/** A phase, or an item with tasks below it. */
export interface Parent {
  id?: string | undefined;
  title: string;
  text: string;
  /** Applied once all of its required tasks are done. */
  ticks: Edit[];
}

/** A task, or the range of them from `on` to `through`, named in some text. */
export interface Reference {
  on: string;
  through?: string | undefined;
}

export interface Dependency extends Reference {
  line: number;
  words: string;
  /** Read from a sentence, not a field: it is dropped unless it names an earlier task. */
  loose?: boolean;
  /** A step or sub-task states it, not the task as a whole. */
  ofPart?: boolean;
}

/** Replaces the plan's text from `start` to `end`. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

export function planError(name: string, line: number, message: string): DeputantError {
  return new DeputantError("invalid-plan", `${name}:${line}: ${message}`);
}

export function refuseTooMany(count: number, name: string): void {
  if (count <= MAX_TASKS) return;
  const message = `${name} has ${count} tasks, and the limit is ${MAX_TASKS}.\nSplit it into smaller plans.`;
  throw new DeputantError("plan-too-large", message);
}
