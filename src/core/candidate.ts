// How finished work becomes the next stage's start, or a candidate.
import { isReview } from "./recipes.ts";
import type { Report } from "./results.ts";
import type { Candidate, RunState, TaskState, Work } from "./state.ts";
import { changeOf } from "./steps.ts";
import { NO_COUNTS, partsOf, taskOf, withTask } from "./tasks.ts";

/** `clarified` says that a decision has come since the builder's last result. */
export function afterBuild(
  before: RunState,
  task: TaskState,
  report: Report,
  claim: Candidate["claim"],
  clarified: boolean,
): RunState {
  const { id, stage, work, candidate: last } = task;
  const state = withTask(before, id, {
    reports: task.reports.toSpliced(stage, 1, [...(task.reports[stage] ?? []), report]),
    notes: [...new Set([...task.notes, ...report.notesForLaterTasks])],
  });
  if (!work) return state;
  if (!last) return handIn(state, id, work, claim, report);

  const counts = { ...task.counts, rounds: task.counts.rounds + 1 };
  // Two gates judge the report as well as the tree, so there a new report is progress.
  const judgesReport = last.verdicts.compliance !== undefined || last.verdicts.scope?.passed === false;
  const reworded = judgesReport && JSON.stringify(report) !== JSON.stringify(task.reports[stage]?.at(-1));
  const same = work.tree === last.tree && work.base === last.base && work.problems.length === last.problems.length;
  const stuck = same && !clarified && !reworded;
  const counted = withTask(state, id, { counts, stuck });
  return stuck ? counted : handIn(counted, id, work, claim, report);
}

/** A stage that broke the scope rules is a candidate too, so that it goes back to its own builder. */
export function handIn(state: RunState, id: string, work: Work, claim: Candidate["claim"], report?: Report): RunState {
  const task = taskOf(state, id);
  const more = task.stage + 1 < task.unit.stages.length && work.problems.length === 0;
  return more
    ? withTask(state, id, { ...freshStage(work), stage: task.stage + 1 })
    : withCandidate(state, task, work, claim, report);
}

/** Each stage is a task of the plan, with a builder and limits of its own. */
export function freshStage(work?: Work): Partial<TaskState> {
  return {
    stageStart: work && changeOf(work),
    built: false,
    session: undefined,
    candidate: undefined,
    instructions: undefined,
    stuck: false,
    counts: NO_COUNTS,
  };
}

function withCandidate(
  state: RunState,
  task: TaskState,
  work: Work,
  claim: Candidate["claim"],
  report?: Report,
): RunState {
  const problems = [...work.problems];
  const reviewed = state.run.recipe.gates.some(isReview);
  const verifies = partsOf(task).every((part) => part.kind === "verify");
  if (reviewed && work.files.length === 0 && claim === "done" && !verifies) {
    problems.push(
      'The report says "done", but nothing changed. Do the task, or report "already_done" and say where it is.',
    );
  }
  // With no reviewer to compare the report with the tree, the engine does.
  const invented = reviewed ? [] : (report?.changedFiles ?? []).filter(({ path }) => !work.files.includes(path));
  problems.push(...invented.map(({ path }) => `The report lists ${path} as changed, but it is not.`));

  const candidate = { ...work, claim, verdicts: { scope: { passed: problems.length === 0, problems } } };
  return withTask(state, task.id, { candidate, misfires: [], built: task.built || work.problems.length === 0 });
}
