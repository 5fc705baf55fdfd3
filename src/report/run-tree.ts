// The list of runs, with each delegation under the run that asked for it.

import { needsPerson, progressOf } from "./standing.ts";
import type { RunView } from "./view.ts";

export interface RunRow extends Pick<RunView, "id" | "title" | "status" | "parent" | "startedAt" | "folder" | "lang"> {
  landed: number;
  total: number;
  /** How many tasks only a person can move on. */
  held: number;
}

export interface RunNode extends RunRow {
  children: RunNode[];
}

export function runRow({ tasks, finished, ...view }: RunView): RunRow {
  const { id, title, status, parent, startedAt, folder, lang } = view;
  const { landed, total } = progressOf({ tasks });
  const held = finished ? 0 : tasks.filter(needsPerson).length;
  return { id, title, status, parent, startedAt, folder, lang, landed, total, held };
}

/** Roots keep their order, and children are in the order they started. A run whose parent is not listed is a root. */
export function runTree(rows: RunRow[]): RunNode[] {
  const nodes = new Map(rows.map((row): [string, RunNode] => [row.id, { ...row, children: [] }]));
  const roots: RunNode[] = [];
  for (const node of nodes.values()) (nodes.get(node.parent ?? "")?.children ?? roots).push(node);
  for (const { children } of nodes.values()) children.sort((one, other) => one.startedAt - other.startedAt);
  return roots;
}
