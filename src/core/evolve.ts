// Applies events. Nothing here consults a rule, a limit or the scheduler, so a later release reads an old run the same.
import { NO_USAGE } from "../vocabulary.ts";
import type { GateJudged, Outcome, RunEvent, Started, TurnOutcome } from "./events.ts";
import { reordered, withJoin, withRetry, withRevision } from "./evolve-order.ts";
import { taskChange } from "./evolve-task.ts";
import { pointId } from "./points.ts";
import type { Running, RunState } from "./state.ts";
import { isOwnTurn, type TurnStep } from "./steps.ts";
import { newTask, taskOf, taskOfStep, withTask, withUsage } from "./tasks.ts";

/** The state that a whole journal comes to. */
export function fold([first, ...rest]: RunEvent[]): RunState {
  if (first?.type !== "started") throw new Error("A journal begins with the start of its run.");
  return rest.reduce(evolve, initialState(first));
}

export function evolve(before: RunState, event: RunEvent): RunState {
  const state = withClock(before, event);
  const { final, counts } = state;
  switch (event.type) {
    case "started":
    case "notice":
    case "step-assigned":
    case "answer":
    case "tell":
      return state;
    case "resumed": {
      const { settings, flags, pid, agentFolder = state.agentFolder } = event;
      // A failed baseline is checked again unless work has begun, since the person may have mended its cause.
      const baseline = state.baseline?.passed || counts.begun > 0 ? state.baseline : undefined;
      return { ...state, settings, flags, pid, agentFolder, baseline, active: true, halt: undefined, pauses: {} };
    }
    case "revised":
      return withRevision(state, event);
    case "cancel":
      return { ...state, halt: state.halt ?? { kind: "cancelled" } };
    case "halted":
      return { ...state, halt: state.halt ?? { kind: "error", code: event.code, message: event.message } };
    case "stopped":
      return { ...state, active: false };
    case "woke":
      return { ...state, now: state.now + event.slept };
    case "published":
      return { ...state, branch: event.branch, published: state.head };
    case "proposed":
      return { ...state, pullRequest: event.pullRequest };
    case "finished": {
      const { finished } = event;
      // An older journal has only this event to say where the pull request is.
      const named = finished.how === "pr" && finished.detail ? { url: finished.detail } : undefined;
      return { ...state, finished, pullRequest: state.pullRequest ?? named };
    }
    case "amend":
    case "sync":
      return withAddition(state);
    case "branch-edited": {
      const { base, commit, note } = event;
      const decisions = [...state.decisions, { task: "", answer: note, by: "person" as const }];
      return withAddition({ ...state, run: { ...state.run, base }, head: commit, published: commit, decisions });
    }
    case "time-renewed":
      return { ...state, timeRenewedAt: state.elapsed };
    case "pause-changed":
      return { ...state, pauses: { ...state.pauses, [event.agent]: event.pause } };

    case "step-started": {
      const { id, step, token } = event;
      const running = [...state.running, { id, step, token, heard: state.decisions.length }];
      return withBegun(
        { ...state, running, counts: { ...counts, steps: id } },
        step.kind === "turn" ? step.task : undefined,
      );
    }
    case "step-ended": {
      const ended = state.running.find(({ id }) => id === event.id);
      return ended
        ? withOutcome({ ...state, running: state.running.filter((each) => each !== ended) }, ended, event.outcome)
        : state;
    }
    case "checkpoint-passed":
      return withBegun({ ...state, counts: { ...counts, checkpoint: counts.begun } }, event.task);

    case "task-added": {
      const fixTask = event.fixesWhole ? event.task : final.fixTask;
      return reordered({ ...state, tasks: [...state.tasks, newTask(event.seed)], final: { ...final, fixTask } });
    }
    case "order-changed": {
      const units = new Map(event.units.map((unit) => [unit.id, unit]));
      const tasks = state.tasks.map((task) => ({ ...task, unit: { ...task.unit, ...units.get(task.id) } }));
      return reordered({ ...state, tasks, wantsSequencer: state.wantsSequencer && event.by !== "sequencer" });
    }
    case "tasks-joined":
      return withJoin(state, event);
    case "skip":
      return reordered(withTask(state, event.task, { end: { kind: "skipped", why: "person" } }));
    case "retry":
      return withRetry(state, event);

    case "question-settled": {
      const { task, by } = event.decision;
      const own = taskOf(state, task).counts;
      // The next reviews read the whole change. One that read only the new edits would miss an ignored instruction.
      const change = {
        hold: undefined,
        reviewed: {},
        counts: { ...own, answers: own.answers + Number(by === "coordinator") },
      };
      return withTask({ ...state, decisions: [...state.decisions, event.decision] }, task, change);
    }
    case "gate-judged":
      return withVerdict(state, event);
    case "review-failed": {
      const history = event.task === undefined ? final : taskOf(state, event.task);
      const change = { failedReviews: [...history.failedReviews, event.failure] };
      return event.task === undefined
        ? { ...state, final: { ...final, ...change } }
        : withTask(state, event.task, change);
    }
    case "part-reviewed": {
      const parts = { ...final.parts, [event.gate]: [...(final.parts?.[event.gate] ?? []), event.review] };
      const failedReviews = final.failedReviews.filter(({ gate }) => gate !== event.gate);
      return { ...state, final: { ...final, parts, failedReviews } };
    }
    case "point-raised":
      return { ...state, points: [...state.points, event.point] };
    case "point-closed": {
      const points = state.points.map((point) => (point.id === event.id ? { ...point, open: false } : point));
      return { ...state, points, decisions: state.decisions.concat(event.decision ?? []) };
    }
    case "findings-accepted": {
      const findings = final.findings.map((each) =>
        each.state === "open" ? { ...each, state: "closed" as const } : each,
      );
      return { ...state, final: { ...final, findings, verdicts: {}, fixTask: undefined } };
    }
    case "task-landed": {
      const { task, commit, verdicts } = event;
      const { landedFiles, candidate, merge } = taskOf(state, task);
      const run = merge?.isTarget ? { ...state.run, base: merge.commit, target: merge.branch } : state.run;
      const fixTask = task === final.fixTask ? undefined : final.fixTask;
      const unjudged = { ...final, verdicts: {}, parts: {}, failedReviews: [], fixTask };
      return withTask({ ...state, run, head: commit, final: unjudged }, task, {
        end: { kind: "landed", commit },
        landedFiles: [...landedFiles, ...(candidate?.files ?? [])],
        candidate: candidate && { ...candidate, verdicts: { ...candidate.verdicts, ...verdicts } },
      });
    }
    default:
      return withTask(state, event.task, taskChange(taskOf(state, event.task), event));
  }
}

function initialState(started: Started & RunEvent): RunState {
  const { run, source, branch, tasks, wantsSequencer, settings, flags, pid, at } = started;
  return reordered({
    run,
    source,
    settings,
    flags,
    tasks: tasks.map(newTask),
    order: new Map(),
    head: run.base,
    branch,
    leftBranches: [],
    wantsSequencer,
    final: { findings: [], reviewed: {}, failedReviews: [], verdicts: {}, rounds: 0 },
    points: (source.undecided ?? []).map((text, index) => ({ id: pointId(index), text, tasks: [], open: true })),
    decisions: [],
    running: [],
    counts: { steps: 0, begun: 0, checkpoint: 0 },
    pauses: {},
    active: true,
    pid,
    agentFolder: run.cwd,
    usage: NO_USAGE,
    elapsed: 0,
    timeRenewedAt: 0,
    now: at,
  });
}

/** Only the engine's own events move the clock: the time between a crash and the resume is not running time. */
function withClock(state: RunState, event: RunEvent): RunState {
  if (!["step-started", "step-ended", "halted", "stopped", "resumed"].includes(event.type)) return state;
  const { active, running, now, elapsed } = state;
  const ranUntil = event.type === "resumed" ? (event.diedAt ?? now) : event.type === "stopped" ? now : event.at;
  return {
    ...state,
    now: event.at,
    elapsed: elapsed + (active && running.length > 0 ? Math.max(0, ranUntil - now) : 0),
  };
}

/** After an addition the run is no longer finished, and its final gates start again. */
function withAddition(state: RunState): RunState {
  const final = { ...state.final, verdicts: {}, reviewed: {}, parts: {}, failedReviews: [], rounds: 0 };
  return { ...state, final, finished: undefined };
}

function withBegun(state: RunState, id?: string): RunState {
  if (id === undefined || taskOf(state, id).begun) return state;
  return withTask({ ...state, counts: { ...state.counts, begun: state.counts.begun + 1 } }, id, { begun: true });
}

/** Records what a step returned. What the rules make of that comes in the rulings that follow this event. */
function withOutcome(state: RunState, { step, heard }: Running, outcome: Outcome): RunState {
  if (step.kind === "turn" && outcome.kind === "turn") return withTurn(state, step, outcome, heard);
  if (step.kind === "baseline" && outcome.kind === "check") return { ...state, baseline: outcome.check };
  if (step.kind === "capture" && outcome.kind === "capture") {
    return withTask(state, step.task, { work: outcome.work, hold: undefined, candidate: undefined });
  }
  if (step.kind === "merge" && outcome.kind === "merge") {
    const { merge } = taskOf(state, step.task);
    const fresh = { work: outcome.work, candidate: undefined, session: undefined, stale: false, reviewed: {} };
    return withTask(state, step.task, { ...fresh, merge: merge && { ...merge, onto: step.onto } });
  }
  if (step.kind === "publish" && outcome.kind === "publish") {
    const { branch, published } = state;
    const left = branch && published && branch !== outcome.branch ? [{ branch, published }] : [];
    return { ...state, branch: outcome.branch, published: step.commit, leftBranches: [...state.leftBranches, ...left] };
  }
  return state;
}

function withTurn(before: RunState, step: TurnStep, { usage, session, result }: TurnOutcome, heard: number): RunState {
  const state = withUsage(before, step, usage);
  const task = taskOfStep(state, step);
  if (!task || !isOwnTurn(step)) return state;
  return withTask(state, task.id, {
    session: session ?? task.session,
    ...(result.kind === "interruption" && { reply: result.partial || task.reply }),
    ...(["report", "reply", "review"].includes(result.kind) && { heard, failedTurn: undefined }),
  });
}

function withVerdict(state: RunState, { task: id, gate, verdict, review }: GateJudged): RunState {
  const task = id === undefined ? undefined : taskOf(state, id);
  const { findings, reviewed, failedReviews } = task ?? state.final;
  const history = review && {
    findings: [...new Map([...findings, ...review.findings].map((finding) => [finding.id, finding])).values()],
    reviewed: { ...reviewed, [gate]: review.change },
    failedReviews: failedReviews.filter((failure) => failure.gate !== gate),
  };
  if (task) {
    const candidate = task.candidate && {
      ...task.candidate,
      verdicts: { ...task.candidate.verdicts, [gate]: verdict },
    };
    return withTask(state, task.id, { ...history, candidate });
  }
  const { verdicts, rounds } = state.final;
  const parts = { ...state.final.parts, [gate]: undefined };
  const judged = { verdicts: { ...verdicts, [gate]: verdict }, rounds: rounds + Number(!verdict.passed) };
  return { ...state, final: { ...state.final, ...history, ...judged, parts } };
}
