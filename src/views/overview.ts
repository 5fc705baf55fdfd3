// What the dashboard shows first: a lean row for each task, and all that needs a person.
import { FINAL, objectionTo } from "../core/requests.ts";
import type { Ending, RunState } from "../core/state.ts";
import { oneLine } from "../text.ts";
import {
  type Action,
  activityOf,
  BUSY,
  needsPerson,
  progressOf,
  quietOf,
  roundOf,
  shortCostOf,
  timeOf,
} from "./standing.ts";
import type { RunView, TaskView } from "./view.ts";

/** `waiting` needs a person's word, `stuck` has given up, and `paused` goes on by itself. */
export type Tone = "idle" | "busy" | "paused" | "waiting" | "stuck" | "done" | "skipped";

export type Choice = "answer" | "tell" | "approve" | "retry" | "skip";

export interface Overview extends Omit<RunView, "tasks"> {
  tasks: TaskRow[];
  /** The first of the things that only a person can move on. */
  holds: Hold[];
  can: { cancel: boolean; resume: boolean; finish: Ending[] };
}

export interface TaskRow extends Pick<TaskView, "id" | "title" | "dependsOn" | "with"> {
  tone: Tone;
  stage: string;
  /** Empty before the first fix round. */
  round: string;
  /** What its agent is doing, or what is in the way. */
  note?: string;
  agent?: string;
  /** For how long its agent has shown no sign of life, once that is worth saying. */
  quiet?: number;
  ms: number;
  cost?: string;
}

export interface Hold {
  /** What a decision about it names. */
  task: string;
  whole?: boolean;
  title: string;
  tone: Tone;
  text: string;
  why?: string;
  choices: Choice[];
}

const HOLDS = 20;
const RESTING_TONES: Partial<Record<TaskView["status"], Tone>> = {
  landed: "done",
  blocked: "stuck",
  skipped: "skipped",
};

export function overviewOf(
  view: RunView,
  state: RunState,
  actionOf: (turn: number) => Action | undefined,
  now = Date.now(),
): Overview {
  const { status, finished, final } = view;
  const running = status === "running";
  const holds = view.tasks
    .filter((task) => !finished && needsPerson(task))
    .slice(0, HOLDS)
    .map((task): Hold => {
      const { id, title, question, detail } = task;
      const words = question === undefined ? { text: detail ?? "" } : { text: question, why: detail };
      const choices = choicesFor(state, id).filter((choice) => choice !== "tell");
      return { task: id, title, tone: toneOf(task, running), ...words, choices };
    });
  if (final?.status === "failed" && !finished) {
    const text = final.reason ?? "";
    holds.push({ task: FINAL, whole: true, title: "Final gates", tone: "stuck", text, choices: ["retry"] });
  }
  return {
    ...view,
    tasks: view.tasks.map((task) => taskRow(task, running, task.turn && actionOf(task.turn.id), now)),
    holds,
    can: {
      cancel: running,
      resume: !running && status !== "done" && !finished,
      finish: endingsOf(view),
    },
  };
}

/** The decisions about a task that the run would accept now. */
export function choicesFor(state: RunState, task: string): Choice[] {
  const accepted = (["answer", "tell", "approve", "retry", "skip"] as const).filter(
    (type) => !objectionTo(state, type === "answer" || type === "tell" ? { type, task, text: "?" } : { type, task }),
  );
  return accepted.filter((choice) => choice !== "tell" || !accepted.includes("answer"));
}

function endingsOf({ status, finished, branch, head, base }: RunView): Ending[] {
  if (status === "running" || finished?.how === "merge" || finished?.how === "discard") return [];
  return branch && head !== base ? ["merge", "pr", "keep", "discard"] : ["keep", "discard"];
}

function taskRow(task: TaskView, running: boolean, action: Action | undefined, now: number): TaskRow {
  const { id, title, dependsOn, turn } = task;
  const note = noteOn(task, action);
  return {
    id,
    title: oneLine(title, 200),
    dependsOn,
    with: task.with,
    tone: toneOf(task, running),
    stage: activityOf(task, running),
    round: roundOf(task),
    note: note && oneLine(note, 200),
    agent: turn?.agent,
    quiet: quietOf(task, action?.at, now),
    ms: timeOf(task, now),
    cost: shortCostOf(task),
  };
}

function noteOn(task: TaskView, action: Action | undefined): string | undefined {
  if (task.with) return `with ${task.with}`;
  if (task.tested === false) return "untested";
  return action?.text ?? task.question ?? (BUSY.includes(task.status) ? undefined : task.detail);
}

function toneOf({ status, waitingFor }: TaskView, running: boolean): Tone {
  if (BUSY.includes(status)) return running ? "busy" : "idle";
  if (status === "waiting") return waitingFor === "provider" ? "paused" : "waiting";
  return RESTING_TONES[status] ?? "idle";
}

// The list of runs, with each delegation under the run that asked for it.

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
