// What the prompt of a gate's reviewer quotes from the run's state.

import { answersOf, proofIn, trailersOf } from "../../core/answers.ts";
import type { ReviewGate } from "../../core/recipes.ts";
import { describeFinding, isOpen } from "../../core/reviews.ts";
import { looksAhead } from "../../core/stack.ts";
import type { ReviewHistory, RunState, TaskState, Verdicts } from "../../core/state.ts";
import { fullReports, hasLanded, landedChanges, landedTasks, partsOf } from "../../core/tasks.ts";
import { filesOverlap } from "../../plan/graph.ts";
import { hadNothingToProve } from "../../vocabulary.ts";
import type { Section } from "./assignment.ts";
import { describeCheck, describeFiles, describeReports, earlierTasks, openFindings, section } from "./sections.ts";

/** Without a `task`, the review is of the whole branch. */
export function reviewSections(
  state: RunState,
  gate: ReviewGate,
  task: TaskState | undefined,
  followUp: boolean,
): Section[] {
  const tries = failedTries(task ?? state.final, gate);
  if (followUp) return [tries];
  return [...(task ? [...earlierTasks(state, task), ...forTask(task, gate)] : forWhole(state)), tries];
}

/** Where the branch is reviewed in parts: the tasks that the other parts hold. */
export function otherParts(state: RunState, inThisPart: string[]): Section {
  const others = landedChanges(state).filter(({ id }) => !inThisPart.includes(id));
  return section("The other tasks that landed, and their files", others.map(describeFiles).join("\n"));
}

function forTask(task: TaskState, { name, shown }: ReviewGate): Section[] {
  const { candidate, unit } = task;
  const strays =
    unit.files.length > 0 ? (candidate?.files ?? []).filter((file) => !filesOverlap(unit.files, [file])) : [];
  const facts = [
    ...(candidate?.facts ?? []),
    ...(candidate?.files.length === 0 ? ["Nothing changed. The builder holds that nothing had to."] : []),
    ...(candidate?.conflicted
      ? [
          `These conflicted with ${task.merge?.branch ?? "other tasks' work"}. Check that neither side was dropped: ${candidate.conflicted.join(", ")}`,
        ]
      : []),
    ...(strays.length > 0 ? [`Changed outside the task's files: ${strays.join(", ")}`] : []),
  ];
  const checks = Object.values(candidate?.verdicts ?? {}).flatMap((verdict) => verdict.check ?? []);
  const tested = checks.some((check) => check.tested);
  return [
    section("Open findings", openFindings(task, name)),
    section(
      "What other reviewers asked the builder to fix",
      task.findings
        .filter((each) => each.gate !== name && isOpen(each))
        .map((each) => describeFinding({ ...each, id: undefined }))
        .join("\n"),
    ),
    section("The builder's report", shown.includes("report") ? describeReports(task) : ""),
    section("Facts that the engine noted", facts.join("\n")),
    section(
      "The engine's test run",
      shown.includes("tests") ? checks.map((check) => describeCheck({ ...check, tested })).join("\n\n") : "",
    ),
    shown.includes("report") ? answersToJudge([task], candidate?.verdicts) : gapsInTests([candidate?.verdicts]),
  ];
}

function forWhole(state: RunState): Section[] {
  const { final } = state;
  const landed = landedTasks(state);
  const unlanded = state.tasks.filter((task) => !hasLanded(task));
  const byTask = (label: string, tasks: TaskState[], linesOf: (task: TaskState) => string[]): Section =>
    section(label, tasks.flatMap((task) => linesOf(task).map((line) => `Task ${task.id}: ${line}`)).join("\n"));
  const failures = Object.values(final.verdicts).flatMap(({ check }) =>
    check?.passed === false ? { ...check, tested: true, runs: check.runs.filter(({ passed }) => !passed) } : [],
  );
  // With `--lookahead`, a task's quality review starts before its proof has ended, so it has not seen these gaps.
  const unseen = looksAhead(state) ? landed.map(({ candidate }) => candidate?.verdicts) : [];
  return [
    byTask("Tasks that did not land in this run", unlanded, (task) => partsOf(task).map(({ title }) => title)),
    byTask("What builders left open", landed, (task) =>
      fullReports(task).flatMap((report) => [...report.deviations, ...report.openIssues]),
    ),
    byTask("Facts that the engine noted", landed, (task) => task.candidate?.facts ?? []),
    section(
      "These commands passed when their tasks landed, and fail now. That fails the branch, unless a later task was meant to outdate them",
      failures.map(describeCheck).join("\n\n"),
    ),
    answersToJudge(landed, final.verdicts),
    gapsInTests([...unseen, final.verdicts]),
    section("Open findings", openFindings(final)),
  ];
}

/** A review that starts beside the tests gets the answers alone, since the doubts are not yet known. */
function answersToJudge(tasks: TaskState[], verdicts?: Verdicts): Section {
  const answers = trailersOf(answersOf(tasks));
  const doubts = proofIn(verdicts)?.doubts.map(({ text }) => text) ?? [];
  return section(
    "Why the builder changed old tests or has no proof. Fail the change unless the task bears each reason out",
    [...doubts, ...answers].join("\n\n"),
  );
}

function gapsInTests(judged: (Verdicts | undefined)[]): Section {
  const lines = judged.flatMap((verdicts) => {
    const proof = proofIn(verdicts);
    if (!proof || hadNothingToProve(proof)) return [];
    const { reason, detail, mutants } = proof;
    return [
      ...(reason ? [`Unproven: ${detail ?? reason.replaceAll("-", " ")}.`] : []),
      ...mutants.survived.map(({ file, line, change }) => `${file}:${line}: they pass after changing ${change}`),
    ];
  });
  return section("What the tests do not show. It is a finding where it leaves behaviour untested", lines.join("\n"));
}

/** What the tries that gave no verdict said. It may hold an objection, which must not get lost. */
function failedTries({ failedReviews }: ReviewHistory, { name }: ReviewGate): Section {
  const label = "What earlier tries at this review said. Check each objection, and repeat it as a finding if it holds";
  return section(
    label,
    failedReviews
      .filter(({ gate }) => gate === name)
      .map(({ partial }) => partial)
      .join("\n\n"),
  );
}
