// How a task stands, in the words that the terminal and the dashboard share.
import type { TaskStatus } from "../core/status.ts";
import { formatCost } from "./format.ts";
import type { TaskView } from "./view.ts";

export const BUSY: TaskStatus[] = ["building", "checking", "reviewing", "landing"];
/** An agent's silence is worth a mention after this long. */
export const QUIET_MS = 30_000;

/** `live` says whether the run is being driven. */
export function stageOf({ status, turn, waitingFor }: TaskView, live: boolean): string {
  if (!live && BUSY.includes(status)) return "stopped";
  if (waitingFor) return waitingFor === "provider" ? "paused" : "needs you";
  if (turn?.fixing) return "fixing";
  if (turn?.role === "coordinator") return "consulting";
  return status === "reviewing" && (turn?.role === "spec" || turn?.role === "quality") ? `${turn.role} review` : status;
}

export function roundOf({ round, turn }: TaskView): string {
  const current = round + (turn?.fixing ? 1 : 0);
  return current > 0 ? `fix round ${current}` : "";
}

/** Its agent time, the running turn included. */
export function timeOf({ ms, turn }: TaskView, now: number): number {
  return ms + (turn ? now - turn.startedAt : 0);
}

export function shortCostOf({ usage }: TaskView): string | undefined {
  return usage.knownCost > 0 ? formatCost(usage).replace(" + unknown", "+") : undefined;
}

/** Whether only a person can move it on. Of tasks that land together, the first stands for all. */
export function needsPerson(task: TaskView): boolean {
  return !task.with && (task.status === "blocked" || task.question !== undefined);
}
