// Plays the engine, the agents and the person against the pure core, with every choice drawn from a seed.
import fc from "fast-check";
import { resolveSettings } from "../../src/config/resolve.ts";
import { decide } from "../../src/core/decide.ts";
import { evolve, fold } from "../../src/core/evolve.ts";
import { land } from "../../src/core/landing.ts";
import { gateOf, RECIPES } from "../../src/core/recipes.ts";
import { nextSteps, stepsToStop } from "../../src/core/schedule.ts";
import { standingOn } from "../../src/core/steps.ts";
import { seedOf, standaloneUnit } from "../../src/core/tasks.ts";

const FILES = ["a.ts", "b.ts", "c.ts", "d.ts", "e.ts", "f.ts"];
const MOST_EVENTS = 20_000;

const lint = { name: "lint", kind: "command", after: ["scope"], runs: { command: "lint" } };
const RECIPE_VARIANTS = {
  ...RECIPES,
  /** One more gate, and all of a candidate's gates at once. */
  together: {
    ...RECIPES.run,
    gates: RECIPES.run.gates
      .toSpliced(1, 0, lint)
      .map((gate, index) => ({ ...gate, after: index > 0 ? ["scope"] : [] })),
  },
};

export const scenario = fc.record({
  recipe: fc.constantFrom("run", "run", "together", "implement", "spawn"),
  tasks: fc.array(
    fc.record({
      files: fc.subarray(FILES, { maxLength: 2 }),
      after: fc.array(fc.nat(7), { maxLength: 2 }),
      odd: fc.constantFrom("", "", "", "", "", "approval", "done"),
    }),
    { minLength: 1, maxLength: 8 },
  ),
  flags: fc.record({
    jobs: fc.integer({ min: 1, max: 5 }),
    serial: fc.constantFrom(false, false, false, true),
    lookahead: fc.boolean(),
    checkpoint: fc.constantFrom(undefined, undefined, undefined, 2),
    maxRounds: fc.integer({ min: 0, max: 5 }),
  }),
  /** How often something goes wrong, and whether the person does more than answer and approve. */
  trouble: fc.constantFrom(0, 0.1, 0.3, 0.8),
  meddling: fc.boolean(),
  testMs: fc.constantFrom(10, 5000),
  seed: fc.integer(),
});

/**
 * Runs to the end, and returns each event with the state before and after it, and `trials`: each commit that a landing
 * made, with the commit below it and what the command gates said of it. Every text from an agent or the plan is `text`.
 * An `unattended` run has nothing that
 * rightly gives counts back: no answer from the person, and no task that joins another.
 */
export async function simulate({
  recipe,
  tasks,
  flags,
  trouble,
  meddling,
  testMs,
  seed,
  unattended,
  adding,
  text = "Some text.",
}) {
  let bits = seed;
  const random = () => {
    bits = (Math.imul(bits, 1664525) + 1013904223) | 0;
    return (bits >>> 8) / 2 ** 24;
  };
  const pick = (items) => items[Math.floor(random() * items.length)];
  const bad = () => random() < trouble;
  let serial = 0;
  let at = 0;

  const { settings } = resolveSettings({ user: {}, project: {} }, [{ ...flags, agent: "any" }], {});
  const started = {
    type: "started",
    at,
    run: { id: "r", recipe: RECIPE_VARIANTS[recipe], title: "", folder: "/", cwd: "/", base: "base", depth: 1 },
    source: { context: "", digest: "", documents: [] },
    branch: "branch",
    tasks: tasks.map(({ files, after, odd }, index) => {
      const edges = after.filter((on) => on < index).map((on) => ({ on: `${on}`, reason: "stated" }));
      const unit = standaloneUnit({
        id: `${index}`,
        title: "",
        text,
        files,
        edges,
        fields: { approval: odd === "approval" },
      });
      return { unit, role: "builder", leftOut: odd === "done" ? "done" : undefined };
    }),
    wantsSequencer: RECIPE_VARIANTS[recipe].fromPlan,
    settings,
    flags: [],
    pid: 1,
  };
  let state = fold([started]);
  const history = [];
  const trials = new Map();
  const emit = (input) => {
    if (history.length > MOST_EVENTS) throw new Error("The run does not end.");
    for (const event of decide(state, input, ++at).events) {
      const before = state;
      state = evolve(before, event);
      history.push({ event, before, after: state });
    }
  };

  const lists = {
    needs: [],
    changedFiles: [],
    planMapping: [],
    testsRun: [],
    deviations: [],
    judgmentCalls: [],
    openIssues: [],
    notesForLaterTasks: [],
  };
  const report = (status, more) => ({ kind: "report", report: { ...lists, status, summary: text, ...more } });
  const mishap = () =>
    pick([
      { kind: "failure", reason: text, partial: text, canAsk: random() < 0.5 },
      { kind: "failure", reason: text, partial: "", canAsk: false },
      { kind: "refusal", cause: "overloaded", message: text },
    ]);
  const check = () => ({ passed: !bad(), tested: true, runs: [] });

  function turn(step, id, cutOff) {
    const session = step.session ?? { id: `s${id}`, agent: step.agent, place: "here" };
    if (step.role === "builder") {
      const last = state.tasks.find((task) => task.id === step.task).work;
      const tree = last && bad() ? last.tree : `tree${++serial}`;
      const work = {
        base: step.base,
        commit: `work${++serial}`,
        tree,
        files: ["x"],
        problems: bad() && bad() ? ["stray"] : [],
        facts: [],
        standsOn: step.atop ? standingOn(step.atop) : last?.standsOn,
      };
      const odd = () =>
        pick([
          mishap(),
          report("question"),
          report("conflict"),
          report("blocked"),
          report("needs", { needs: [`${unattended ? 0 : pick([0, 1, 2, 3])}`] }),
        ]);
      return {
        kind: "turn",
        session,
        work,
        result: cutOff ? { kind: "interruption", partial: "" } : bad() ? odd() : report("done"),
      };
    }
    const result = () => {
      if (cutOff) return { kind: "interruption", partial: "" };
      if (bad() && bad()) return mishap();
      if (step.role === "coordinator") {
        return bad() ? { kind: "escalation", reason: text } : { kind: "reply", text };
      }
      if (step.role === "sequencer") {
        const order = state.tasks.map(({ unit }) => ({
          ...unit,
          files: [...unit.files, pick(FILES)],
          edges: [...unit.edges, ...(bad() ? [{ on: pick(state.tasks).id, reason: "sequencer" }] : [])],
        }));
        return { kind: "order", order };
      }
      const findings = bad() ? [{ severity: "important", message: `${text} ${++serial}` }] : [];
      return {
        kind: "review",
        review: { verdict: findings.length > 0 ? pick(["fail", "pass"]) : "pass", findings, evidence: [] },
      };
    };
    return { kind: "turn", session, result: result() };
  }

  async function outcomeOf({ step, id }, cutOff) {
    if (step.kind === "turn") return turn(step, id, cutOff);
    if (cutOff) return { kind: "none" };
    if (step.kind === "baseline") {
      return { kind: "check", check: { passed: true, tested: true, runs: [{ kind: "test", ms: testMs }] } };
    }
    if (step.kind === "check" && gateOf(state.run.recipe, step).kind === "proof") {
      const found = {
        oldTests: { broken: [], gone: [] },
        mutants: { caught: 1, survived: [] },
        answers: { changedTests: [] },
      };
      return { kind: "proof", proof: { ...found, verdict: bad() ? "doubtful" : "proven", doubts: [] } };
    }
    if (step.kind === "check") return { kind: "check", check: check() };
    if (step.kind === "publish") return { kind: "publish", branch: "branch" };
    if (step.kind === "capture") {
      return {
        kind: "capture",
        work: { ...state.tasks.find((task) => task.id === step.task).work, commit: `work${++serial}` },
      };
    }
    if (step.kind === "merge") {
      const change = { base: `merged${++serial}`, commit: `work${serial}`, tree: `tree${serial}` };
      const conflicted = random() < 0.5 ? ["x"] : undefined;
      return { kind: "merge", work: { ...change, files: [], problems: [], facts: [], conflicted } };
    }
    if (step.kind === "rebase") {
      return {
        kind: "rebase",
        change: { base: step.onto, commit: `work${++serial}`, tree: `tree${serial}` },
        conflicts: bad() ? ["x"] : [],
      };
    }
    if (step.kind === "wait") {
      at = Math.max(at, step.until);
      return { kind: "none" };
    }
    return land(state, step, {
      async stack(task, onto) {
        if (bad() && bad()) return { conflicts: ["x"] };
        const commit = `landed${++serial}`;
        trials.set(commit, { onto, task: task.id, passed: {} });
        return { commit };
      },
      async check(gate, commit) {
        const result = check();
        trials.get(commit).passed[gate.name] = result.passed;
        return result;
      },
    });
  }

  /** The person edits the plan: some tasks change, one may go, and one is new. */
  function revision() {
    const gone = state.tasks.find(
      (task) => !task.end && !task.added && task.id !== state.final.fixTask && random() < 0.2,
    )?.id;
    const kept = state.tasks
      .filter(({ id }) => id !== gone)
      .map((task) => {
        const unit = { ...task.unit, edges: task.unit.edges.filter(({ on }) => on !== gone) };
        return { ...seedOf(task), unit, was: task.id, changed: !task.end && !task.added && random() < 0.3 };
      });
    const edges = kept.slice(-1).map(({ was }) => ({ on: was, reason: "stated" }));
    const added = {
      unit: standaloneUnit({ id: `new${++serial}`, title: "", text, files: [pick(FILES)], edges }),
      role: "builder",
    };
    return { type: "revised", source: started.source, tasks: [...kept, added] };
  }

  const resume = () => emit({ type: "resumed", settings, flags: [], pid: 1 });
  let crashes = 5;
  let additions = adding ? 4 : 0;
  let meddles = meddling ? 6 : 0;
  for (let visits = 0; visits < 12; visits++) {
    for (;;) {
      for (const step of nextSteps(state)) emit({ type: "step-started", id: state.counts.steps + 1, step, token: "" });
      if (state.running.length === 0) break;
      if (bad() && random() < 0.1 && crashes-- > 0) {
        resume();
        for (const running of state.running) {
          emit({
            type: "step-ended",
            id: running.id,
            outcome: await outcomeOf(running, running.step.kind !== "turn" || random() < 0.5),
          });
        }
      } else if (additions > 0 && random() < 0.1) {
        const merge = { branch: "main", commit: `main${--additions}`, isTarget: true };
        emit(
          pick([
            { type: "sync", merge },
            { type: "amend", title: "", text: `${text} ${additions}` },
          ]),
        );
      } else if (random() < 0.05 && meddles-- > 0) {
        emit({
          type: pick(["tell", "skip", "retry", "answer", "approve"]),
          task: pick(state.tasks).id,
          text: "Do it.",
          asIs: random() < 0.5,
        });
      } else {
        // A step that is no longer wanted may still finish before it can be stopped.
        const running = pick(state.running);
        const cutOff = stepsToStop(state).includes(running) && random() < 0.7;
        emit({ type: "step-ended", id: running.id, outcome: await outcomeOf(running, cutOff) });
      }
    }
    emit({ type: "stopped" });
    for (const { id } of state.tasks) {
      for (const type of unattended ? ["approve"] : ["answer", "approve"]) emit({ type, task: id, text: "Go on." });
    }
    const revises = meddling && visits < 2 && random() < 0.4;
    if (!revises && nextSteps(state).length === 0) break;
    resume();
    if (revises) emit(revision());
  }
  return { history, state, started, trials };
}
