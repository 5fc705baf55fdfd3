// Applies the events that change one task and nothing else.
import type { RunEvent } from "./events.ts";
import type { TaskState } from "./state.ts";
import { changeOf } from "./steps.ts";
import { NO_COUNTS } from "./tasks.ts";

type TaskEvent = Exclude<RunEvent & { task: string }, { type: "notice" }>;

/** The fields of the task that the event changes. */
export function taskChange(task: TaskState, event: TaskEvent): Partial<TaskState> {
  const { counts, candidate, hold } = task;
  switch (event.type) {
    case "approve":
      return { approved: true };
    case "work-stored":
      return { work: event.work, stale: event.stale };
    case "work-outdated":
      return { stale: true };
    case "turn-failed":
      return {
        failedTurn: event.failure,
        counts: { ...counts, failedTurns: counts.failedTurns + Number(event.counted) },
        session: event.failure.ask ? task.session : undefined,
      };
    case "question-asked":
      return {
        hold: { kind: "question", text: event.text, to: event.to },
        counts: { ...counts, conflicts: counts.conflicts + Number(event.conflict) },
      };
    case "question-escalated":
      return { hold: hold?.kind === "question" ? { ...hold, to: "person", why: event.why } : hold };
    case "task-redirected":
      return {
        stuck: false,
        candidate: event.keepsCandidate ? candidate : undefined,
        counts: { ...counts, rounds: event.rounds, failedTurns: 0 },
        ...(task.end && { end: undefined, work: undefined, reopened: true }),
      };
    case "task-blocked":
      return { hold: { kind: "blocked", reason: event.reason } };
    case "builder-replaced":
      return { instructions: event.instructions, session: undefined, stuck: false };
    case "report-accepted":
      return {
        reports: task.reports.toSpliced(task.stage, 1, [...(task.reports[task.stage] ?? []), event.report]),
        notes: [...new Set([...task.notes, ...event.report.notesForLaterTasks])],
        revised: undefined,
      };
    case "round-ended":
      return { counts: { ...counts, rounds: counts.rounds + 1 }, stuck: event.stuck };
    case "stage-ended":
      return { ...freshStage(task), stage: task.stage + 1 };
    case "candidate-submitted":
      return {
        candidate: { ...event.work, submitted: event.work.commit, verdicts: {} },
        failedReviews: [],
        built: event.built,
        begun: true,
      };
    case "candidate-rebased":
      return { candidate: candidate && { ...candidate, ...event.change, standsOn: event.standsOn } };
    case "verdict-withdrawn": {
      const { [event.gate]: _, ...verdicts } = candidate?.verdicts ?? {};
      return { candidate: candidate && { ...candidate, verdicts } };
    }
    case "task-completed":
      return { end: { kind: "landed" }, reply: event.reply ?? task.reply, review: event.review ?? task.review };
    default:
      throw new Error(`The journal holds an event of the unknown type ${event.type}.`);
  }
}

/** Makes the task's next turn go to a new agent, with all its limits renewed. */
export const FRESH_AGENT = { session: undefined, instructions: undefined, stuck: false, counts: NO_COUNTS };

/** Each stage is a task of the plan, with a builder and limits of its own. */
export function freshStage({ work }: TaskState): Partial<TaskState> {
  return { ...FRESH_AGENT, stageStart: work && changeOf(work), built: false, candidate: undefined };
}
