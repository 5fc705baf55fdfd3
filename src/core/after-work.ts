import { afterNeeds } from "./after-needs.ts";
import { afterBuild } from "./candidate.ts";
import type { TurnOutcome } from "./events.ts";
import { COORDINATOR_ANSWERS } from "./limits.ts";
import type { Report, TurnResult } from "./results.ts";
import { hasNews } from "./schedule.ts";
import type { RunningTurn, RunState, TaskState } from "./state.ts";
import type { TurnStep } from "./steps.ts";
import { taskOf, withTask } from "./tasks.ts";

/** After a turn of the agent that does the task itself. */
export function afterWork(
  before: RunState,
  earlier: TaskState,
  { step, heard }: RunningTurn,
  { result, session, work }: TurnOutcome,
): RunState {
  const { id } = earlier;
  // Work stays stale until it stands on the head, or has been moved onto the candidates that it follows.
  const moved = work?.base === before.head || Boolean(step.atop && earlier.work);
  const kept = withTask(before, id, {
    session: session ?? earlier.session,
    ...(work && { work, stale: earlier.stale && !moved }),
  });
  if (earlier.end || result.kind === "refusal") return kept;
  if (result.kind === "interruption") return withTask(kept, id, { reply: result.partial || earlier.reply });
  if (result.kind === "failure") return afterSetback(kept, earlier, step, result);
  if (result.kind === "report" && result.report.status === "blocked" && step.purpose === "account") {
    const reason = earlier.setback?.reason ?? "";
    return afterSetback(kept, earlier, step, {
      kind: "failure",
      reason,
      partial: result.report.summary,
      canAsk: false,
    });
  }

  const state = withTask(kept, id, { heard, setback: undefined });
  // The person said more while the turn ran, so this result answers to less than the task now asks.
  if (hasNews(state, id, heard)) return state;
  if (result.kind === "reply") return withTask(state, id, { reply: result.text, end: { kind: "landed" } });
  if (result.kind === "review") return withTask(state, id, { review: result.review, end: { kind: "landed" } });
  if (result.kind !== "report") return state;
  return afterReport(state, taskOf(state, id), result.report, hasNews(state, id, earlier.heard));
}

/** Ask the same agent for its state once; after that, a fresh one takes over. */
function afterSetback(
  state: RunState,
  task: TaskState,
  step: TurnStep,
  failure: TurnResult & { kind: "failure" },
): RunState {
  const asked = step.purpose === "account" ? task.setback : undefined;
  const ask = failure.canAsk && !asked;
  return withTask(state, task.id, {
    setback: { reason: asked?.reason ?? failure.reason, partial: failure.partial || (asked?.partial ?? ""), ask },
    counts: { ...task.counts, setbacks: task.counts.setbacks + (asked ? 0 : 1) },
    ...(!ask && { session: undefined }),
  });
}

function afterReport(state: RunState, task: TaskState, report: Report, clarified: boolean): RunState {
  const { status, summary, question } = report;
  switch (status) {
    case "blocked":
      return withTask(state, task.id, { hold: { kind: "blocked", reason: `Its agent cannot go on: ${summary}` } });
    case "question":
    case "conflict":
      return ask(state, task, question || summary, status === "conflict");
    case "needs":
      // What breaks this task's scope must not slip into the change of a task that it joins.
      if (task.work?.problems.length) return afterBuild(state, task, report, "done", clarified);
      return (
        afterNeeds(state, task, report.needs) ??
        ask(state, task, `I need task ${report.needs.join(", ")}: ${summary}`, false)
      );
    default:
      return afterBuild(state, task, report, status, clarified);
  }
}

/** A builder that disputes a point again after a ruling contradicts an accepted decision: the person settles that. */
function ask(state: RunState, task: TaskState, text: string, conflict: boolean): RunState {
  const { answers, conflicts } = task.counts;
  const coordinator =
    state.run.recipe.asks === "coordinator" && answers < COORDINATOR_ANSWERS && !(conflict && conflicts > 0);
  return withTask(state, task.id, {
    hold: { kind: "question", text, to: coordinator ? "coordinator" : "person" },
    counts: { ...task.counts, conflicts: conflicts + Number(conflict) },
  });
}
