// The dashboard's list of runs, with each delegation under the run that asked for it.
import { isWholeHeld, RUN_TONES, type Tone } from "./overview.ts";
import { needsPerson, progressOf } from "./standing.ts";
import type { RunView } from "./view.ts";

export interface RunRow
  extends Pick<RunView, "id" | "title" | "status" | "standing" | "parent" | "startedAt" | "folder" | "lang"> {
  landed: number;
  total: number;
  skipped: number;
  tone: Tone;
  /** How many tasks wait for the person, with one more if the final gates do. */
  held: number;
}

export interface RunNode extends RunRow {
  children: RunNode[];
}

export function runRow(view: RunView): RunRow {
  const { id, title, status, standing, parent, startedAt, folder, lang, tasks } = view;
  const { landed, total } = progressOf(view);
  const held = tasks.filter(needsPerson).length + Number(isWholeHeld(view));
  const tone = status === "running" && held > 0 ? "waiting" : RUN_TONES[standing];
  const counts = { landed, total, skipped: tasks.length - total, held };
  return { id, title, status, standing, tone, parent, startedAt, folder, lang, ...counts };
}

/** Roots keep their order, and children are in the order they started. A run whose parent is not listed is a root. */
export function runTree(rows: RunRow[]): RunNode[] {
  const nodes = new Map(rows.map((row): [string, RunNode] => [row.id, { ...row, children: [] }]));
  const roots: RunNode[] = [];
  for (const node of nodes.values()) (nodes.get(node.parent ?? "")?.children ?? roots).push(node);
  for (const { children } of nodes.values()) children.sort((one, other) => one.startedAt - other.startedAt);
  return roots;
}
