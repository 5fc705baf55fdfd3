// Runs a commit's set-up, tests and Verify commands in a workspace where no agent has written, and stores the results.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { aborted } from "node:util";
import pLimit from "p-limit";
import { z } from "zod";
import { digestOf, textIn, writeWhole } from "../../files.ts";
import { parseAs } from "../../json.ts";
import { treeOf } from "../../store/git/objects.ts";
import type { CheckResult, CommandRun } from "../../vocabulary.ts";
import type { Pool } from "../workspace/pool.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type CommandOptions, withObstacles } from "./command.ts";
import { detectSuites, fromTop, joinCommands, type Suite } from "./detect.ts";
import { type Judged, judge, summarize } from "./judge.ts";
import { prepareWorkspace } from "./prepare.ts";
import { runSuite, type SuiteRun, type SuiteStep } from "./runners.ts";

export interface CheckerOptions extends CommandOptions {
  pool: Pool;
  runId: string;
  /** The person's own commands, which replace the detected ones. An empty one means none. */
  setup?: string;
  test?: string;
  /** The commit that the run started on. Its test commands always run, so that no change can swap them for others. */
  base: string;
  /** Whether tests that fail on a request's base may go on failing. */
  knownFailures?: boolean;
  concurrency: number;
}

export interface CheckRequest {
  commit: string;
  tree: string;
  /** The commit that it builds on. Without one it is a baseline, whose tests are all old. */
  base?: string;
  verify: string[];
  /** Runs only the `verify` commands. */
  withoutTests?: boolean;
}

export interface TestsRequest {
  commit: string;
  /** By default, those of a check. */
  commands?: string[];
  /** For each test command. Set-up keeps the checker's limit. */
  timeoutMs?: number;
  /** Lets a failed test end the command and decide its exit code, as it does in a check. */
  plain?: boolean;
}

export interface Checker {
  /** Whether tests may run while the same tests run in another workspace. */
  keepsApart: boolean;
  /** Runs set-up in a workspace that holds the commit. Undefined when there was nothing to do. */
  prepare(workspace: Workspace, commit: string, signal?: AbortSignal): Promise<CommandRun | undefined>;
  /** What `prepare` and `check` run on a commit. */
  commandsFor(commit: string): Promise<{ setup?: string; tests: string[] }>;
  /** Runs set-up, the tests and each `verify` command on exactly that tree, where no agent has written. */
  check(request: CheckRequest, signal?: AbortSignal): Promise<CheckResult>;
  /**
   * Runs each test command once on any commit, to its end whatever fails, and neither judges nor stores the results.
   * Where set-up fails, that is the only run.
   */
  runTests(request: TestsRequest, signal?: AbortSignal): Promise<SuiteRun[]>;
  /** The results of each test command, as the commit's check finds them. They are run only if no check has run them. */
  resultsOf(commit: string, signal?: AbortSignal): Promise<Judged[]>;
}

/** Only the checker writes these, and each one whole. */
const storedSchema = z.object({ isBaseline: z.boolean(), judged: z.custom<Judged>() });

/** A workspace that one check has claimed. */
interface Lane {
  workspace: Workspace;
  signal: AbortSignal;
  /** The commit that it is set up for. Absent once a failure may have left files behind. */
  holds?: string;
  lastSetUp?: CommandRun;
  /** It tries the proof's variants of a change. */
  isExperiment?: boolean;
}

export function createChecker(options: CheckerOptions): Checker {
  const { store, pool, knownFailures = false } = options;
  const limit = pLimit(Math.max(options.concurrency, 1));
  const owners = Array.from({ length: limit.concurrency }, (_, index) => `${options.runId}/check-${index + 1}`);
  /** By tree. `check` is the request, where a check is what runs. */
  const running = new Map<string, { check?: string; ended: Promise<CheckResult | undefined> }>();
  const detected = new Map<string, Suite[]>();

  async function suitesOf(commit: string): Promise<Suite[]> {
    const suites = detected.get(commit) ?? (await detectSuites(store, commit));
    detected.set(commit, suites);
    return suites;
  }

  async function setUpFor(commit: string): Promise<string | undefined> {
    return options.setup ?? joinCommands(await suitesOf(commit), "setup");
  }

  async function testsFor(commit: string): Promise<string[]> {
    if (options.test !== undefined) return options.test ? [options.test] : [];
    // A change can bring tests that the base's command would pass over, in a new language or for another runner.
    const suites = [...(await suitesOf(options.base)), ...(await suitesOf(commit))];
    return [...new Set(suites.flatMap(({ folder, test }) => (test ? fromTop(folder, test) : [])))];
  }

  async function commandsFor(commit: string): Promise<{ setup?: string; tests: string[] }> {
    return { setup: await setUpFor(commit), tests: await testsFor(commit) };
  }

  async function prepare(workspace: Workspace, commit: string, signal?: AbortSignal): Promise<CommandRun | undefined> {
    return prepareWorkspace(options, workspace, { commit, setup: await setUpFor(commit) }, signal);
  }

  async function inLane<T>(signal: AbortSignal, job: (lane: Lane) => Promise<T>): Promise<T> {
    let owner: string | undefined;
    const result = limit(async () => {
      signal.throwIfAborted();
      owner = owners.shift() ?? "";
      try {
        return await job({ workspace: await pool.claim("check", owner), signal });
      } finally {
        await pool.release(owner).finally(() => owners.unshift(owner ?? ""));
      }
    });
    // A cancelled job leaves the queue at once. One that has started stops its processes first.
    // `aborted` never removes its listener, and a proof runs many jobs under one signal. So each job gets a signal of
    // its own.
    await Promise.race([result, aborted(AbortSignal.any([signal]), result)]);
    if (!owner) signal.throwIfAborted();
    return result;
  }

  /** Makes the lane hold the commit. Resolves to its set-up, if that failed. */
  async function enter(lane: Lane, commit: string): Promise<CommandRun | undefined> {
    if (lane.holds === commit) return undefined;
    await lane.workspace.checkout({ base: commit }, lane.signal);
    const wanted = { commit, setup: await setUpFor(commit), isExperiment: lane.isExperiment };
    lane.lastSetUp = await prepareWorkspace(options, lane.workspace, wanted, lane.signal);
    const failed = lane.lastSetUp?.passed === false ? lane.lastSetUp : undefined;
    lane.holds = failed ? undefined : commit;
    return failed;
  }

  async function attempt(
    lane: Lane,
    commit: string,
    step: SuiteStep,
    timeoutMs = options.timeoutMs,
  ): Promise<SuiteRun> {
    const failedSetUp = await enter(lane, commit);
    if (failedSetUp) return { run: failedSetUp, tests: [], broke: true };
    return runSuite({ ...options, timeoutMs }, lane.workspace, step, lane.signal);
  }

  function fileOf(tree: string, { kind, command }: SuiteStep): string {
    const key = digestOf(JSON.stringify([kind, command, options.setup, knownFailures]));
    return join(options.logFolder, "results", `${tree}-${key}.json`);
  }

  function stored(tree: string, step: SuiteStep): z.infer<typeof storedSchema> | undefined {
    return parseAs(storedSchema, textIn(fileOf(tree, step)));
  }

  async function runStep(
    lane: Lane,
    { commit, tree, base }: Omit<CheckRequest, "verify">,
    step: SuiteStep,
  ): Promise<Judged> {
    const isTest = step.kind === "test";
    // Known failures excuse only test commands. A Verify command has to pass outright.
    const keepGoing = knownFailures && isTest;
    let tries = 0;
    const judged = await judge({
      attempt: () => {
        if (tries++ > 0) lane.holds = undefined;
        return attempt(lane, commit, { ...step, keepGoing });
      },
      baseTests:
        base === undefined
          ? undefined
          : async () => (await resultsIn(lane, base, isTest ? step.command : undefined)).flatMap(({ tests }) => tests),
      knownFailures: keepGoing,
      mustRunTests: isTest && base !== undefined,
    });
    mkdirSync(join(options.logFolder, "results"), { recursive: true });
    writeWhole(fileOf(tree, step), JSON.stringify({ isBaseline: base === undefined, judged }));
    return judged;
  }

  /** Of all the commit's test commands, or `only` of that one, if the commit has it. */
  async function resultsIn(lane: Lane, commit: string, only?: string): Promise<Judged[]> {
    const tree = await treeOf(store, commit);
    const suites: Judged[] = [];
    for (const command of await testsFor(commit)) {
      const step: SuiteStep = { kind: "test", command };
      if (only !== undefined && command !== only) continue;
      suites.push(stored(tree, step)?.judged ?? (await runStep(lane, { commit, tree }, step)));
    }
    return suites;
  }

  async function runCheck(request: CheckRequest, signal: AbortSignal): Promise<CheckResult> {
    const { commit, tree, base, verify } = request;
    const tests = request.withoutTests ? [] : await testsFor(commit);
    const steps = [...new Set([...tests, ...verify])].map(
      (command): SuiteStep => ({ kind: tests.includes(command) ? "test" : "verify", command }),
    );
    // A baseline is judged more mildly, so its pass does not count for a change.
    const isChange = base !== undefined && (await treeOf(store, base)) !== tree;
    const passes = steps
      .map((step) => stored(tree, step))
      .map((found) => (found?.judged.run.passed && !(found.isBaseline && isChange) ? found.judged : undefined));
    const resultOf = (judged: Judged[], runs = judged.map(({ run }) => run)): CheckResult => ({
      passed: runs.every((run) => run.passed),
      tested: tests.length > 0,
      runs,
      ...summarize(judged),
    });

    const onlySetUp = steps.length === 0 && (await setUpFor(commit));
    if (passes.every((pass) => pass !== undefined) && !onlySetUp) return resultOf(passes);

    return inLane(signal, async (lane) => {
      // A set-up that fails is tried once more, since a download can fail by chance.
      if (await enter(lane, commit)) await enter(lane, commit);
      const runs = lane.lastSetUp ? [lane.lastSetUp] : [];
      const judged: Judged[] = [];
      for (const [index, step] of steps.entries()) {
        if (runs.at(-1)?.passed === false) break;
        const result = passes[index] ?? (await runStep(lane, request, step));
        judged.push(result);
        runs.push(result.run);
      }
      const explain = (run: CommandRun) => (run.passed || base ? run : withObstacles(options, lane.workspace, run));
      return resultOf(judged, runs.map(explain));
    });
  }

  /** Checks of one tree take turns, so that no command runs twice; equal ones share a result. */
  async function check(request: CheckRequest, signal = new AbortController().signal): Promise<CheckResult> {
    const { tree, base, verify, withoutTests } = request;
    const key = JSON.stringify([base, verify, withoutTests]);
    for (let other = running.get(tree); other; other = running.get(tree)) {
      const result = await unlessAborted(other.ended, signal);
      if (result && other.check === key) return result;
    }
    const result = runCheck(request, signal).finally(() => running.delete(tree));
    running.set(tree, { check: key, ended: result.catch(() => undefined) });
    return result;
  }

  function runTests(
    { commit, commands, timeoutMs, plain }: TestsRequest,
    signal = new AbortController().signal,
  ): Promise<SuiteRun[]> {
    return inLane(signal, async (lane) => {
      lane.isExperiment = true;
      const suites: SuiteRun[] = [];
      for (const command of commands ?? (await testsFor(commit))) {
        if (suites.at(-1)?.run.kind === "setup") break;
        suites.push(await attempt(lane, commit, { kind: "test", command, keepGoing: !plain }, timeoutMs));
      }
      return suites;
    });
  }

  async function resultsOf(commit: string, signal = new AbortController().signal): Promise<Judged[]> {
    const [tree, commands] = await Promise.all([treeOf(store, commit), testsFor(commit)]);
    for (;;) {
      const found = commands.map((command) => stored(tree, { kind: "test", command })?.judged);
      const other = running.get(tree);
      // A failure is no last word while the tree is being checked again.
      if (found.every((judged) => judged !== undefined) && (!other || found.every(({ run }) => run.passed))) {
        return found;
      }
      if (!other) break;
      await unlessAborted(other.ended, signal);
    }
    const results = inLane(signal, (lane) => resultsIn(lane, commit)).finally(() => running.delete(tree));
    running.set(tree, { ended: Promise.allSettled([results]).then(() => undefined) });
    return results;
  }

  return { keepsApart: options.sandbox.keepsApart, prepare, commandsFor, check, runTests, resultsOf };
}

async function unlessAborted<T>(result: Promise<T>, signal: AbortSignal): Promise<T> {
  await Promise.race([result, aborted(signal, result)]);
  signal.throwIfAborted();
  return result;
}
