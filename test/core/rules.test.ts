import { expect, test } from "vitest";
import { resolveSettings } from "../../src/config/resolve.ts";
import { decide } from "../../src/core/decide.ts";
import { fold } from "../../src/core/evolve.ts";
import { RECIPES } from "../../src/core/recipes.ts";
import { joinReviews, judgeReview, validateVerdict } from "../../src/core/reviews.ts";
import { nextSteps } from "../../src/core/schedule.ts";
import { runStatus } from "../../src/core/status.ts";
import { standaloneUnit } from "../../src/core/tasks.ts";

const PASSED = { kind: "check", check: { passed: true, tested: true, runs: [] } };
const PROVEN = { kind: "proof", proof: { verdict: "proven", doubts: [] } };
const gate = (name) => [...RECIPES.run.gates, ...RECIPES.implement.gates].find((each) => each.name === name);
const minor = { severity: "minor", message: "A detail." };
const turn = (result, more) => ({ kind: "turn", result, ...more });
const review = (findings = []) =>
  turn({ kind: "review", review: { verdict: findings.length ? "fail" : "pass", findings, evidence: [] } });
const built = (commit, more) =>
  turn(
    { kind: "report", report: { status: "done", notesForLaterTasks: [], changedFiles: [] } },
    { work: { base: "base", commit, tree: commit, files: ["a"], problems: [], facts: [], ahead: false }, ...more },
  );

/** A run of one task, past its baseline, whose steps the test ends by hand. */
function runOfOne(fields = {}) {
  const { settings } = resolveSettings({ user: {}, project: {} }, [{ agent: "any" }], {});
  const tasks = [{ unit: standaloneUnit({ id: "1", title: "", text: "", fields }), role: "builder" }];
  const run = {
    state: fold([{ type: "started", source: {}, at: 0, run: { recipe: RECIPES.run, base: "base" }, tasks, settings }]),
    emit(event) {
      run.state = decide(run.state, event, event.at ?? run.state.now).state;
    },
    next: () => nextSteps(run.state).map((step) => step.role ?? step.kind),
    start() {
      const [step] = nextSteps(run.state);
      const id = run.state.counts.steps + 1;
      run.emit({ type: "step-started", id, step });
      return (outcome) => run.emit({ type: "step-ended", id, outcome, at: step.until ?? run.state.now });
    },
    play(...outcomes) {
      for (const outcome of outcomes) run.start()(outcome);
    },
  };
  run.play(PASSED);
  return run;
}

test("a fix starts the gates again from the first", () => {
  const run = runOfOne();
  run.play(built("one"), PASSED, PROVEN, review(), review([{ severity: "critical", message: "No." }]), built("two"));

  expect(run.next()).toEqual(["check"]);
});

test("a verdict that arrives after its candidate was withdrawn counts for no other", () => {
  const run = runOfOne();
  run.play(built("one"));
  const [step] = nextSteps(run.state);
  run.emit({ type: "tell", task: "1", text: "Change it." });
  run.play(built("two"));
  run.emit({ type: "step-started", id: 99, step });
  run.emit({ type: "step-ended", id: 99, outcome: PASSED });

  expect(run.next()).toEqual(["check"]);
});

test("the final review has two rounds", () => {
  const run = runOfOne();
  const fail = review([{ severity: "important", message: "No." }]);
  for (const task of ["1", "fix-1"]) {
    run.play(built(task), PASSED, PROVEN, review(), review(), { kind: "land", landed: [{ task, commit: task }] });
    expect(run.next()).toEqual(["final"]);
    run.play(fail);
  }

  expect([run.next(), runStatus({ ...run.state, active: false }, false)]).toEqual([[], "failed"]);
});

test("a task stops at the cost in its Budget", () => {
  const run = runOfOne({ budget: { cost: 1 } });
  run.play(built("one", { usage: { input: 1, output: 1, cacheRead: 0, cacheWrite: 0, cost: 1.5 } }), PASSED, PROVEN);

  expect([run.next(), runStatus({ ...run.state, active: false }, false)]).toEqual([[], "failed"]);
});

test("after ten refusals in a row the run waits for the person, not for the provider", () => {
  const run = runOfOne();
  const refusal = turn({ kind: "refusal", cause: "overloaded", message: "Busy." });
  for (let count = 1; count < 10; count++) run.play(refusal, { kind: "none" });
  run.play(refusal);

  expect([run.next(), runStatus({ ...run.state, active: false }, false)]).toEqual([[], "waiting"]);
});

test.each([
  ["a pass with no evidence, even where nothing changed", { verdict: "pass", findings: [], evidence: [] }],
  ["a fail that gives no finding", { verdict: "fail", findings: [], evidence: [{ file: "a" }] }],
])("%s is no verdict", (_, said) => {
  expect(validateVerdict([], gate("quality"), said, { changed: [], lines: new Map([["a", 1]]) }).kind).toBe("failure");
});

test("a spec review that fails on a minor point blocks, and a quality review does not", () => {
  const passes = (name) => judgeReview([], gate(name), { verdict: "fail", findings: [minor] }).passed;

  expect([passes("spec"), passes("compliance"), passes("quality")]).toEqual([false, false, true]);
});

test("a finding that several parts of a review make keeps its gravest severity", () => {
  const part = (severity) => ({ verdict: "fail", findings: [{ severity, message: "No." }], evidence: [] });

  expect(joinReviews(["critical", "important", "minor"].map(part)).findings).toMatchObject([{ severity: "critical" }]);
});

test("a retry runs the failed check again, also where the candidate was rebased first", () => {
  const run = runOfOne();
  run.play(built("one"));
  run.state = { ...run.state, head: "later" };
  const rebased = { kind: "rebase", conflicts: [], change: { base: "later", commit: "moved", tree: "moved" } };
  run.play(rebased, { kind: "check", check: { passed: false, tested: true, runs: [] } });
  run.emit({ type: "task-blocked", task: "1", reason: "The database is down." });
  run.emit({ type: "retry", task: "1" });

  expect(run.next()).toEqual(["check"]);
});
