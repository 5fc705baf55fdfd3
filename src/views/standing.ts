// How a task stands, in the words that the terminal and the dashboard share.
import { oneLine } from "../text.ts";
import type { TurnText } from "../vocabulary.ts";
import { formatCost } from "./format.ts";
import type { RunView, TaskStanding, TaskView } from "./view.ts";
import { WORDS } from "./words.ts";

export const BUSY: TaskStanding[] = ["building", "checking", "reviewing", "landing"];
/** An agent that has been silent for this long is shown as quiet. */
const QUIET_MS = 30_000;

/** Skipped tasks do not count. */
export function progressOf({ tasks }: Pick<RunView, "tasks">): { landed: number; total: number } {
  const landed = tasks.filter((task) => task.status === "landed").length;
  return { landed, total: tasks.filter((task) => task.status !== "skipped").length };
}

/** The run's branch. Merging or discarding the run deletes it. */
export function branchOf({ branch, standing }: Pick<RunView, "branch" | "standing">): string | undefined {
  return standing === "merged" || standing === "discarded" ? undefined : branch;
}

/** The number of tasks with each standing, in the order in which the standings first occur. */
export function tallyOf(tasks: Pick<TaskView, "standing">[]): [TaskStanding, number][] {
  const counts = new Map<TaskStanding, number>();
  for (const { standing } of tasks) counts.set(standing, (counts.get(standing) ?? 0) + 1);
  return [...counts];
}

/** How long the task's agent has been silent, if that is long. `actedAt` is the time of its last action. */
export function quietOf({ turn }: TaskView, actedAt: number | undefined, now: number): number | undefined {
  const quiet = turn ? now - (actedAt ?? turn.startedAt) : 0;
  return quiet >= QUIET_MS ? quiet : undefined;
}

export function activityOf({ standing, turn, waitingFor }: TaskView, words = WORDS.en): string {
  if (standing === "waiting") return waitingFor === "provider" ? words.activity.paused : words.activity.needsYou;
  if (turn?.fixing) return words.activity.fixing;
  if (turn?.role === "coordinator") return words.activity.consulting;
  return turn?.gate ? words.reviewBy(turn.gate) : words.status[standing];
}

export function roundOf({ round, turn }: TaskView, words = WORDS.en): string {
  const current = round + (turn?.fixing ? 1 : 0);
  return current > 0 ? words.fixRound(current) : "";
}

/** The task's agent time, the running turn included. */
export function timeOf({ ms, turn }: TaskView, now: number): number {
  return ms + (turn ? now - turn.startedAt : 0);
}

export function shortCostOf({ usage }: TaskView): string | undefined {
  return usage.knownCost > 0 ? formatCost(usage).replace(" + unknown", "+") : undefined;
}

/** Whether the task waits for the person's decision. Of tasks that land together, only the first counts. */
export function needsPerson(task: TaskView): boolean {
  return !task.with && (task.standing === "blocked" || (task.standing === "waiting" && task.question !== undefined));
}

export interface Action {
  text: string;
  /** When the agent last said or did anything. */
  at: number;
}

const LONGEST = 200;

/** What an agent is doing, from the end of its transcript: a tool that is still running, else the last thing it did. */
export function currentAction(transcript: TurnText["transcript"]): Action | undefined {
  const ended = new Set(transcript.flatMap((entry) => (entry.type === "tool-end" ? entry.id : [])));
  const entries = transcript.filter((entry) => entry.type !== "tool-end");
  const current = entries.findLast((entry) => entry.type === "tool-start" && !ended.has(entry.id)) ?? entries.at(-1);
  if (!current) return undefined;
  const text = current.type === "text" ? current.text : `${current.name} ${current.input}`;
  return { text: oneLine(text, LONGEST), at: transcript.at(-1)?.at ?? current.at };
}
