import type { Change } from "../vocabulary.ts";
import type { Outcome } from "./events.ts";
import { describeFinding, withReview } from "./findings.ts";
import { isManual } from "./need.ts";
import type { Gate, ReviewGate } from "./recipes.ts";
import type { TurnResult } from "./results.ts";
import { allowedToAny } from "./scope.ts";
import type { Dossier, RunState, Verdict } from "./state.ts";
import type { Step, TurnStep } from "./steps.ts";
import { looseUnit, newTask, taskOf, withOrder, withTask } from "./tasks.ts";

/** A task's candidate or, without a task, the run's head. */
interface Subject {
  task?: string;
  change?: Change;
}

/** Records a verdict, unless what it judged has been replaced since. */
export function afterGate(
  state: RunState,
  { task, change }: Subject,
  gate: Gate,
  verdict: Verdict,
  dossier?: Dossier,
): RunState {
  if (task === undefined) {
    if (change?.commit !== state.head) return state;
    const { verdicts, rounds } = state.final;
    const judged = { verdicts: { ...verdicts, [gate]: verdict }, rounds: rounds + Number(!verdict.passed) };
    return { ...state, final: { ...state.final, ...dossier, ...judged } };
  }
  const { candidate } = taskOf(state, task);
  if (!candidate || candidate.commit !== change?.commit) return state;
  return withTask(state, task, {
    ...dossier,
    candidate: { ...candidate, verdicts: { ...candidate.verdicts, [gate]: verdict } },
  });
}

/** Anything but a readable review is a misfire, never a verdict. */
export function afterReview(state: RunState, step: TurnStep, result: TurnResult): RunState {
  const dossier = step.task === undefined ? state.final : taskOf(state, step.task);
  const gate = step.role as ReviewGate;
  if (result.kind === "review" && step.change) {
    const { findings, passed } = withReview(dossier.findings, gate, result.review);
    const { evidence, summary } = result.review;
    const reviewed = { ...dossier.reviewed, [gate]: step.change };
    return afterGate(state, step, gate, { passed, evidence, summary }, { findings, reviewed, misfires: [] });
  }
  const misfires = [
    ...dossier.misfires,
    result.kind === "failure" ? result : { reason: "It gave no verdict.", partial: "" },
  ];
  return step.task === undefined
    ? { ...state, final: { ...state.final, misfires } }
    : withTask(state, step.task, { misfires });
}

export function afterRebase(
  state: RunState,
  step: Step & { kind: "rebase" },
  outcome: Outcome & { kind: "rebase" },
): RunState {
  const { candidate } = taskOf(state, step.task);
  if (candidate?.commit !== step.change.commit) return state;
  if (outcome.conflicts.length > 0) return sendBack(state, step.task, conflictVerdict(outcome.conflicts));
  return withTask(state, step.task, { candidate: { ...candidate, ...outcome.change, ahead: false } });
}

export function conflictVerdict(files: string[]): Verdict {
  return {
    passed: false,
    problems: [`The change conflicts with tasks that landed meanwhile, in: ${files.join(", ")}.`],
  };
}

export function afterLanding(before: RunState, { landed, rejected }: Outcome & { kind: "land" }): RunState {
  let state = before;
  for (const { task, commit } of landed) {
    const final = {
      ...state.final,
      verdicts: {},
      misfires: [],
      fixTask: task === state.final.fixTask ? undefined : state.final.fixTask,
    };
    const { landedFiles, candidate } = taskOf(state, task);
    state = withTask({ ...state, head: commit, final }, task, {
      end: { kind: "landed", commit },
      landedFiles: [...landedFiles, ...(candidate?.files ?? [])],
    });
  }
  // Work that was begun without one of these has to move onto it.
  const ids = new Set(landed.map(({ task }) => task));
  for (const { id, work, end } of before.tasks) {
    if (work && !end && !ids.has(id) && state.order.get(id)?.after.some((other) => ids.has(other))) {
      state = withTask(state, id, { stale: true });
    }
  }
  return rejected ? sendBack(state, rejected.task, rejected.verdict) : state;
}

/** Turns what the final gates found into a task, while they have rounds left. */
export function withFixTask(state: RunState): RunState {
  const { final, settings } = state;
  const failed = Object.values(final.verdicts).find((verdict) => !verdict.passed);
  if (!failed || final.fixTask || final.rounds >= settings.limits.maxFinalRounds) return state;

  let number = 1;
  while (state.order.has(`fix-${number}`)) number++;
  const id = `fix-${number}`;
  const builders = state.tasks.filter((task) => task.role === "builder" && task.begun && !isManual(task));
  const allowedPaths = allowedToAny(builders);
  const unit = looseUnit({
    id,
    title: "Fix what the final review found",
    text: describeFix(failed, final),
    fields: allowedPaths ? { allowedPaths } : {},
  });
  const tasks = [...state.tasks, newTask({ unit, role: "builder" })];
  return withOrder({ ...state, tasks, final: { ...final, fixTask: id } }) ?? state;
}

function describeFix({ check }: Verdict, { findings }: Dossier): string {
  const run = check?.runs.at(-1);
  if (run) return `The tasks have landed, and together they fail \`${run.command}\`. Make it pass.\n\n${run.output}`;
  const open = findings.filter((finding) => finding.state === "open");
  const lines = open.map((finding) => `- ${describeFinding({ ...finding, id: undefined })}`);
  return `The review of the whole change found these. Fix each one, and nothing else.\n\n${lines.join("\n")}`;
}

function sendBack(state: RunState, id: string, land: Verdict): RunState {
  const { candidate } = taskOf(state, id);
  if (!candidate) return state;
  return withTask(state, id, { stale: true, candidate: { ...candidate, verdicts: { ...candidate.verdicts, land } } });
}
