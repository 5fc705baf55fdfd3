// What a prompt quotes from the run's state.

import { answersIn, describeDoubts, proofIn, trailersOf } from "../../core/answers.ts";
import { isOwnCommand } from "../../core/own-gates.ts";
import { LANDING, type ReviewGate, reviewOf } from "../../core/recipes.ts";
import { describeFinding } from "../../core/reviews.ts";
import { looksAhead } from "../../core/stack.ts";
import type { ReviewHistory, RunState, TaskState, Verdicts } from "../../core/state.ts";
import type { TurnStep } from "../../core/steps.ts";
import { dependenciesOf, fullReports, isRejected, landedTasks, lastReports, partsOf } from "../../core/tasks.ts";
import { filesOverlap } from "../../plan/graph.ts";
import type { CheckResult } from "../../vocabulary.ts";
import type { Section } from "./assignment.ts";

/** How many tasks on either side an outline names, and how many landed tasks' notes a prompt repeats. */
const NEIGHBOURS = 12;
const RECENT_NOTES = 40;
/** Past this, only the titles of earlier tasks are shown. */
const EARLIER_CHARS = 60_000;
const FILES_NAMED = 40;

export function sectionsFor(
  state: RunState,
  step: TurnStep,
  task: TaskState | undefined,
  followUp: boolean,
): Section[] {
  const gate = reviewOf(state.run.recipe, step);
  if (gate) {
    const unread = unreadReviews(task ?? state.final, gate);
    if (followUp) return [unread];
    return [...(task ? [...earlierTasks(state, task), ...forReview(task, gate)] : forFinalReview(state)), unread];
  }
  if (!task) return [];
  if (step.role === "coordinator") return forCoordinator(state, task);
  if (step.purpose === "account") return followUp ? [] : [section("Your last reply", task.failedTurn?.partial)];
  return [
    ...(followUp ? [] : briefing(state, task)),
    ...(followUp && !task.stale ? [] : notes(state, task)),
    ...feedback(state, task).map((each) => ({ ...each, act: true })),
  ];
}

/** For a part of the whole: the tasks that other parts hold. */
export function otherParts(state: RunState, inThisPart?: string[]): Section[] {
  const others = landedTasks(state).filter(
    ({ id, role, merge }) => role === "builder" && !merge && inThisPart?.includes(id) === false,
  );
  return [section("The other tasks that landed, and their files", others.map(describeFiles).join("\n"))];
}

function briefing(state: RunState, task: TaskState): Section[] {
  const { baseline, head, run } = state;
  const red = task.role === "builder" && head === run.base && baseline?.passed === false;
  return [
    section("Where this task sits in the plan", run.recipe.fromPlan ? outline(state, task) : ""),
    ...earlierTasks(state, task),
    section("Files in conflict", conflictsOf(task)),
    section("These tests fail before any change, and must pass after yours", red ? describeCheck(baseline) : ""),
    section("Files that the tasks before this one changed", dependenciesOf(state, task).map(describeFiles).join("\n")),
    section(
      "The tasks whose work this fixes. They still hold",
      task.id === state.final.fixTask ? touchedBy(state, task) : "",
    ),
    section("The last report on this work", lastReports(task).at(-1)?.summary ?? (task.reopened ? task.reply : "")),
    section("What the stopped agent last said", task.failedTurn?.partial),
    { ...section("The coordinator's advice to you, the replacement builder", task.instructions), act: true },
  ];
}

function describeFiles(task: TaskState): string {
  const files = task.end ? task.landedFiles : (task.candidate?.files ?? []);
  const more = files.length > FILES_NAMED ? [`and ${files.length - FILES_NAMED} more`] : [];
  const title = partsOf(task)[0]?.title.slice(0, 100);
  return `${task.id}. ${title}: ${[...files.slice(0, FILES_NAMED), ...more].join(", ") || "none"}`;
}

/** The text of the tasks that changed a file which the fix names or, where it names none, of all that landed. */
function touchedBy(state: RunState, fix: TaskState): string {
  const asked = partsOf(fix)[0]?.text ?? "";
  const landed = landedTasks(state).filter(({ role }) => role === "builder");
  const touched = landed.filter(({ landedFiles }) => landedFiles.some((file) => asked.includes(file)));
  return (touched.length > 0 ? touched : landed)
    .flatMap(partsOf)
    .map(({ text }) => text)
    .join("\n\n");
}

/** An amendment or a merge may touch any part of the run's work, so its agents read what that work is for. */
function earlierTasks({ tasks }: RunState, task: TaskState): Section[] {
  if (!task.added) return [];
  const earlier = tasks.filter((other) => other.end?.kind === "landed" && !other.merge).flatMap(partsOf);
  const whole = earlier.map(({ text }) => text).join("\n\n");
  const text = whole.length <= EARLIER_CHARS ? whole : earlier.map(({ title }) => title).join("\n");
  return [section("What this run has built so far", text)];
}

function conflictsOf({ merge, work }: TaskState): string {
  if (!merge || !work?.conflicted) return "";
  const sides = `This run's side: git show ${merge.onto}:PATH\nThe side of ${merge.branch}: git show ${merge.commit}:PATH`;
  return `${work.conflicted.join("\n")}\n\n${sides}`;
}

function notes(state: RunState, task: TaskState): Section[] {
  if (!state.run.recipe.sharesContext) return [];
  const direct = dependenciesOf(state, task);
  const recent = state.tasks
    .filter((other) => other.end?.kind === "landed" && other.notes.length > 0)
    .slice(-RECENT_NOTES);
  const lines = [...new Set([...recent, ...direct, task])].flatMap(({ id, notes }) =>
    notes.map((note) => `Task ${id}: ${note}`),
  );
  return [section("Notes from earlier tasks", lines.join("\n"))];
}

function feedback({ run }: RunState, task: TaskState): Section[] {
  if (!isRejected(task)) return [];
  const failed = Object.entries(task.candidate?.verdicts ?? {}).flatMap(([gate, verdict]) =>
    verdict.passed ? [] : { gate, ...verdict },
  );
  const failureOf = (gate: string): string => {
    if (gate === LANDING) return "The tests fail once other tasks have landed";
    return run.recipe.gates.some((each) => each.name === gate && isOwnCommand(each))
      ? `The gate ${gate} fails`
      : "The tests fail";
  };
  return [
    ...failed.flatMap(({ gate, problems, check, proof }) => [
      section("What the engine doubts, after trying the tests on other code", proof && describeDoubts(proof, "result")),
      section(
        "What the engine refused",
        problems?.length ? [...problems, ...(task.candidate?.facts ?? [])].join("\n") : "",
      ),
      section(failureOf(gate), check && describeCheck(check)),
    ]),
    section("Open findings", openFindings(task)),
  ];
}

function forReview(task: TaskState, { name, shown }: ReviewGate): Section[] {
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
        .filter((each) => each.gate !== name && each.state === "open")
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

function forFinalReview(state: RunState): Section[] {
  const { tasks, final } = state;
  const lines = (pick: (task: TaskState) => string[]): string =>
    tasks.flatMap((task) => pick(task).map((line) => `Task ${task.id}: ${line}`)).join("\n");
  const landed = (task: TaskState): boolean => task.end?.kind === "landed";
  return [
    section(
      "Tasks that did not land in this run",
      lines((task) => (landed(task) ? [] : partsOf(task).map(({ title }) => title))),
    ),
    section(
      "What builders left open",
      lines((task) =>
        landed(task) ? fullReports(task).flatMap((report) => [...report.deviations, ...report.openIssues]) : [],
      ),
    ),
    section(
      "Facts that the engine noted",
      lines((task) => (landed(task) ? (task.candidate?.facts ?? []) : [])),
    ),
    section(
      "These commands passed when their tasks landed, and fail now. That fails the branch, unless a later task was meant to outdate them",
      Object.values(final.verdicts)
        .flatMap(({ check }) =>
          check?.passed === false
            ? describeCheck({ ...check, tested: true, runs: check.runs.filter(({ passed }) => !passed) })
            : [],
        )
        .join("\n\n"),
    ),
    answersToJudge(tasks.filter(landed), final.verdicts),
    // Looking ahead, a quality review starts before the proof has ended.
    gapsInTests([
      ...(looksAhead(state) ? tasks.filter(landed).map(({ candidate }) => candidate?.verdicts) : []),
      final.verdicts,
    ]),
    section("Open findings", openFindings(final)),
  ];
}

/** A review that starts beside the tests gets the answers alone, since the doubts are not yet known. */
function answersToJudge(tasks: TaskState[], verdicts?: Verdicts): Section {
  const answers = trailersOf(answersIn(tasks.flatMap(({ reports }) => reports.flat())));
  const doubts = proofIn(verdicts)?.doubts.map(({ text }) => text) ?? [];
  return section(
    "Why the builder changed old tests or has no proof. Fail the change unless the task bears each reason out",
    [...doubts, ...answers].join("\n\n"),
  );
}

function gapsInTests(judged: (Verdicts | undefined)[]): Section {
  const lines = judged.flatMap((verdicts) => {
    const { reason = "no-tests", detail, mutants } = proofIn(verdicts) ?? {};
    return [
      ...(reason === "no-tests" ? [] : [`Unproven: ${detail ?? reason.replaceAll("-", " ")}.`]),
      ...(mutants?.survived ?? []).map(
        ({ file, line, change }) => `${file}:${line}: they pass after changing ${change}`,
      ),
    ];
  });
  return section("What the tests do not show. It is a finding where it leaves behaviour untested", lines.join("\n"));
}

function unreadReviews({ failedReviews }: ReviewHistory, { name }: ReviewGate): Section {
  const label = "What earlier tries at this review said. Check each objection, and repeat it as a finding if it holds";
  return section(
    label,
    failedReviews
      .filter(({ gate }) => gate === name)
      .map(({ partial }) => partial)
      .join("\n\n"),
  );
}

function forCoordinator(state: RunState, task: TaskState): Section[] {
  const { index = 0 } = state.order.get(task.id) ?? {};
  const others = neighbours(state, index).filter((other) => other !== task);
  return [
    section("The plan's other tasks", others.flatMap((other) => partsOf(other).map(({ text }) => text)).join("\n\n")),
    ...notes(state, task),
    section("The builder's last report", describeReports(task)),
    ...feedback(state, task),
    section("The builder's question", task.hold?.kind === "question" ? task.hold.text : ""),
  ];
}

function outline(state: RunState, task: TaskState): string {
  const { index = 0 } = state.order.get(task.id) ?? {};
  const standing = (other: TaskState): string => {
    if (other === task) return "this change";
    if (other.end?.kind === "skipped" && other.end.why === "done") return "done";
    return other.end?.kind ?? "not landed";
  };
  return neighbours(state, index)
    .flatMap((other) => partsOf(other).map(({ id, title }) => `${id}. ${title.slice(0, 100)} [${standing(other)}]`))
    .join("\n");
}

function neighbours({ tasks }: RunState, index: number): TaskState[] {
  return tasks.slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS + 1);
}

function openFindings({ findings }: ReviewHistory, gate?: string): string {
  const open = findings.filter((finding) => finding.state === "open" && (!gate || finding.gate === gate));
  return open.map(describeFinding).join("\n");
}

function describeReports(task: TaskState): string {
  const withoutEmpty = (_: string, value: unknown): unknown =>
    Array.isArray(value) && value.length === 0 ? undefined : value;
  return lastReports(task)
    .map((report) => JSON.stringify(report, withoutEmpty))
    .join("\n");
}

function describeCheck({ runs, tested, failed, known }: CheckResult): string {
  const shown = runs.filter((run) => run.kind !== "setup" || !run.passed);
  const lines = shown.map(
    (run) => `$ ${run.command}\n${run.output}\n[${run.timedOut ? "timed out" : run.passed ? "passed" : "failed"}]`,
  );
  if (failed) lines.push(`Failing tests:\n${failed.join("\n")}`);
  if (known) lines.push(`These failed before the change too, and do not count:\n${known.join("\n")}`);
  return [...lines, ...(tested ? [] : ["No tests were run."])].join("\n\n");
}

function section(label: string, text = ""): Section {
  return { label, text };
}
