// What follows from an agent's turn.
import { withIssueMark } from "../plan/issue.ts";
import { answersIn, answersOf } from "./answers.ts";
import { decideNeeds } from "./dependencies.ts";
import type { NewEvent, Ruling, TurnOutcome } from "./events.ts";
import { COORDINATOR_ANSWERS } from "./limits.ts";
import { isCurrent } from "./need.ts";
import { raisePoints } from "./points.ts";
import { decideProvider } from "./providers.ts";
import { reviewOf } from "./recipes.ts";
import type { Report, TurnResult } from "./results.ts";
import { joinReviews, judgeReview } from "./reviews.ts";
import { judgeScope, treeProblems } from "./scope.ts";
import type { FailedTurn, RunningTurn, RunState, TaskState, Work } from "./state.ts";
import { type GateStep, isGate, isOwnTurn } from "./steps.ts";
import { hasNewDecision, lastReports, taskOfStep, withOrder } from "./tasks.ts";

export function decideTurn(state: RunState, running: RunningTurn, outcome: TurnOutcome): NewEvent[] {
  const { step } = running;
  const { result, work } = outcome;
  const events = decideProvider(state, step.agent, result);
  const task = taskOfStep(state, step);
  if (task && work) {
    // Work stays stale until it stands on the head, or has been moved onto the candidates that it follows.
    const moved = work.base === state.head || Boolean(step.atop && task.work);
    events.push({ type: "work-stored", task: task.id, work, stale: task.stale && !moved });
  }
  if (result.kind === "refusal" || result.kind === "interruption") return events;
  if (isGate(step)) return [...events, ...decideReview(state, running.id, step, outcome)];
  if (!task) {
    // Besides a review, the only turn without a task is the sequencer's.
    const contradictions = result.kind === "order" ? result.contradictions : undefined;
    return [...events, decideOrder(state, result), ...raisePoints(state, contradictions ?? [])];
  }
  if (!isOwnTurn(step)) return [...events, ...decideAdvice(task, step.purpose === "instruct", result)];
  return task.end ? events : [...events, ...decideWork(state, { ...task, work: work ?? task.work }, running, result)];
}

/** Only a readable review gives a verdict. Any other result counts as a failed try. */
function decideReview(state: RunState, turn: number, step: GateStep, { result, session }: TurnOutcome): Ruling[] {
  const { task, change } = step;
  const gate = reviewOf(state.run.recipe, step);
  if (!gate || !isCurrent(state, step)) return [];
  if (result.kind !== "review") {
    const { reason, partial } = result.kind === "failure" ? result : { reason: "It gave no verdict.", partial: "" };
    const ask = result.kind === "failure" && result.canAsk && session ? { turn, session } : undefined;
    return [{ type: "review-failed", task, failure: { gate: gate.name, reason, partial, ask } }];
  }
  if (result.morePartsFollow) return [{ type: "part-reviewed", gate: gate.name, review: result.review }];
  const earlier = task === undefined ? state.final.parts?.[gate.name] : undefined;
  const review = earlier ? joinReviews([...earlier, result.review]) : result.review;
  const { findings, passed } = judgeReview((taskOfStep(state, step) ?? state.final).findings, gate, review);
  const { evidence, summary } = review;
  return [
    {
      type: "gate-judged",
      task,
      gate: gate.name,
      verdict: { passed, evidence, summary },
      review: { change, findings },
    },
  ];
}

/** The sequencer has one try. If that fails or makes a cycle, the order stays. A begun or added task keeps its edges. */
function decideOrder(state: RunState, result: TurnResult): Ruling {
  const stated = new Map(result.kind === "order" ? result.order.map((unit) => [unit.id, unit]) : []);
  const tasks = state.tasks.map((task) => {
    const { files, edges } = stated.get(task.id) ?? task.unit;
    return { ...task, unit: { ...task.unit, files, edges: task.begun || task.added ? task.unit.edges : edges } };
  });
  const changed = withOrder({ ...state, tasks }) ? tasks.filter(({ id }) => stated.has(id)) : [];
  return {
    type: "order-changed",
    units: changed.map(({ unit: { id, files, edges } }) => ({ id, files, edges })),
    by: "sequencer",
  };
}

/** After the coordinator has instructed a replacement, or looked at a question. */
function decideAdvice({ id: task, hold }: TaskState, instructs: boolean, result: TurnResult): Ruling[] {
  // The replacement starts in any case: it has the findings even where the coordinator adds nothing.
  if (instructs) return [{ type: "builder-replaced", task, instructions: result.kind === "reply" ? result.text : "" }];
  if (hold?.kind !== "question") return [];
  if (result.kind !== "reply") {
    return [{ type: "question-escalated", task, why: result.kind === "escalation" ? result.reason : undefined }];
  }
  return [
    { type: "question-settled", decision: { task, question: hold.text, answer: result.text, by: "coordinator" } },
  ];
}

function decideWork(state: RunState, task: TaskState, { step, heard }: RunningTurn, result: TurnResult): Ruling[] {
  // Set where this turn only asked the agent for the result that its last turn lacked.
  const asked = step.purpose === "account" ? task.failedTurn : undefined;
  // An agent is asked that once, and then a fresh one takes over. The two turns count as one failure.
  const failed = ({ reason, partial, unreadable }: FailedTurn, canAsk: boolean): Ruling[] => {
    const failure = {
      reason: asked?.reason ?? reason,
      partial: partial || (asked?.partial ?? ""),
      unreadable,
      ask: canAsk && !asked,
    };
    return [{ type: "turn-failed", task: task.id, failure, counted: !asked }];
  };
  if (result.kind === "failure") return failed(result, result.canAsk);
  if (result.kind === "report" && result.report.status === "blocked" && step.purpose === "account") {
    return failed({ reason: "", partial: result.report.summary }, false);
  }
  // The person sent a message while the turn ran. The result ignores it, so the agent takes another turn.
  if (hasNewDecision(state, task.id, heard)) return [];
  if (result.kind === "reply") {
    const { issue } = state.source;
    return [{ type: "task-completed", task: task.id, reply: issue ? withIssueMark(result.text, issue) : result.text }];
  }
  if (result.kind === "review") return [{ type: "task-completed", task: task.id, review: result.review }];
  return result.kind === "report" ? decideReport(state, task, result.report) : [];
}

function decideReport(state: RunState, task: TaskState, report: Report): Ruling[] {
  const { status, summary, question, needs } = report;
  switch (status) {
    case "blocked":
      return [{ type: "task-blocked", task: task.id, reason: `Its agent cannot go on: ${summary}` }];
    case "question":
    case "conflict":
      return ask(state, task, question || summary, status === "conflict");
    case "needs":
      // Work that breaks its scope goes back first. Joined to another task, it would gain that task's allowed paths.
      if (task.work && treeProblems(task, task.work).length > 0) return decideBuild(state, task, report);
      return decideNeeds(state, task, needs) ?? ask(state, task, `I need task ${needs.join(", ")}: ${summary}`, false);
    default:
      return decideBuild(state, task, report);
  }
}

/** A second conflict disputes the answer to the first, so it goes to the person and not to the coordinator. */
function ask({ run }: RunState, { id, counts }: TaskState, text: string, conflict: boolean): Ruling[] {
  const again = conflict && counts.conflicts > 0;
  const coordinator = run.recipe.asks === "coordinator" && counts.answers < COORDINATOR_ANSWERS && !again;
  return [{ type: "question-asked", task: id, text, to: coordinator ? "coordinator" : "person", conflict }];
}

function decideBuild(state: RunState, task: TaskState, report: Report): Ruling[] {
  const { id, work, candidate: last } = task;
  const accepted: Ruling = { type: "report-accepted", task: id, report };
  if (!work) return [accepted];
  if (!last) return [accepted, ...handIn(state, task, work, report)];

  // A fix round that changes no file is stuck, unless it rewords a report that a gate judged without the files.
  const judgesReport = state.run.recipe.gates.some((gate) =>
    gate.kind === "review"
      ? last.verdicts[gate.name] && !gate.shown.includes("repository")
      : gate.kind === "scope" && last.verdicts[gate.name]?.passed === false,
  );
  const reworded = judgesReport && JSON.stringify(report) !== JSON.stringify(lastReports(task)[task.stage]);
  // A new answer may settle the proof's doubt, or a reviewer's objection to the last one.
  const answered = JSON.stringify(answersIn([...task.reports.flat(), report])) !== JSON.stringify(answersOf([task]));
  const same = work.tree === last.tree && work.base === last.base && work.problems.length === last.problems.length;
  const stuck = same && !reworded && !answered && !hasNewDecision(state, id, task.heard);
  return [accepted, { type: "round-ended", task: id, stuck }, ...(stuck ? [] : handIn(state, task, work, report))];
}

/**
 * Finished work starts the next stage, or becomes the candidate. A stage that broke the scope rules is a candidate
 * too, so that it goes back to its own builder. Work that the person hands in has no report.
 */
export function handIn(state: RunState, task: TaskState, work: Work, report?: Report): Ruling[] {
  const sound = treeProblems(task, work).length === 0;
  if (sound && task.stage + 1 < task.unit.stages.length) return [{ type: "stage-ended", task: task.id }];
  const scopes = state.run.recipe.gates.filter((gate) => gate.kind === "scope");
  return [
    { type: "candidate-submitted", task: task.id, work, built: task.built || sound },
    ...scopes.map(
      (gate): Ruling => ({
        type: "gate-judged",
        task: task.id,
        gate: gate.name,
        verdict: judgeScope(gate, task, work, report),
      }),
    ),
  ];
}
