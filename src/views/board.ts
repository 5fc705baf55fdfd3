// A run at a glance, in as many lines as there is room for. Each text in it is one line, with no escape sequences.
import type { TaskStatus } from "../core/status.ts";
import { oneLine } from "../text.ts";
import { formatCost, formatTime } from "./format.ts";
import {
  type Action,
  activityOf,
  BUSY,
  progressOf,
  quietOf,
  roundOf,
  shortCostOf,
  tallyOf,
  timeOf,
} from "./standing.ts";
import type { RunView, TaskStanding, TaskView } from "./view.ts";

export interface Board {
  title: string;
  /** Tasks that are not skipped, by how far they are. */
  progress: { landed: number; busy: number; held: number; total: number };
  /** Such as `3/8 landed · 2 at work · 1 waiting`. */
  standing: string;
  spent: string;
  rows: Row[];
  /** Counts the tasks that there is no room for. */
  hidden?: string;
}

export interface Row {
  id: string;
  status: TaskStatus;
  standing: TaskStanding;
  stage: string;
  title: string;
  /** A short note, such as `after 3`, `with 2` or `untested`. */
  aside: string;
  /** A line of its own: the round, the agent and what it is doing, or what is in the way. */
  doing?: string;
  time: string;
  cost: string;
}

type Actions = (turn: number) => Action | undefined;

const HELD: TaskStanding[] = ["waiting", "blocked"];
const PREPARING = { baseline: "running the tests before any change", order: "ordering the tasks" };
const LONGEST = 300;

/** `room` is the number of lines for the rows and `hidden` together. */
export function boardOf(view: RunView, actionOf: Actions, room: number, now = Date.now()): Board {
  const { tasks, usage, final } = view;
  const count = (...wanted: TaskStanding[]): number => tasks.filter(({ standing }) => wanted.includes(standing)).length;
  const progress = { ...progressOf(view), busy: count(...BUSY), held: count(...HELD) };
  const standing = [
    `${progress.landed}/${progress.total} ${view.branch ? "landed" : "done"}`,
    ...view.preparing.map((what) => PREPARING[what]),
    progress.busy > 0 && `${progress.busy} at work`,
    tally(tasks.filter(({ standing }) => HELD.includes(standing))),
    final && final.status !== "pending" && `final review ${final.status}`,
  ];
  const cost = formatCost(usage);
  return {
    title: oneLine(view.title, LONGEST),
    progress,
    standing: standing.filter(Boolean).join(" · "),
    spent: formatTime(view.elapsed) + (usage.turns === 0 ? "" : ` · ${cost === "unknown" ? "cost unknown" : cost}`),
    ...fitted(
      tasks.map((task) => rowOf(task, actionOf, now)),
      room,
    ),
  };
}

function rowOf(task: TaskView, actionOf: Actions, now: number): Row {
  const { status, standing, turn } = task;
  const ms = timeOf(task, now);
  const doing = turn ? describeTurn(task, turn, actionOf(turn.id), now) : HELD.includes(standing) && obstacleOf(task);
  return {
    id: oneLine(task.id, 12),
    status,
    standing,
    stage: activityOf(task),
    title: oneLine(task.title, LONGEST),
    aside: oneLine(asideOf(task), 24),
    doing: doing && !task.with ? oneLine(doing, LONGEST) : undefined,
    time: ms > 0 ? formatTime(ms) : "",
    cost: shortCostOf(task) ?? "",
  };
}

function asideOf(task: TaskView): string {
  if (task.with) return `with ${task.with}`;
  if (task.status === "pending" || task.status === "skipped") return task.detail ?? "";
  return [task.worker && `on ${task.worker}`, task.tested === false && "untested", !task.turn && roundOf(task)]
    .filter(Boolean)
    .join(", ");
}

function describeTurn(task: TaskView, turn: TaskView["turn"] & {}, action: Action | undefined, now: number): string {
  const quiet = quietOf(task, action?.at, now);
  return [oneLine(turn.agent, 24), roundOf(task), quiet && `quiet for ${formatTime(quiet)}`, action?.text]
    .filter(Boolean)
    .join(" · ");
}

function obstacleOf({ waitingFor, detail }: TaskView): string | undefined {
  return waitingFor === "answer" ? undefined : detail;
}

/**
 * Chooses the rows that fit in `room` lines, and keeps them in the plan's order. The room goes first to tasks that are at
 * work or need the person, then to their second lines, and then to the tasks nearest to the last one that has started.
 */
function fitted(all: Row[], room: number): Pick<Board, "rows" | "hidden"> {
  if (all.length + all.filter((row) => row.doing).length <= room) return { rows: all };
  const isUrgent = ({ status }: Row): boolean => BUSY.includes(status) || HELD.includes(status);
  const urgent = [
    ...all.filter((row) => BUSY.includes(row.status)),
    ...all.filter((row) => HELD.includes(row.status)),
  ].slice(0, Math.max(0, room - 1));
  const doubled = new Set(urgent.filter((row) => row.doing).slice(0, Math.max(0, room - 1 - urgent.length)));
  const front = all.findLastIndex((row) => row.status !== "pending" && row.status !== "skipped");
  const neighbours = all
    .map((row, index) => ({ row, distance: Math.abs(index - front) + (row.status === "skipped" ? all.length : 0) }))
    .filter(({ row }) => !isUrgent(row))
    .sort((one, other) => one.distance - other.distance)
    .slice(0, Math.max(0, room - 1 - urgent.length - doubled.size));
  const shown = new Set([...urgent, ...neighbours.map(({ row }) => row)]);
  const rest = all.filter((row) => !shown.has(row));
  return {
    rows: all.filter((row) => shown.has(row)).map((row) => (doubled.has(row) ? row : { ...row, doing: undefined })),
    hidden: rest.length > 0 && room > 0 ? `${rest.length} more: ${tally(rest)}` : undefined,
  };
}

function tally(tasks: { standing: TaskStanding }[]): string {
  return tallyOf(tasks)
    .map(([standing, count]) => `${count} ${standing}`)
    .join(" · ");
}
