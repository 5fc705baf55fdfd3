// What the prompt of a builder, a coordinator or another agent that is no gate quotes from the run's state.

import { describeDoubts } from "../../core/answers.ts";
import { isOwnCommand } from "../../core/own-gates.ts";
import { LANDING } from "../../core/recipes.ts";
import { describeFinding, isOpen } from "../../core/reviews.ts";
import type { ReviewHistory, RunState, TaskState } from "../../core/state.ts";
import type { TurnStep } from "../../core/steps.ts";
import { dependenciesOf, isRejected, landedTasks, lastReports, partsOf } from "../../core/tasks.ts";
import { firstFew } from "../../text.ts";
import type { CheckResult } from "../../vocabulary.ts";
import type { Section } from "./assignment.ts";

/** How many tasks on either side an outline names, and how many landed tasks' notes a prompt repeats. */
const NEIGHBOURS = 12;
const RECENT_NOTES = 40;
/** Past this, only the titles of earlier tasks are shown. */
const EARLIER_CHARS = 60_000;
const FILES_NAMED = 40;

export function sectionsFor(state: RunState, step: TurnStep, task: TaskState, followUp: boolean): Section[] {
  if (step.role === "coordinator") return forCoordinator(state, task);
  if (step.purpose === "account") return followUp ? [] : [section("Your last reply", task.failedTurn?.partial)];
  return [
    ...(followUp ? [] : briefing(state, task)),
    ...(followUp && !task.stale ? [] : notes(state, task)),
    ...feedback(state, task).map((each) => ({ ...each, act: true })),
  ];
}

/** What an agent is told once, as it starts on the task. */
function briefing(state: RunState, task: TaskState): Section[] {
  const { baseline, head, run } = state;
  const red = task.role === "builder" && head === run.base && baseline?.passed === false;
  return [
    section("Its place in the plan", run.recipe.fromPlan ? outline(state, task) : ""),
    ...earlierTasks(state, task),
    section("Files in conflict", conflictsOf(task)),
    section("These tests fail before any change, and must pass after yours", red ? describeCheck(baseline) : ""),
    section("Files that the tasks before this one changed", dependenciesOf(state, task).map(describeFiles).join("\n")),
    section(
      "The tasks whose work this fixes. They still hold",
      task.id === state.final.fixTask ? touchedBy(state, task) : "",
    ),
    section("The last report", lastReports(task).at(-1)?.summary ?? (task.reopened ? task.reply : "")),
    section("What the stopped agent last said", task.failedTurn?.partial),
    { ...section("The coordinator's advice to you, the replacement builder", task.instructions), act: true },
  ];
}

export function describeFiles(task: TaskState): string {
  const files = task.end ? task.landedFiles : (task.candidate?.files ?? []);
  const title = partsOf(task)[0]?.title.slice(0, 100);
  return `${task.id}. ${title}: ${firstFew(files, FILES_NAMED).join(", ") || "none"}`;
}

/** The text of the landed tasks whose files the fix names. Where it names none, that of all the landed tasks. */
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
export function earlierTasks(state: RunState, task: TaskState): Section[] {
  if (!task.added) return [];
  const earlier = landedTasks(state)
    .filter(({ merge }) => !merge)
    .flatMap(partsOf);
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
  const recent = landedTasks(state)
    .filter((other) => other.notes.length > 0)
    .slice(-RECENT_NOTES);
  const lines = [...new Set([...recent, ...direct, task])].flatMap(({ id, notes }) =>
    notes.map((note) => `Task ${id}: ${note}`),
  );
  return [section("Notes from earlier tasks", lines.join("\n"))];
}

/** Why the candidate was rejected. */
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

function forCoordinator(state: RunState, task: TaskState): Section[] {
  const others = neighbours(state, task).filter((other) => other !== task);
  return [
    section("The plan's other tasks", others.flatMap((other) => partsOf(other).map(({ text }) => text)).join("\n\n")),
    ...notes(state, task),
    section("The builder's last report", describeReports(task)),
    ...feedback(state, task),
    section("The builder's question", task.hold?.kind === "question" ? task.hold.text : ""),
  ];
}

function outline(state: RunState, task: TaskState): string {
  const standing = (other: TaskState): string => {
    if (other === task) return "this change";
    if (other.end?.kind === "skipped" && other.end.why === "done") return "done";
    return other.end?.kind ?? "not landed";
  };
  return neighbours(state, task)
    .flatMap((other) => partsOf(other).map(({ id, title }) => `${id}. ${title.slice(0, 100)} [${standing(other)}]`))
    .join("\n");
}

function neighbours({ tasks, order }: RunState, { id }: TaskState): TaskState[] {
  const index = order.get(id)?.index ?? 0;
  return tasks.slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS + 1);
}

export function openFindings({ findings }: ReviewHistory, gate?: string): string {
  const open = findings.filter((finding) => isOpen(finding) && (!gate || finding.gate === gate));
  return open.map(describeFinding).join("\n");
}

export function describeReports(task: TaskState): string {
  const withoutEmpty = (_: string, value: unknown): unknown =>
    Array.isArray(value) && value.length === 0 ? undefined : value;
  return lastReports(task)
    .map((report) => JSON.stringify(report, withoutEmpty))
    .join("\n");
}

export function describeCheck({ runs, tested, failed, known }: CheckResult): string {
  const shown = runs.filter((run) => run.kind !== "setup" || !run.passed);
  const lines = shown.map(
    (run) => `$ ${run.command}\n${run.output}\n[${run.timedOut ? "timed out" : run.passed ? "passed" : "failed"}]`,
  );
  if (failed) lines.push(`Failing tests:\n${failed.join("\n")}`);
  if (known) lines.push(`These failed before the change too, and do not count:\n${known.join("\n")}`);
  return [...lines, ...(tested ? [] : ["No tests were run."])].join("\n\n");
}

export function section(label: string, text = ""): Section {
  return { label, text };
}
