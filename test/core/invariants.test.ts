import fc from "fast-check";
import { expect, test } from "vitest";
import { fold } from "../../src/core/apply.ts";
import { runStatus, taskStatus } from "../../src/core/status.ts";
import { scenario, simulate } from "./simulation.ts";

const RUNS = Number(process.env.DEPUTANT_TEST_RUNS ?? 300);

/** The checks below keep their own books from the events, and do not ask the core what it believes. */
function holds(name, check, shape = scenario) {
  test(name, () =>
    fc.assert(
      fc.property(shape, (input) => void check(simulate(input), input)),
      { seed: 2027, numRuns: RUNS },
    ),
  );
}

function endings(history) {
  return history
    .filter(({ event }) => event.type === "step-ended")
    .map((entry) => ({
      ...entry,
      outcome: entry.event.outcome,
      step: entry.before.running.find(({ id }) => id === entry.event.id).step,
    }));
}

function starts(history) {
  return history
    .filter(({ event }) => event.type === "step-started")
    .map((entry) => ({ ...entry, step: entry.event.step }));
}

const taskIn = (state, id) => state.tasks.find((task) => task.id === id);
const isBuild = (step) => step.kind === "turn" && step.role === "builder";

holds("1, 2: a change lands only after that same commit has passed each gate, in order", ({ history, started }) => {
  const gates = started.run.recipe.gates.filter((gate) => gate !== "scope");
  const latest = new Map();
  const passed = new Map();
  for (const { step, outcome } of endings(history)) {
    const record = (commit, gate) => passed.set(commit, [...(passed.get(commit) ?? []), gate]);
    const { review } = outcome.result ?? {};
    if (outcome.work) latest.set(step.task, outcome.work);
    if (
      outcome.kind === "rebase" &&
      outcome.conflicts.length === 0 &&
      latest.get(step.task).commit === step.change.commit
    ) {
      latest.set(step.task, { ...latest.get(step.task), ...outcome.change });
    }
    if (step.kind === "check" && outcome.check?.passed) record(step.change.commit, "check");
    if (review?.verdict === "pass" && review.findings.length === 0) record(step.change.commit, step.role);
    for (const { task } of outcome.landed ?? []) {
      expect(latest.get(task).problems).toEqual([]);
      expect([...new Set(passed.get(latest.get(task).commit))]).toEqual(gates);
    }
  }
});

holds(
  "2: a run is done only when every task has ended and the last head passed the final review",
  ({ history, state }) => {
    if (runStatus(state, false) !== "done") return;
    expect(state.tasks.filter((task) => !task.end)).toEqual([]);
    if (state.head === "base" || state.run.recipe.finalGates.length === 0) return;
    const { step, outcome } = endings(history).findLast(
      ({ step, outcome }) => step.role === "final" && outcome.result.kind === "review",
    );
    expect([step.change.commit, outcome.result.review.findings]).toEqual([state.head, []]);
  },
);

holds(
  "3: a task starts after all that it depends on; lookahead relaxes that by one level, for building only",
  ({ history }, { flags }) => {
    for (const { step, before } of starts(history)) {
      const unmet = (id) =>
        taskIn(before, id).unit.edges.flatMap(({ on }) => {
          const { end } = taskIn(before, on);
          return end?.kind === "skipped" ? unmet(on) : end ? [] : [on];
        });
      const ids =
        step.tasks ??
        (step.task === undefined || step.role === "coordinator" || step.kind === "capture" ? [] : [step.task]);
      for (const on of ids.flatMap(unmet)) {
        expect(isBuild(step) && flags.lookahead && !flags.serial).toBe(true);
        expect(taskIn(before, on).candidate.verdicts.check.passed).toBe(true);
        expect(unmet(on)).toEqual([]);
      }
    }
  },
);

holds(
  "4: builders overlap only with known, disjoint files and no edge, and never past the slots",
  ({ history }, { flags }) => {
    for (const { step, before, after } of starts(history)) {
      const running = after.running.map((each) => each.step).filter(({ kind }) => kind !== "wait");
      expect(running.filter(({ kind }) => kind === "turn").length).toBeLessThanOrEqual(flags.jobs);
      expect(running.filter(({ kind }) => kind === "land").length).toBeLessThanOrEqual(1);
      if (flags.serial) expect(running.length).toBeLessThanOrEqual(1);
      for (const other of isBuild(step) ? before.running.map((each) => each.step).filter(isBuild) : []) {
        const [a, b] = [step, other].map(({ task }) => taskIn(before, task).unit);
        expect(a.files.length * b.files.length).toBeGreaterThan(0);
        expect(a.files.filter((file) => b.files.includes(file))).toEqual([]);
        expect([...a.edges.filter(({ on }) => on === b.id), ...b.edges.filter(({ on }) => on === a.id)]).toEqual([]);
      }
    }
  },
);

holds(
  "no task begins while twice as many as there are slots are under way or waiting to land",
  ({ history }, { flags }) => {
    for (const { step, before } of starts(history)) {
      if (!isBuild(step) || taskIn(before, step.task).begun || step.task === before.final.fixTask) continue;
      const running = before.running.flatMap(({ step }) => step.tasks ?? step.task ?? []);
      const queued = before.tasks.filter((task) => taskStatus(before, task).status === "landing").map(({ id }) => id);
      expect(new Set([...running, ...queued]).size).toBeLessThan(2 * flags.jobs);
    }
  },
);

holds(
  "5: the only thing that reaches the user's repository is the base or a landing, on the run's branch",
  ({ history }) => {
    const landings = endings(history).flatMap(({ outcome }) => (outcome.landed ?? []).map(({ commit }) => commit));
    for (const { step } of starts(history)) {
      if (step.kind === "publish") expect(["base", ...landings]).toContain(step.commit);
    }
  },
);

holds(
  "6: every loop ends within its limit, however often the run is restarted",
  ({ history, state }, { flags }) => {
    const results = endings(history).filter(({ outcome }) => outcome.result);
    for (const { id } of state.tasks) {
      const count = (matches) =>
        results.filter(({ step, outcome }) => step.task === id && matches(step, outcome.result)).length;
      expect(count((_, { report }) => report?.status === "done")).toBeLessThanOrEqual(flags.maxRounds + 1);
      const takeovers = starts(history).filter(
        ({ step, before }) => step.task === id && step.purpose === "work" && taskIn(before, id).setback,
      );
      expect(new Set(takeovers.map(({ before }) => taskIn(before, id).setback)).size).toBeLessThanOrEqual(2);
      expect(count((step, { kind }) => step.purpose === "answer" && kind === "reply")).toBeLessThanOrEqual(3);
      expect(count((step, { kind }) => step.purpose === "review" && kind === "failure")).toBeLessThanOrEqual(
        3 * 2 * (flags.maxRounds + 1),
      );
    }
    expect(
      results.filter(({ step, outcome }) => step.role === "final" && outcome.result.review?.findings.length).length,
    ).toBeLessThanOrEqual(2);
    expect(
      results.filter(({ step, outcome }) => step.role === "sequencer" && outcome.result.kind === "order").length,
    ).toBeLessThanOrEqual(1);
  },
  scenario.map((input) => ({ ...input, meddling: false, unattended: true })),
);

holds(
  "7: a builder's last work is never forgotten, and no gate judges one commit twice",
  ({ history, state, started }) => {
    const judged = new Set();
    for (const { step, outcome, after } of endings(history)) {
      if (outcome.work) expect(taskIn(after, step.task).work.commit).toBe(outcome.work.commit);
      if (outcome.result?.kind !== "review" || step.task === undefined) continue;
      expect(judged).not.toContain(`${step.role} ${step.change.commit}`);
      judged.add(`${step.role} ${step.change.commit}`);
    }
    expect(fold([started, ...history.map(({ event }) => event)])).toEqual(state);
  },
);

holds("8: nothing that an agent or a plan says changes a setting or approves a task", ({ history, state, started }) => {
  expect(state.settings).toEqual(JSON.parse(JSON.stringify(started.settings)));
  const approved = new Set();
  for (const { event, before } of history) {
    if (event.type === "approve") approved.add(event.task);
    const gated =
      event.type === "step-started" &&
      isBuild(event.step) &&
      taskIn(before, event.step.task).unit.stages[0][0].fields.approval;
    if (gated) expect(approved).toContain(event.step.task);
  }
});

holds(
  "a run without surprises is done after three calls a task and at most two more",
  ({ history, state }) => {
    const turns = starts(history).filter(({ step }) => step.kind === "turn");
    const landed = state.tasks.filter((task) => task.end?.kind === "landed").length;
    expect(runStatus(state, false)).toBe("done");
    expect(turns.filter(({ step }) => step.task !== undefined)).toHaveLength(3 * landed);
    expect(turns.filter(({ step }) => step.task === undefined).length).toBeLessThanOrEqual(2);
  },
  scenario.map((input) => ({ ...input, recipe: "run", trouble: 0, meddling: false })),
);
