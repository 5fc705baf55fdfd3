// The steps that run a project's commands.
import { answersOf } from "../core/answers.ts";
import type { Outcome } from "../core/events.ts";
import { isDue } from "../core/need.ts";
import { isOwnCommand, ownCommands } from "../core/own-gates.ts";
import { type CommandGate, gateOf } from "../core/recipes.ts";
import type { RunState, TaskState } from "../core/state.ts";
import { type CheckStep, isGate } from "../core/steps.ts";
import { landedTasks, taskOfStep, verifyCommands } from "../core/tasks.ts";
import { treeOf } from "../store/git/objects.ts";
import type { CheckResult } from "../vocabulary.ts";
import { type Engine, notice, POLL_MS, projectOf, send, storeOf } from "./engine.ts";
import { stackOn } from "./stack.ts";

interface Trial {
  commit: string;
  /** The commit that it builds on. A baseline has none. */
  base?: string;
  /** The tasks whose `Verify:` commands run with the tests. */
  tasks?: TaskState[];
  /** By default, the tests and the commands of the project's own gates. */
  runs?: CommandGate["runs"];
}

export async function checkBaseline(engine: Engine, state: RunState, signal: AbortSignal): Promise<Outcome> {
  const commit = state.run.base;
  const check = await runCheck(engine, state, { commit, runs: "tests" }, signal);
  // A gate may ask for something that only a change brings, so this stops nothing.
  for (const { name, runs } of check.passed ? state.run.recipe.gates.filter(isOwnCommand) : []) {
    if ((await runCheck(engine, state, { commit, runs }, signal)).passed) continue;
    notice(engine, `The gate ${name} fails before any change, so builders will have to make it pass: ${runs.command}`);
  }
  return { kind: "check", check };
}

/** A candidate is tested as it would land, with its tick, so that a landing on the same base needs no second run. */
export async function checkChange(
  engine: Engine,
  state: RunState,
  step: CheckStep,
  signal: AbortSignal,
): Promise<Outcome> {
  const store = storeOf(engine);
  const gate = gateOf(state.run.recipe, step);
  const runs = gate?.kind === "command" ? gate.runs : undefined;
  const task = taskOfStep(state, step);
  // A merge is judged as the run's whole work on top of the branch that it merges in.
  const base = task?.merge?.commit ?? step.change.base;
  const { change } = step;
  const commit = task ? await stackOn(store, state, change.base, [{ ...change, task: task.id }]) : change.commit;
  if (gate?.kind === "proof") {
    // The proof of a merge or of the whole covers the landed tasks' changes too, so their answers count.
    const answers = answersOf([...(task && !task.merge ? [] : landedTasks(state)), ...(task ? [task] : [])]);
    const job = {
      kind: "proof",
      base,
      commit,
      plan: state.source.tracked,
      answers,
      project: projectOf(state),
    } as const;
    const proof = await send(engine, job, { signal });
    // If the check beside it fails, this step is stopped.
    while (!isDue(engine.journal.state, step) && !signal.aborted) await engine.journal.changed(POLL_MS);
    return { kind: "proof", proof };
  }
  const warming = Promise.allSettled([warmReviews(engine, state, step, signal)]);
  const trial = { commit, base, tasks: task && [task], runs };
  const check = await runCheck(engine, state, trial, signal).finally(() => warming);
  if (!task) return { kind: "check", check };
  // Only the person can widen the sandbox, so they hear of what it denied.
  for (const denial of check.runs.at(-1)?.denials?.slice(0, 5) ?? []) notice(engine, denial, { task: task.id });
  return { kind: "check", check };
}

/** Readies a reviewer's copy, with its dependencies, for each check that is running with no review beside it. */
async function warmReviews(engine: Engine, state: RunState, step: CheckStep, signal: AbortSignal): Promise<void> {
  const { gates, finalGates } = state.run.recipe;
  const wanted = (step.task === undefined ? finalGates : gates).some(
    (gate) => gate.kind === "review" && gate.shown.includes("repository"),
  );
  const judging = state.running.map((running) => running.step).filter(isGate);
  const alone = judging.filter(({ task }) => !judging.some((other) => other.kind === "turn" && other.task === task));
  if (!wanted || state.settings.serial || !alone.some(({ task }) => task === step.task)) return;
  const count = new Set(alone.map(({ task }) => task)).size;
  await send(
    engine,
    { kind: "warm", of: "review", count, commit: step.change.commit, project: projectOf(state) },
    { signal },
  );
}

export async function runCheck(
  engine: Engine,
  state: RunState,
  trial: Trial,
  signal?: AbortSignal,
): Promise<CheckResult> {
  const { commit, base, tasks = [], runs } = trial;
  const tree = await treeOf(storeOf(engine), commit);
  const run = (verify: string[], withoutTests = true): Promise<CheckResult> =>
    send(engine, { kind: "check", commit, tree, base, verify, withoutTests, project: projectOf(state) }, { signal });
  if (!runs) return run(ownCommands(state.run.recipe), false);
  if (runs !== "verify") return runs === "tests" ? run(verifyCommands(tasks), false) : run([runs.command]);
  // One at a time, since a check ends at its first failure.
  const all: CheckResult["runs"] = [];
  for (const command of verifyCommands(landedTasks(state))) all.push(...(await run([command])).runs.slice(-1));
  return { passed: all.every(({ passed }) => passed), tested: false, runs: all };
}
