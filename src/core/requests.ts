// The person's requests: which of them make sense, and what follows from each.
import { objectionToAdding } from "./additions.ts";
import type { NewEvent, Request, Ruling } from "./events.ts";
import { allowanceOf } from "./limits.ts";
import { atCheckpoint, finalNeed, needOf } from "./need.ts";
import { openPoints } from "./points.ts";
import { commandGates } from "./recipes.ts";
import { isOpen } from "./reviews.ts";
import type { OpenPoint, RunState, TaskState } from "./state.ts";
import { tasksOf } from "./steps.ts";
import { findTask, isManual, isRejected, partsOf } from "./tasks.ts";

/** The name under which the person retries the final review. */
export const FINAL = "final";

/** Why the request cannot be carried out now. `undefined` where it can. */
export function objectionTo(state: RunState, request: Request): string | undefined {
  if (state.finished) {
    const advice = objectionToAdding(state) ? "" : `\n${amendAdvice(state)}`;
    return `The run has been finished (${state.finished.how}).${advice}`;
  }
  if (request.type === "cancel" || pointOf(state, request)) return undefined;
  const task = findTask(state, request.task);
  if (request.type === "retry" && allowanceOf(state).runCost <= 0) {
    return "The run has reached its cost limit, and a retry does not raise that.\nResume with a higher --max-cost.";
  }
  if (!task) {
    if (request.type === "retry" && request.task === FINAL && finalNeed(state).kind === "blocked") return undefined;
    return noSuchTask(state, request.task);
  }
  const why = objectionForTask(state, task, request);
  return why && `Task ${request.task} ${why}`;
}

export function noSuchTask({ tasks }: RunState, wanted: string): string {
  const ids = tasks.map(({ id }) => id);
  return `The run has no task ${wanted}.\nIts tasks: ${ids.length > 20 ? `${ids[0]} to ${ids.at(-1)}` : ids.join(", ")}.`;
}

/** The request, naming its task as the run does, and the rulings on it. Nothing where there is an objection. */
export function decideRequest(state: RunState, request: Request): NewEvent[] {
  if (objectionTo(state, request)) return [];
  if (request.type === "cancel") return [request];
  const point = pointOf(state, request);
  if (point) return decidePoint(state, point, "text" in request ? request.text : undefined);
  // The person may have typed the id in another letter case, or the id of another part of the same unit.
  const task = findTask(state, request.task);
  const renews = request.type === "retry" && allowanceOf(state).runMs <= 0;
  return [
    { ...request, task: task?.id ?? request.task },
    ...(task ? rulingsOn(state, task, request) : []),
    ...(renews ? [{ type: "time-renewed" } as const] : []),
  ];
}

/** The open point that a request answers or skips, unless a task has that id too. */
function pointOf(state: RunState, request: Request): OpenPoint | undefined {
  const settles = request.type === "skip" || (request.type === "answer" && request.text.trim() !== "");
  if (!settles || findTask(state, request.task)) return undefined;
  return openPoints(state).find(({ id }) => id === request.task.toUpperCase());
}

/** An answer binds the whole run. The tasks that it bears on hear it at once, if they are under way. */
function decidePoint(state: RunState, { id, text: question, tasks }: OpenPoint, answer?: string): Ruling[] {
  if (answer === undefined) return [{ type: "point-closed", id }];
  // A point that names no task may concern any task that is still being built.
  const named = [...new Set(tasks.flatMap((each) => findTask(state, each) ?? []))];
  const underWay = (named.length > 0 ? named : state.tasks.filter(({ candidate }) => !candidate)).filter(
    (task) => task.begun && !task.hold && !objectionForTask(state, task, { type: "tell", task: task.id, text: answer }),
  );
  return [
    { type: "point-closed", id, decision: { task: "", question, answer, by: "person" } },
    ...underWay.flatMap((task) => decideMessage(state, task, `Follow the answer to this: ${question}`)),
  ];
}

/** The rest of a sentence that starts with the task's name. */
function objectionForTask(state: RunState, task: TaskState, request: Request): string | undefined {
  const need = needOf(state, task);
  const steps = state.running.map(({ step }) => step).filter((step) => tasksOf(step).includes(task.id));
  if (steps.some((step) => step.kind === "land")) return "is landing.";
  if (task.end?.kind === "landed" && !(request.type === "tell" && state.run.recipe.reopens && !task.merge)) {
    return `has landed.${objectionToAdding(state) ? "" : `\n${amendAdvice(state)}`}`;
  }
  if (task.end && task.merge) return "is skipped. To merge its branch as that is now: deputant sync";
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

function amendAdvice({ run }: RunState): string {
  return `To change its work: deputant amend "…" --run ${run.id}`;
}

function rulingsOn(state: RunState, task: TaskState, request: Request): Ruling[] {
  if (request.type === "answer" || request.type === "tell") return decideMessage(state, task, request.text);
  if (request.type === "approve") return decideApproval(state, task);
  return request.type === "retry" ? decideRetry(state, task) : decideSkip(state, task);
}

/** The message becomes a decision, and the builder works again. A candidate stays only if it was rejected, for its feedback. */
function decideMessage({ settings }: RunState, task: TaskState, answer: string): Ruling[] {
  const { id, hold, end, counts } = task;
  const question = hold?.kind === "question" ? hold.text : undefined;
  const rejected = isRejected(task);
  // A task that is out of rounds gets one more, or the person's words would go unheard.
  const rounds = end ? 0 : Math.min(counts.rounds, settings.limits.maxRounds - Number(rejected));
  return [
    { type: "question-settled", decision: { task: id, question, answer, by: "person" } },
    { type: "task-redirected", task: id, rounds, keepsCandidate: rejected },
  ];
}

/** An approval also passes a checkpoint. The approved task then counts as begun, so that no other takes its place. */
function decideApproval(state: RunState, task: TaskState): Ruling[] {
  const passed: Ruling[] = atCheckpoint(state) && !task.begun ? [{ type: "checkpoint-passed", task: task.id }] : [];
  if (!isManual(task)) return passed;
  // The person has done it, so all that lands is its tick.
  const { head } = state;
  const work = { base: head, commit: head, tree: head, files: [], problems: [], facts: [] };
  return [...passed, { type: "candidate-submitted", task: task.id, work, built: false }];
}

/** A command can fail for reasons outside the tree, which the person may have mended, so it runs again. */
function decideRetry({ run }: RunState, { id, candidate, work }: TaskState): Ruling[] {
  // A rebase gives the candidate another tree, though its builder has not touched the work.
  if (!candidate || !(candidate.tree === work?.tree || candidate.submitted === work?.commit)) return [];
  const failed = commandGates(run.recipe).filter(({ name }) => candidate.verdicts[name]?.passed === false);
  return failed.map(({ name }) => ({ type: "verdict-withdrawn", task: id, gate: name }));
}

/** Skipping the final review's fix task is the person closing its findings; the reviewer then looks again. */
function decideSkip({ final }: RunState, { id }: TaskState): Ruling[] {
  if (id !== final.fixTask) return [];
  const open = final.findings.filter(isOpen);
  const answer = `These findings are accepted as they are: ${open.map(({ message }) => message).join(" / ")}`;
  return [{ type: "findings-accepted" }, { type: "question-settled", decision: { task: id, answer, by: "person" } }];
}
