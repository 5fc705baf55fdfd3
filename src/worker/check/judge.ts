// Decides what a command's results mean, given the base's: a pass, a flake, a known failure or a fault.
import type { CheckResult, CommandRun } from "../../vocabulary.ts";
import { bounded, cutPass } from "./output.ts";
import type { SuiteRun, TestResult } from "./runners.ts";

/** How often a failing command is run, at most. A test that fails one time in three is then blamed one time in 27. */
const TRIES = 3;
const RAN_NONE = "[This command ran no test, although it ran some before the change.]";
const CUT_SHORT = "[Fewer tests ran than before the change, beside one that already failed. That can hide a crash.]";

export interface Judged {
  /** `passed` is the verdict. */
  run: CommandRun;
  /** A flaky old test counts as passed. */
  tests: TestResult[];
  /** Names of tests. `flaky` names the command where no test can be named. */
  failed: string[];
  known: string[];
  flaky: string[];
}

export interface JudgeOptions {
  /** Runs the command. Each call after the first starts from a clean checkout. */
  attempt(): Promise<SuiteRun>;
  /** Absent for a baseline, whose tests are all old. Called only when needed, since it may run the base. */
  baseTests?(): Promise<TestResult[]>;
  /** Whether tests that fail on the base may go on failing. */
  knownFailures: boolean;
  /** Whether the command must run a test if the base's did. */
  mustRunTests: boolean;
}

export async function judge({ attempt, baseTests, knownFailures, mustRunTests }: JudgeOptions): Promise<Judged> {
  let base: TestResult[] = [];
  let onBase = new Map<string, TestResult["status"]>();
  const isKnown = (name: string) => knownFailures && onBase.get(name) === "failed";
  const isNew = (name: string) => baseTests !== undefined && !onBase.has(name);
  const failuresOf = (suite: SuiteRun) =>
    suite.run.passed ? [] : namesOf(suite, "failed").filter((name) => !isKnown(name));
  const fails = (suite: SuiteRun) => suite.broke || isCutShort(suite, base) || failuresOf(suite).length > 0;

  // One whole try must pass, since a failed test can keep the rest of a command from running.
  // A new test that fails once has failed, flaky or not.
  const tries: SuiteRun[] = [];
  let last: SuiteRun;
  do {
    last = await attempt();
    tries.push(last);
    const needsBase = last.run.passed ? mustRunTests && !ranAny(last.tests) : last.tests.length > 0;
    if (needsBase && baseTests) {
      base = await baseTests();
      onBase = new Map(base.map(({ name, status }) => [name, status]));
    }
  } while (fails(last) && !failuresOf(last).some(isNew) && tries.length < (last.run.timedOut ? 2 : TRIES));

  const passedOnce = new Set(tries.flatMap((suite) => namesOf(suite, "passed")));
  const hasRecovered = tries.length > 1 && !fails(last);
  const recovered = tries.flatMap(failuresOf).filter((name) => (hasRecovered || passedOnce.has(name)) && !isNew(name));
  const flaky = new Set(hasRecovered && recovered.length === 0 ? [last.run.command] : recovered);
  const tests = last.tests.map((test): TestResult => (flaky.has(test.name) ? { ...test, status: "passed" } : test));

  // On a baseline, whatever fails is known.
  const excusesAll = knownFailures && !baseTests;
  const failed = excusesAll ? [] : failuresOf(last);
  const known = namesOf(last, "failed").filter((name) => isKnown(name) || (excusesAll && !flaky.has(name)));
  const faults: string[] = [];
  if (!last.broke && failed.length === 0) {
    if (mustRunTests && !ranAny(tests) && ranAny(base)) faults.push(RAN_NONE);
    else if (isCutShort(last, base)) faults.push(CUT_SHORT);
  }
  const passed = !last.broke && failed.length === 0 && faults.length === 0;
  const output = passed ? cutPass(last.run.output) : [last.run.output, ...faults].join("\n").trim();
  return { run: { ...last.run, passed, output }, tests, failed, known, flaky: [...flaky] };
}

/** What goes into the journal: counts, and the first names of each kind. */
export function summarize(judged: Judged[]): Omit<CheckResult, "passed" | "tested" | "runs"> {
  const suites = judged.filter(({ run }) => run.kind === "test");
  const tests = suites.flatMap((suite) => suite.tests);
  const count = (status: TestResult["status"]) => tests.filter((test) => test.status === status).length;
  const namesIn = (all: string[]) => (all.length > 0 ? bounded(all) : undefined);
  return {
    counts:
      tests.length > 0 ? { passed: count("passed"), failed: count("failed"), skipped: count("skipped") } : undefined,
    failed: namesIn(judged.flatMap(({ failed }) => failed)),
    known: namesIn(judged.flatMap(({ known }) => known)),
    flaky: namesIn(judged.flatMap(({ flaky }) => flaky)),
    unreported: namesIn(suites.flatMap(({ run, tests }) => (tests.length > 0 ? [] : run.command))),
  };
}

function namesOf({ tests }: SuiteRun, status: TestResult["status"]): string[] {
  return tests.flatMap((test) => (test.status === status ? test.name : []));
}

function ranAny(tests: TestResult[]): boolean {
  return tests.some(({ status, loadError }) => status !== "skipped" && !loadError);
}

/**
 * Whether fewer tests ran than on the base, in a file that has a failure or in a command that a failure ended. A crash
 * could otherwise hide behind a known failure.
 */
function isCutShort({ run, tests, stopped }: SuiteRun, base: TestResult[]): boolean {
  if (run.passed) return false;
  const failing = new Set(tests.flatMap(({ status, file }) => (status === "failed" && file) || []));
  const count = (results: TestResult[]) => results.filter(({ file = "" }) => stopped || failing.has(file)).length;
  return count(tests) < count(base);
}
