// The status of a run and of its tasks. It is worked out from the state, and never stored.
import { finalNeed, type Need, needOf } from "./need.ts";
import { nextSteps } from "./schedule.ts";
import type { RunState, TaskState } from "./state.ts";
import { type Step, tasksOf } from "./steps.ts";

export type RunStatus = "running" | "done" | "failed" | "waiting" | "cancelled";

export type TaskStatus =
  "pending" | "building" | "checking" | "reviewing" | "landing" | "landed" | "waiting" | "blocked" | "skipped";

/** `live` says whether a process holds the run's lease. */
export function runStatus(state: RunState, live: boolean): RunStatus {
  const { halt, active } = state;
  if (live && active) return "running";
  const needs = [...state.tasks.map((task) => needOf(state, task)), finalNeed(state)];
  const complete = state.tasks.every((task) => task.end) && needs.every((need) => need.kind === "nothing");
  if (complete && state.running.length === 0 && nextSteps({ ...state, halt: undefined }).length === 0) return "done";
  if (halt?.kind === "error") return ["login", "cannot-start"].includes(halt.code) ? "waiting" : "failed";
  if (halt || active) return "cancelled";

  // A run that could go on waits for the person to resume it.
  const waits = needs.some((need) => need.kind !== "nothing" && need.kind !== "blocked");
  if (waits && state.finished) return "cancelled";
  return waits || complete ? "waiting" : "failed";
}

/** Whether every task has ended, and every gate has passed. */
export function isDone(state: RunState): boolean {
  return runStatus(state, false) === "done";
}

export function taskStatus(state: RunState, task: TaskState): { status: TaskStatus; need: Need } {
  const need = needOf(state, task);
  if (task.end) return { status: task.end.kind, need };
  const running = state.running.find(({ step }) => tasksOf(step).includes(task.id));
  if (running) return { status: statusDuring(running.step), need: { kind: "steps", steps: [running.step] } };

  switch (need.kind) {
    case "steps":
      return { status: task.begun ? statusDuring(need.steps[0]) : "pending", need };
    case "landing":
    case "blocked":
      return { status: need.kind, need };
    case "nothing":
      return { status: "pending", need };
    default:
      return { status: "waiting", need };
  }
}

function statusDuring(step?: Step): TaskStatus {
  if (step?.kind === "land") return "landing";
  if (step?.kind !== "turn") return "checking";
  return step.purpose === "review" || step.role === "reviewer" ? "reviewing" : "building";
}
