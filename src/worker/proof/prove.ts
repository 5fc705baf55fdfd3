// Tries a change's claims by running its tests and the base's on other code. No model takes part.
import type { Store } from "../../store/git/store.ts";
import { oneLine } from "../../text.ts";
import type { Answers, Proof } from "../../vocabulary.ts";
import type { Checker } from "../check/checker.ts";
import { bounded } from "../check/output.ts";
import { readEdits, type Subject, variantOf } from "./changes.ts";
import { NOT_TRIED, tryChangedFiles, tryNewTests } from "./new-tests.ts";
import { tryOldTests } from "./old-tests.ts";
import { CannotRun, commandsOf, type Experiment, type ProofContext, type Results, testsOf } from "./results.ts";
import { checkStillRun } from "./still-run.ts";

export interface ProofRequest extends Subject {
  answers: Answers;
}

/** It may start beside the commit's check. Its verdict means something only if that check passes. */
export async function prove(
  store: Store,
  checker: Checker,
  request: ProofRequest,
  signal?: AbortSignal,
): Promise<Proof> {
  const { base, commit, answers } = request;
  const before = await checker.resultsOf(base, signal);
  const obstacles = before.flatMap(({ run }) =>
    run.kind === "setup" ? `set-up fails on the base: ${run.command}` : [],
  );
  const unlessBlocked = <Result>(result: Promise<Result>, otherwise: Result): Promise<Result> =>
    result.catch((error: unknown) => {
      if (!(error instanceof CannotRun)) throw error;
      obstacles.push(error.message);
      return otherwise;
    });
  const runWithin =
    (limitMs: number): ProofContext["run"] =>
    async (replaced, commands, { timeoutMs = limitMs, plain } = {}) => {
      if (commands.length === 0) return [];
      const variant = await variantOf(store, commit, replaced);
      const results = await checker.runTests({ commit: variant, commands, timeoutMs, plain }, signal);
      const last = results.at(-1)?.run;
      if (last?.kind === "setup") throw new CannotRun(`set-up failed: ${last.command}`);
      return results;
    };
  if (before.length + (await checker.commandsFor(commit)).tests.length === 0) {
    return { verdict: "unproven", ...NOT_TRIED, oldTests: { broken: [], gone: [] }, reason: "no-tests", answers };
  }
  const context: ProofContext = {
    store,
    commit,
    answers,
    before: obstacles.length > 0 ? [] : before,
    edits: await readEdits(store, request, commandsOf(before)),
    run: runWithin(limitFor(before)),
  };

  // Two runs of one test could otherwise fight over a port, and the loser would seem to have caught something.
  if (!checker.keepsApart) await checker.resultsOf(commit, signal);
  const tried = await unlessBlocked(tryChangedFiles(context), undefined);
  const after = await checker.resultsOf(commit, signal);
  const experiment: Experiment = { ...context, after, run: runWithin(limitFor([...before, ...after])) };

  const old = await unlessBlocked(tryOldTests(experiment), { broken: [], doubts: [] });
  const fresh = await unlessBlocked(tryNewTests(experiment, tried), NOT_TRIED);
  const still = await unlessBlocked(checkStillRun(experiment, fresh.failsWithout === true), { gone: [], doubts: [] });
  const doubts = [...old.doubts, ...still.doubts, ...fresh.doubts].map((each) => ({
    ...each,
    files: bounded(each.files),
  }));
  const reason = obstacles.length > 0 ? "could-not-run" : fresh.doubts.length > 0 ? "answered" : fresh.reason;
  const verdict = doubts.some(({ answered }) => !answered) ? "doubtful" : reason ? "unproven" : "proven";
  const lost = new Set([...old.broken, ...still.gone]);
  const isKeptKnown = !commandsOf(before).some((command) => lost.has(command));
  const kept = testsOf(experiment.before, "passed").filter(({ name }) => !lost.has(name)).length;
  return {
    ...fresh,
    verdict,
    oldTests: { broken: bounded(old.broken), gone: bounded(still.gone), kept: (isKeptKnown && kept) || undefined },
    reason: verdict === "unproven" ? reason : undefined,
    detail: verdict === "unproven" && obstacles[0] ? oneLine(obstacles[0], 200) : undefined,
    doubts,
    answers,
  };
}

/** An old test may hang on the new code, and a new one on the old. */
function limitFor(results: Results[]): number {
  return 30_000 + 5 * Math.max(0, ...results.map(({ run }) => run.ms));
}
