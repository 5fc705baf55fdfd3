import type { Request } from "./events.ts";
import { allowanceOf } from "./limits.ts";
import { atCheckpoint, finalNeed, isManual, needOf } from "./need.ts";
import { tasksOf } from "./schedule.ts";
import type { Decision, Dossier, RunState, TaskState } from "./state.ts";
import { findTask, isRejected, NO_COUNTS, partsOf, withOrder, withTask } from "./tasks.ts";

/** The name under which the person retries the final review. */
export const FINAL = "final";

/** Why a request makes no sense now, if it does not. */
export function objectionTo(state: RunState, request: Request): string | undefined {
  if (state.finished) return `The run has been finished (${state.finished.how}).`;
  if (request.type === "cancel") return undefined;
  const task = findTask(state, request.task);
  if (request.type === "retry" && allowanceOf(state).runCost <= 0) {
    return "The run has reached its cost limit, and a retry does not raise that.\nResume with a higher --max-cost.";
  }
  if (!task) {
    if (request.type === "retry" && request.task === FINAL && finalNeed(state).kind === "blocked") return undefined;
    const ids = state.tasks.map(({ id }) => id);
    return `The run has no task ${request.task}.\nIts tasks: ${ids.length > 20 ? `${ids[0]} to ${ids.at(-1)}` : ids.join(", ")}.`;
  }
  const why = objection(state, task, request);
  return why && `Task ${request.task} ${why}`;
}

export function afterRequest(before: RunState, request: Request): RunState {
  if (objectionTo(before, request)) return before;
  const renews = request.type === "retry" && allowanceOf(before).runMs <= 0;
  const state = renews ? { ...before, timeRenewedAt: before.elapsed } : before;
  if (request.type === "cancel") return { ...state, halt: state.halt ?? { kind: "cancelled" } };
  const task = findTask(state, request.task);
  if (!task) return { ...state, final: { ...state.final, rounds: 0, misfires: [] } };

  switch (request.type) {
    case "answer":
    case "tell":
      return afterMessage(state, task, request.text);
    case "approve":
      return afterApproval(state, task);
    case "retry":
      return afterRetry(state, task, request.asIs);
    case "skip":
      return afterSkip(state, task);
  }
}

function objection(state: RunState, task: TaskState, request: Request): string | undefined {
  const need = needOf(state, task);
  const steps = state.running.map(({ step }) => step).filter((step) => tasksOf(step).includes(task.id));
  if (steps.some((step) => step.kind === "land")) return "is landing.";
  if (task.end?.kind === "landed" && !(request.type === "tell" && state.run.recipe.reopens)) {
    return "has landed. A further change needs a new task.";
  }
  if (task.end?.kind === "skipped" && request.type !== "retry") return "is skipped. Retry it to have it run.";
  if ("text" in request && request.text.trim() === "") return "needs a message that is not empty.";

  if (request.type === "answer" && task.hold?.kind !== "question") {
    return need.kind === "person"
      ? "has no question. Approve or skip it."
      : "has no open question. Use tell to instruct its agent.";
  }
  if (request.type === "skip" && request.task.toLowerCase() !== task.id.toLowerCase()) {
    const ids = partsOf(task)
      .map(({ id }) => id)
      .join(", ");
    return `lands together with others (${ids}). Skip ${task.id} to skip them all, or take it out of the plan and resume.`;
  }
  if (request.type === "tell" && isManual(task)) return "is for a person, and has no agent.";
  if (request.type === "approve" && (need.kind !== "person" || need.wants === "answer")) {
    return "is not waiting for approval. The run's status shows what is.";
  }
  if (request.type === "retry") {
    if (steps.length > 0 || (need.kind !== "blocked" && !task.end)) {
      return "is neither blocked nor skipped. To change its course, use tell.";
    }
    if (request.asIs && !task.work) return "has no workspace to take.";
  }
  return undefined;
}

/** What the person says is an accepted decision, so a candidate that was built without it no longer stands. */
function afterMessage(state: RunState, task: TaskState, answer: string): RunState {
  const { id, hold, candidate, end } = task;
  const decision: Decision = {
    task: id,
    question: hold?.kind === "question" ? hold.text : undefined,
    answer,
    by: "person",
  };
  const rejected = isRejected(task);
  // A task that is out of rounds gets one more, or the person's words would go unheard.
  const rounds = end ? 0 : Math.min(task.counts.rounds, state.settings.limits.maxRounds - Number(rejected));
  return withTask({ ...state, decisions: [...state.decisions, decision] }, id, {
    hold: undefined,
    stuck: false,
    candidate: rejected ? candidate : undefined,
    // The next reviews are whole ones: a second look would miss an instruction that was ignored.
    reviewed: {},
    counts: { ...task.counts, rounds, setbacks: 0 },
    ...(end && { end: undefined, work: undefined, reopened: true }),
  });
}

/** An approval also passes a checkpoint. The approved task then counts as begun, so that no other takes its place. */
function afterApproval(before: RunState, task: TaskState): RunState {
  const { counts } = before;
  const passes = atCheckpoint(before) && !task.begun;
  const state = passes
    ? { ...before, counts: { ...counts, checkpoint: counts.begun, begun: counts.begun + 1 } }
    : before;
  if (!isManual(task)) return withTask(state, task.id, { approved: true, begun: task.begun || passes });
  // The person has done it, so all that lands is its tick.
  const { head } = state;
  const nothing = { base: head, commit: head, tree: head, files: [], problems: [], facts: [], ahead: false };
  return withTask(state, task.id, {
    approved: true,
    begun: true,
    candidate: { ...nothing, claim: "already_done", verdicts: {} },
  });
}

/** A retry keeps the work and the findings, and gives back every count. */
function afterRetry(before: RunState, task: TaskState, asIs = false): RunState {
  const { candidate } = task;
  // A check can fail for reasons outside the tree, which the person may have mended.
  const { check, ...unchecked } = candidate?.verdicts ?? {};
  const final = task.end ? { ...before.final, reviewed: {} } : before.final;
  const state = withTask({ ...before, final }, task.id, {
    end: undefined,
    hold: asIs ? { kind: "handed-in" } : undefined,
    candidate:
      candidate && check?.passed === false && candidate.tree === task.work?.tree
        ? { ...candidate, verdicts: unchecked }
        : candidate,
    session: undefined,
    setback: undefined,
    instructions: undefined,
    stuck: false,
    misfires: [],
    counts: NO_COUNTS,
  });
  return withOrder(state) ?? state;
}

/** Skipping the final review's fix task is the person closing its findings; the reviewer then looks again. */
function afterSkip(before: RunState, { id }: TaskState): RunState {
  let state = withTask(before, id, { end: { kind: "skipped", why: "person" } });
  if (id === state.final.fixTask) {
    const open = state.final.findings.filter((finding) => finding.state === "open");
    const answer = `These findings are accepted as they are: ${open.map(({ message }) => message).join(" / ")}`;
    const final = { ...state.final, findings: closed(state.final), verdicts: {}, fixTask: undefined };
    state = { ...state, final, decisions: [...state.decisions, { task: id, answer, by: "person" }] };
  }
  return withOrder(state) ?? state;
}

function closed({ findings }: Dossier): Dossier["findings"] {
  return findings.map((finding) => (finding.state === "open" ? { ...finding, state: "closed" } : finding));
}
