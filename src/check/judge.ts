// Decides what a command's results mean, given the base's: a pass, a flake, a known failure or a fault.
import { z } from "zod";
import { oneLine } from "../text.ts";
import type { CheckResult, CommandRun } from "../vocabulary.ts";
import { cutPass } from "./output.ts";
import type { SuiteRun, TestResult } from "./runners.ts";

/** Tries in all. A test that fails one time in three is then blamed one time in 27. */
const TRIES = 3;
const MOST_NAMES = 20;
const NAME_LENGTH = 300;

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

/** Only the checker writes these, and each one whole. */
export const judgedSchema = z.custom<Judged>((value) => z.object({ run: z.object({}) }).safeParse(value).success);

export interface Trial {
  /** Runs the command. Each call after the first starts from a clean checkout. */
  attempt(): Promise<SuiteRun>;
  /** Absent for a baseline, whose tests are all old. Called only when needed, since it may run the base. */
  baseTests?(): Promise<TestResult[]>;
  /** Whether tests that fail on the base may go on failing. */
  knownFailures: boolean;
  /** Whether the command must run a test if the base's did. */
  mustRunTests: boolean;
}

export async function judge({ attempt, baseTests, knownFailures, mustRunTests }: Trial): Promise<Judged> {
  const first = await attempt();
  const clean = {
    run: { ...first.run, output: cutPass(first.run.output) },
    tests: first.tests,
    failed: [],
    known: [],
    flaky: [],
  };
  if (first.run.passed && (ranAny(first.tests) || !mustRunTests)) return clean;

  // Without a report, a failure gives nothing to compare.
  const onBase = new Map<string, TestResult["status"]>();
  const consultBase = async ({ tests }: SuiteRun): Promise<void> => {
    if (tests.length > 0) for (const { name, status } of (await baseTests?.()) ?? []) onBase.set(name, status);
  };
  await consultBase(first);
  const isKnown = (name: string) => knownFailures && onBase.get(name) === "failed";
  const isNew = (name: string) => baseTests !== undefined && !onBase.has(name);

  const failuresOf = (suite: SuiteRun) =>
    suite.run.passed ? [] : namesOf(suite, "failed").filter((name) => !isKnown(name));
  // Where known failures still set the exit code, only missing tests show that something else went wrong.
  const isCutShort = (suite: SuiteRun) => suite.stopped === true && suite.tests.length < onBase.size;
  const fails = (suite: SuiteRun) => suite.broke || isCutShort(suite) || failuresOf(suite).length > 0;

  // One whole try must pass, since a failed test can keep the rest of a command from running.
  // A new test that fails once has failed, flaky or not.
  const earlier: SuiteRun[] = [];
  let last = first;
  while (fails(last) && !failuresOf(last).some(isNew) && earlier.length + 1 < (last.run.timedOut ? 2 : TRIES)) {
    earlier.push(last);
    last = await attempt();
    await consultBase(last);
  }

  const tries = [...earlier, last];
  const passedOnce = new Set(tries.flatMap((suite) => namesOf(suite, "passed")));
  const recovered = tries.flatMap(failuresOf).filter((name) => (passedOnce.has(name) || !fails(last)) && !isNew(name));
  const flaky = new Set(recovered.length === 0 && earlier.length > 0 && !fails(last) ? [last.run.command] : recovered);
  // On a baseline, whatever fails is known.
  const excusesAll = knownFailures && !baseTests;
  const failed = excusesAll ? [] : failuresOf(last);
  const known = namesOf(last, "failed").filter((name) => isKnown(name) || (excusesAll && !flaky.has(name)));
  const tests = last.tests.map((test): TestResult => (flaky.has(test.name) ? { ...test, status: "passed" } : test));
  const isRed = last.broke || isCutShort(last) || failed.length > 0;

  const ranNone = mustRunTests && !ranAny(tests) && !isRed && ranAny((await baseTests?.()) ?? []);
  const shown = isRed ? last.run.output : cutPass(last.run.output);
  const output = ranNone
    ? `${shown}\n[This command ran no test, although it ran some before the change.]`.trim()
    : shown;
  return { run: { ...last.run, passed: !isRed && !ranNone, output }, tests, failed, known, flaky: [...flaky] };
}

/** What goes into the journal: counts, and the first names of each kind. */
export function summarize(judged: Judged[]): Omit<CheckResult, "passed" | "tested" | "runs"> {
  const suites = judged.filter(({ run }) => run.kind === "test");
  const tests = suites.flatMap((suite) => suite.tests);
  const count = (status: TestResult["status"]) => tests.filter((test) => test.status === status).length;
  const bounded = (all: string[]) => {
    const names = [...new Set(all)].slice(0, MOST_NAMES).map((name) => oneLine(name, NAME_LENGTH));
    return names.length > 0 ? names : undefined;
  };
  return {
    counts:
      tests.length > 0 ? { passed: count("passed"), failed: count("failed"), skipped: count("skipped") } : undefined,
    failed: bounded(judged.flatMap(({ failed }) => failed)),
    known: bounded(judged.flatMap(({ known }) => known)),
    flaky: bounded(judged.flatMap(({ flaky }) => flaky)),
    unreported: bounded(suites.flatMap(({ run, tests }) => (tests.length > 0 ? [] : run.command))),
  };
}

function namesOf({ tests }: SuiteRun, status: TestResult["status"]): string[] {
  return tests.flatMap((test) => (test.status === status ? test.name : []));
}

function ranAny(tests: TestResult[]): boolean {
  return tests.some(({ status, loadError }) => status !== "skipped" && !loadError);
}
