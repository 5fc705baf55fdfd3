// The check and the proof on a checkout's own change. No agent takes part, and no run is stored.

import { z } from "zod";
import { loadFiles, parseFlags } from "../config/load.ts";
import { resolveSettings, type Settings } from "../config/resolve.ts";
import { type Options, optionsSchema } from "../config/schema.ts";
import { answersInMessages } from "../core/answers.ts";
import { RECIPES } from "../core/recipes.ts";
import type { RunInfo } from "../core/state.ts";
import { projectOf } from "../engine/engine.ts";
import { DeputantError } from "../errors.ts";
import { parseJsonc } from "../json.ts";
import { git } from "../store/git/git.ts";
import { importDirty } from "../store/git/history.ts";
import { readFileAt, treeOf } from "../store/git/objects.ts";
import { describeCheckout, forkPoint, mergeBase, type Repository, resolveCommit } from "../store/git/repository.ts";
import type { Store } from "../store/git/store.ts";
import { runLayout } from "../store/layout.ts";
import { acquire, type Lease } from "../store/lease.ts";
import type { Verification } from "../views/verification.ts";
import type { Answers, Proof } from "../vocabulary.ts";
import { detectSuites, joinCommands, type Suite } from "../worker/check/detect.ts";
import { removeTree } from "../worker/workspace/files.ts";
import { openServices } from "./hold/services.ts";
import { flagsOf, type RunOptions } from "./options.ts";
import { locate, newRunId, repositoryOf } from "./project.ts";
import { createStore } from "./start/base.ts";
import { announceCommands } from "./start/choose-commands.ts";
import { applyRetention } from "./upkeep/clean.ts";

export { describeVerification } from "../views/verification.ts";

const SETTINGS = "deputant.json";

export interface VerifyOptions
  extends Pick<RunOptions, "cwd" | "test" | "setup" | "knownFailures" | "sandbox" | "lang" | "signal"> {
  /** The change is all since the checkout left this ref. The default is the main branch. */
  base?: string;
  /** Is told what happens, a line at a time. */
  progress?(text: string): void;
}

export async function verify({ progress, ...options }: VerifyOptions = {}): Promise<Verification> {
  const project = await locate(options);
  const repository = repositoryOf(project);
  const files = await loadFiles(repository.root, process.env);
  const flags = [parseFlags(flagsOf(options))];
  const { settings } = resolveSettings(files, flags, process.env);
  const { head, base } = await endsOf(repository, options.base);
  const messages = await git(repository.root, ["log", "--reverse", "--format=%B", `${base}..${head}`, "--"]);
  const answers = answersInMessages(messages);
  await applyRetention(project.layout);

  const layout = runLayout(project.layout, newRunId("verify"));
  let lease: Lease | undefined;
  try {
    const store = await createStore(repository, layout, "HEAD", head);
    lease = await acquire(layout.lease, 1000);
    const commit = await importDirty(store, head);
    const tree = await treeOf(store, commit);
    progress?.(
      tree === (await treeOf(store, base))
        ? `Nothing has changed since ${base.slice(0, 7)}. To verify the last commit, add --base HEAD~1.`
        : `Verifying the change since ${base.slice(0, 7)}.`,
    );
    for (const notice of await announceCommands(store, commit, settings)) if ("text" in notice) progress?.(notice.text);

    // The services need a recipe. That of a review fits, since it works on copies and lands nothing.
    const where = { folder: repository.root, cwd: project.cwd, base };
    const run: RunInfo = { ...where, id: layout.id, recipe: RECIPES.review, title: "", depth: 1 };
    const { worker, close } = await openServices({ layout, run, settings });
    try {
      const io = { signal: options.signal ?? new AbortController().signal, report: () => undefined };
      const job = { base, commit, project: projectOf({ run, settings }) };
      const { runs, ...check } = await worker.run({ kind: "check", ...job, tree, verify: [] }, io);
      if (check.passed && check.tested) progress?.("The tests pass. Trying them on other code.");
      const tried = check.passed ? await worker.run({ kind: "proof", ...job, answers }, io) : notTried(answers);
      const before = resolveSettings({ ...files, project: await settingsAt(store, base) }, flags, process.env);
      const bent = bentSettings(before.settings, settings, await detectSuites(store, base));
      const proof = bent.length > 0 ? withBentSettings(tried, bent) : tried;
      return {
        passed: check.passed && proof.verdict !== "doubtful",
        base,
        lang: settings.lang,
        check: { ...check, runs: runs.map(({ log, ...rest }) => rest) },
        proof,
      };
    } finally {
      await close();
    }
  } finally {
    lease?.release();
    await removeTree(layout.root);
  }
}

async function endsOf(repository: Repository, given?: string): Promise<{ head: string; base: string }> {
  const { head, branch, dirty } = await describeCheckout(repository);
  if (given !== undefined) {
    return { head, base: await mergeBase(repository, await resolveCommit(repository, given), head) };
  }
  const base = await forkPoint(repository, head, branch);
  // In a shallow clone, as CI makes, a guess would pass any branch as unchanged.
  if (!base && dirty.length === 0 && !/^(main|master|trunk)$/.test(branch ?? "")) {
    throw new DeputantError(
      "no-base",
      "No main branch was found that this checkout started from.\n" +
        "Name the base, as in: deputant verify --base origin/main\nIn CI, fetch the whole history first.",
    );
  }
  return { head, base: base ?? head };
}

/** The project's settings for the check, as the base has them. */
async function settingsAt(store: Store, base: string): Promise<Options> {
  const { value } = parseJsonc((await readFileAt(store, base, SETTINGS)) ?? "{}");
  const { test, setup, knownFailures, commandTimeout } = optionsSchema.shape;
  return z.object({ test, setup, knownFailures, commandTimeout }).safeParse(value).data ?? {};
}

/** `verify` reads its settings from the change, which could so dodge its tests. These are the ones that may let it. */
function bentSettings(before: Settings, after: Settings, suites: Suite[]): string[] {
  const oldCommand = (step: "setup" | "test"): string => before[step] ?? joinCommands(suites, step) ?? "";
  const isSwapped = (step: "setup" | "test"): boolean =>
    after[step] !== before[step] && after[step] !== oldCommand(step);
  // A project that had no tests has none to dodge.
  if (!oldCommand("test")) return [];
  const bent = {
    test: isSwapped("test"),
    setup: isSwapped("setup"),
    knownFailures: after.knownFailures && !before.knownFailures,
    // The proof's experiments can run out of time without failing the check.
    commandTimeout: after.limits.commandTimeout < before.limits.commandTimeout,
  };
  return Object.entries(bent).flatMap(([name, isBent]) => (isBent ? name : []));
}

function withBentSettings(proof: Proof, names: string[]): Proof {
  const answered = proof.answers.changedTests.some(({ file }) => file === SETTINGS);
  const text = `The change alters how it is checked, with "${names.join('", "')}" in ${SETTINGS}.`;
  const doubts = [...proof.doubts, { kind: "settings" as const, text, files: [SETTINGS], answered }];
  return answered ? { ...proof, doubts } : { ...proof, doubts, verdict: "doubtful", reason: undefined };
}

function notTried(answers: Answers): Proof {
  return {
    verdict: "unproven",
    reason: "could-not-run",
    detail: "the check fails",
    failsWithout: null,
    oldTests: { broken: [], gone: [] },
    mutants: { caught: 0, survived: [] },
    doubts: [],
    answers,
  };
}
