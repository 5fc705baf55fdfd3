// Writes the journal of a long run in seconds: the real core schedules it, and every step's outcome is simulated.
import { mkdirSync } from "node:fs";
import Database from "libsql";
import { resolveSettings } from "../dist/config/resolve.js";
import { decide } from "../dist/core/decide.js";
import { fold } from "../dist/core/evolve.js";
import { gateOf, RECIPES } from "../dist/core/recipes.js";
import { nextSteps } from "../dist/core/schedule.js";
import { standaloneUnit } from "../dist/core/tasks.js";
import { Journal } from "../dist/store/journal.js";
import { projectLayout, runLayout } from "../dist/store/layout.js";

const LISTS = "needs changedFiles planMapping testsRun deviations judgmentCalls openIssues notesForLaterTasks";
const DONE = { ...Object.fromEntries(LISTS.split(" ").map((name) => [name, []])), status: "done", summary: "Built." };
const PROVEN = {
  verdict: "proven",
  failsWithout: true,
  oldTests: { broken: [], gone: [] },
  mutants: { caught: 3, survived: [] },
  doubts: [],
  answers: { changedTests: [] },
};
const CHAINS = 6;
const MOST_STEPS_A_TASK = 30;

/** A run of `count` tasks in a few chains, all landed. Every seventh task needs a fix round. */
export function simulateRun(stateFolder, count) {
  const layout = runLayout(projectLayout(stateFolder, "/project"), `run-${count}`);
  const events = [startOf(layout.id, count)];
  let state = fold(events);
  const ends = new Map();
  const emit = (input, at = state.now) => {
    const decided = decide(state, input, at);
    events.push(...decided.events);
    state = decided.state;
  };
  for (;;) {
    for (const step of nextSteps(state)) {
      const id = state.counts.steps + 1;
      ends.set(
        id,
        state.now + (step.kind === "turn" ? (step.role === "builder" ? 4000 : 1000) : 100) * (20 + (id % 23)),
      );
      emit({ type: "step-started", id, step, token: "" });
    }
    const [next] = state.running.toSorted((one, other) => ends.get(one.id) - ends.get(other.id));
    if (!next) break;
    if (next.id > MOST_STEPS_A_TASK * count) throw new Error(`The run does not get past ${JSON.stringify(next.step)}.`);
    emit({ type: "step-ended", id: next.id, outcome: outcomeOf(state, next) }, ends.get(next.id));
  }
  emit({ type: "stopped" });

  mkdirSync(layout.root, { recursive: true });
  Journal.create(layout.journal, events[0]);
  // Not through the journal, which would stamp each event with the present time.
  const db = new Database(layout.journal);
  const insert = db.prepare("INSERT OR REPLACE INTO events VALUES (?, ?)");
  db.transaction(() => {
    for (const [index, event] of events.entries()) insert.run([index + 1, JSON.stringify(event)]);
  })();
  db.close();
  return layout;
}

function startOf(id, count) {
  const tasks = Array.from({ length: count }, (_, index) => {
    const edges = index < CHAINS ? [] : [{ on: `${index + 1 - CHAINS}`, reason: "stated" }];
    const text = "- [ ] Write a test for the part, and make it pass.\n".repeat(10);
    const part = { id: `${index + 1}`, title: `Add part ${index + 1}`, text, files: [`${index + 1}.txt`], edges };
    return { unit: standaloneUnit(part), role: "builder" };
  });
  return {
    type: "started",
    at: Date.now(),
    run: { id, recipe: RECIPES.run, title: `${count} parts`, folder: "/project", cwd: "/project", base: "0", depth: 1 },
    source: { context: "", digest: "", documents: [] },
    branch: "deputant/parts",
    tasks,
    wantsSequencer: false,
    settings: resolveSettings({ user: {}, project: {} }, [{ agent: "simulated", maxTime: "1000h" }], {}).settings,
    flags: [],
    pid: 1,
  };
}

function outcomeOf(state, { id, step }) {
  const commit = String(id).padStart(40, "0");
  if (step.kind === "publish") return { kind: "publish", branch: state.branch };
  const run = { kind: "test", command: "npm test", passed: true, timedOut: false, ms: 1, output: "ok", log: "" };
  const check = { passed: true, tested: true, runs: [run] };
  const verdicts = { check: { passed: true, check, commit } };
  if (step.kind === "rebase") {
    return { kind: "rebase", change: { base: step.onto, commit, tree: commit }, conflicts: [] };
  }
  if (step.kind === "land") return { kind: "land", landed: step.tasks.map((task) => ({ task, commit, verdicts })) };
  if (step.kind === "check" && gateOf(state.run.recipe, step)?.kind === "proof") {
    return { kind: "proof", proof: PROVEN };
  }
  if (step.kind !== "turn") return { kind: "check", check };
  const file = `${step.task ?? 1}.txt`;
  const turn = {
    kind: "turn",
    session: { id: `s${id}`, agent: step.agent, place: "" },
    usage: { input: 4000, output: 900, cacheRead: 20_000, cacheWrite: 0, cost: step.role === "builder" ? 0.21 : 0.04 },
  };
  if (step.role === "builder") {
    const work = { base: step.base, commit, tree: commit, files: [file], problems: [], facts: [], ahead: false };
    return { ...turn, work, result: { kind: "report", report: DONE } };
  }
  const fails = step.task % 7 === 0 && state.tasks[step.task - 1].counts.rounds === 0;
  const findings = fails ? [{ severity: "important", file, line: 1, message: "The empty case is not handled." }] : [];
  const review = { verdict: fails ? "fail" : "pass", findings, evidence: [{ file, line: 1, note: "As planned." }] };
  return { ...turn, result: { kind: "review", review } };
}
