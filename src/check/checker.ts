import { aborted } from "node:util";
import type { Pool } from "../git/workspace/pool.ts";
import type { Workspace } from "../git/workspace/workspace.ts";
import type { CheckResult, CommandRun } from "../vocabulary.ts";
import { type CommandOptions, runCommand } from "./command.ts";
import { detectSuites, joinCommands, type Suite } from "./detect.ts";
import { createLanes } from "./lanes.ts";
import { prepareWorkspace } from "./prepare.ts";

export interface CheckerOptions extends CommandOptions {
  pool: Pool;
  runId: string;
  /** The person's own commands, which replace the detected ones. An empty one means none. */
  setup?: string;
  test?: string;
  /** Its test command always runs, so that no candidate can choose its own. */
  base: string;
  concurrency: number;
}

export interface CheckRequest {
  commit: string;
  tree: string;
  verify: string[];
}

export interface Checker {
  /** Runs set-up in a workspace that holds the commit. Undefined when there was nothing to do. */
  prepare(workspace: Workspace, commit: string, signal?: AbortSignal): Promise<CommandRun | undefined>;
  /** Runs set-up, the tests and each `verify` command on exactly that tree, where no agent has written. */
  check(request: CheckRequest, signal?: AbortSignal): Promise<CheckResult>;
}

type Step = Pick<CommandRun, "kind" | "command">;

export function createChecker(options: CheckerOptions): Checker {
  const { store, pool } = options;
  const inLane = createLanes(options.concurrency);
  const passes = new Map<string, CommandRun>();
  const running = new Map<string, { verify: string; result: Promise<CheckResult | undefined> }>();
  const detected = new Map<string, Suite[]>();

  async function suitesOf(commit: string): Promise<Suite[]> {
    const suites = detected.get(commit) ?? (await detectSuites(store, commit));
    detected.set(commit, suites);
    return suites;
  }

  async function setUpFor(commit: string): Promise<{ setup?: string; rebuild?: string }> {
    if (options.setup !== undefined) return { setup: options.setup };
    const suites = await suitesOf(commit);
    return { setup: joinCommands(suites, "setup"), rebuild: joinCommands(suites, "rebuild") };
  }

  async function testFor(commit: string): Promise<string | undefined> {
    if (options.test !== undefined) return options.test;
    // A change can bring tests that the base's command would pass over, in a new language or for another runner.
    return joinCommands([...(await suitesOf(options.base)), ...(await suitesOf(commit))], "test");
  }

  async function prepare(workspace: Workspace, commit: string, signal?: AbortSignal): Promise<CommandRun | undefined> {
    return prepareWorkspace(options, workspace, { commit, ...(await setUpFor(commit)) }, signal);
  }

  async function runCheck({ commit, tree, verify }: CheckRequest, signal?: AbortSignal): Promise<CheckResult> {
    const test = await testFor(commit);
    const steps = [...new Set(test ? [test, ...verify] : verify)].map(
      (command): Step => ({ kind: command === test ? "test" : "verify", command }),
    );
    const keyOf = ({ command }: Step) => `${tree} ${command}`;
    const resultOf = (runs: CommandRun[]) => ({ passed: runs.every((run) => run.passed), tested: Boolean(test), runs });

    const known = steps.flatMap((step) => passes.get(keyOf(step)) ?? []);
    const onlySetUp = steps.length === 0 && (await setUpFor(commit)).setup;
    if (known.length === steps.length && !onlySetUp) return resultOf(known);

    return inLane(async (lane) => {
      const owner = `${options.runId}/check-${lane}`;
      const workspace = await pool.claim("check", owner);
      try {
        await workspace.checkout({ base: commit }, signal);
        const setUp = await prepare(workspace, commit, signal);
        const runs = setUp ? [setUp] : [];
        for (const step of steps) {
          if (runs.at(-1)?.passed === false) break;
          const run = passes.get(keyOf(step)) ?? (await runCommand(options, workspace, step, signal));
          if (run.passed) passes.set(keyOf(step), run);
          runs.push(run);
        }
        return resultOf(runs);
      } finally {
        await pool.release(owner);
      }
    }, signal);
  }

  /** Checks of one tree take turns, so that no command runs twice; equal ones share a result. */
  async function check(request: CheckRequest, signal = new AbortController().signal): Promise<CheckResult> {
    const verify = JSON.stringify(request.verify);
    for (let other = running.get(request.tree); other; other = running.get(request.tree)) {
      const result = await Promise.race([other.result, aborted(signal, other)]);
      signal.throwIfAborted();
      if (result && other.verify === verify) return result;
    }
    const result = runCheck(request, signal).finally(() => running.delete(request.tree));
    running.set(request.tree, { verify, result: result.catch(() => undefined) });
    return result;
  }

  return { prepare, check };
}
