import { DeputantError } from "../errors.ts";

export const MAX_TASKS = 5000;

/** Where a dialect's reader found the tasks. It is all that ticking needs; a `Plan` adds what the tasks say. */
export interface Outline {
  dialect: string;
  title: string;
  context: string;
  drafts: Draft[];
  companions?: string[];
}

export interface Draft {
  id: string;
  title: string;
  text: string;
  line: number;
  /** The lines that may hold fields: the task's text without its code. */
  prose: Prose[];
  /** Outermost first. Tasks under one parent share the object. */
  parents: Parent[];
  done: boolean;
  /** What marks the task as done. */
  ticks: Edit[];
  optional?: boolean;
  /** Neighbours with the same value are marked as parallel. */
  parallel?: string;
  /** Dependencies that the dialect states in its own way. An empty list says "none". */
  dependsOn?: Dependency[];
  /** Files that the dialect states in its own way. */
  files?: string[];
}

export interface Prose {
  text: string;
  number: number;
}

/** A phase, or an item with tasks below it. */
export interface Parent {
  id?: string;
  title: string;
  text: string;
  /** Applied once all of its required tasks are done. */
  ticks: Edit[];
}

export interface Dependency {
  on: string;
  /** The end of a range that starts at `on`. */
  through?: string;
  line: number;
  words: string;
  /** Read from a sentence, not a field: it adds to the default order, and is dropped if it names no task. */
  loose?: boolean;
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
