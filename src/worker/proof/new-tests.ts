// The experiments on the added and edited tests: they have to fail on the old code, and on wrong code.
import { awakeNow } from "../../clock.ts";
import { sidelineOf } from "../../kinds/languages.ts";
import { readFiles } from "../../store/git/objects.ts";
import type { Doubt, Proof } from "../../vocabulary.ts";
import type { TestResult } from "../check/runners.ts";
import { addsLines, type Edit, holdsTests, isTestSide } from "./changes.ts";
import { type Mutant, mutantsOf, pickMutants } from "./mutants.ts";
import {
  among,
  CannotRun,
  commandsOf,
  type Experiment,
  listed,
  type Results,
  testsOf,
  without,
  writtenIn,
} from "./results.ts";

export type NewTests = Pick<Proof, "failsWithout" | "failingTests" | "mutants" | "doubts" | "reason">;

/** The tests that a change brings, and how to run them. */
interface Selection {
  commands: string[];
  /** Those that pass on the change. Empty where the commands name no tests. */
  tests: TestResult[];
  /** How long the commands take. */
  ms: number;
}

export const NOT_TRIED: NewTests = { failsWithout: null, mutants: { caught: 0, survived: [] }, doubts: [] };

/** A quicker suite is run whole, since a narrower command has to be tried once before it can be trusted. */
const WORTH_NARROWING_MS = 1000;
const MUTANTS_MS = 60_000;
/** What compilers, linters and loaders print where no report can say that the tests never started. */
const DID_NOT_LOAD =
  /SyntaxError|ImportError|ModuleNotFoundError|Cannot find (module|package)|LoadError|error TS\d+|COMPILATION (ERROR|FAILED)|Compilation failed|could not compile|build failed|undefined reference|No rule to make target|:\d+: (fatal )?error:|\d+ problems? \(\d+ error/i;
/** A test that only calls a new function fails in this way on the old code, whatever it asserts. */
const MISSING_NAME =
  /is not a (function|constructor)|has no attribute|ImportError|ModuleNotFoundError|undefined method/;

export async function tryNewTests(experiment: Experiment): Promise<NewTests> {
  const { edits, after, answers, run } = experiment;
  const isUnreported = after.some(({ tests }) => tests.length === 0);
  // Where tests are plain scripts, the script that runs them may be where they are written.
  const changed = edits.filter(
    (edit) => isTestSide(edit) && addsLines(edit) && (edit.role !== "setting" || isUnreported),
  );
  if (changed.length === 0) return { ...NOT_TRIED, reason: "no-test-changed" };
  const code = edits.filter((edit) => !isTestSide(edit));
  const sources = code.filter(({ role }) => role === "source");
  // The new tests may need the new dependencies and build files, so those go back only if they are all that changed.
  const undone = code.some(({ role }) => role !== "manifest") ? code.filter(({ role }) => role !== "manifest") : code;
  if (undone.length === 0) return { ...NOT_TRIED, reason: "only-tests" };

  const selection = await select(experiment, changed);
  const tryWithout = async (some: Edit[]) => outcomeOf(selection, await run(some, selection.commands));
  let old = await tryWithout(undone);
  const mustFail = sources.length > 0 && bringsTests(experiment, changed);
  // The run that confirms a doubt takes back the manifests too, since a new dependency may be the fix.
  if (old.kind === "passed" && mustFail) old = await tryWithout(code);
  const doubt = (kind: Doubt["kind"], text: string): Doubt[] => [
    { kind, text, files: changed.map(({ path }) => path), answered: answers.whyUnproven !== undefined },
  ];
  if (old.kind === "passed") {
    if (!mustFail) {
      return { ...NOT_TRIED, failsWithout: false, reason: sources.length > 0 ? "no-test-changed" : "no-source" };
    }
    const text = `These added or edited tests also pass on the old code, so they show nothing of the change:\n${listed(changed.map(({ path }) => path))}`;
    return { ...NOT_TRIED, failsWithout: false, doubts: doubt("passes-without", text) };
  }

  const mutants = await tryMutants(experiment, selection, sources);
  const survivors = listed(mutants.survived.map(({ file, line, change }) => `${file}:${line}: ${change}`));
  const isHollow = mutants.caught === 0 && mutants.survived.length >= 2;
  const onlyLoads = old.kind === "unloaded" || MISSING_NAME.test(old.output);
  return {
    failsWithout: true,
    failingTests: old.failed || undefined,
    mutants,
    doubts: isHollow
      ? doubt(
          "mutants-survive",
          `The added or edited tests still pass with any one of these lines made wrong:\n${survivors}`,
        )
      : [],
    reason: onlyLoads && mutants.caught === 0 ? "only-loads" : undefined,
  };
}

/** An edit to a helper or a fixture need not be a new test. */
function bringsTests({ before, after }: Experiment, changed: Edit[]): boolean {
  const results = testsOf(after);
  const isTest = (edit: Edit) =>
    results.length > 0
      ? results.some(writtenIn(edit.path, edit.after)) || holdsTests(edit.path, edit.after)
      : !sidelineOf(edit.path);
  return results.length > testsOf(before).length || changed.some((edit) => edit.role === "test" && isTest(edit));
}

async function select({ before, after, run, narrowed }: Experiment, changed: Edit[]): Promise<Selection> {
  const holders = changed.map(({ path, after: text }) => writtenIn(path, text));
  const all = testsOf(after);
  const fresh = new Set(without(all, testsOf(before)));
  // Any test may use a fixture or a helper.
  const touchesAll = changed.some(
    (edit, index) =>
      edit.role !== "test" || !(holdsTests(edit.path, edit.after) || all.some(holders[index] ?? Boolean)),
  );
  const isOwn = (test: TestResult) => touchesAll || fresh.has(test) || holders.some((has) => has(test));
  const suites = after.filter(({ tests }) => tests.length === 0 || tests.some(isOwn));
  if (suites.length === 0) throw new CannotRun("the test command runs none of the changed tests");

  const tests = testsOf(suites, "passed").filter(isOwn);
  const whole = { commands: commandsOf(suites), tests, ms: timeOf(suites) };
  if (touchesAll || tests.length === 0 || whole.ms < WORTH_NARROWING_MS) return whole;
  const commands = await narrowed(
    whole.commands,
    changed.map(({ path }) => path),
  );
  if (commands.every((command) => whole.commands.includes(command))) return whole;
  const control = await run([], commands);
  const works = control.every((each) => each.run.passed) && without(tests, testsOf(control, "passed")).length === 0;
  return works ? { commands, tests, ms: timeOf(control) } : whole;
}

/** `failed` counts the selected tests that are seen to fail. */
function outcomeOf(
  { tests }: Selection,
  results: Results[],
): { kind: "passed" | "failed" | "unloaded"; failed: number; output: string } {
  const failing = results.filter(({ run }) => !run.passed);
  const output = failing.map(({ run }) => run.output).join("\n");
  const failed = among(tests, testsOf(results, "failed")).length;
  const allPassed = without(tests, testsOf(results, "passed")).length === 0;
  // A command that fails with all of these tests passing has failed for another test, or for its linter.
  if (allPassed && failing.every((each) => each.tests.length > 0)) return { kind: "passed", failed, output };
  if (failed > 0 || results.some(({ run }) => run.timedOut)) return { kind: "failed", failed, output };
  // Tests that are made from the code, or skip themselves without it, are just missing.
  const unloaded =
    failing.length === 0 || testsOf(results).some(({ loadError }) => loadError) || DID_NOT_LOAD.test(output);
  return { kind: unloaded ? "unloaded" : "failed", failed, output };
}

async function tryMutants(
  { run, store, commit, after }: Experiment,
  selection: Selection,
  sources: Edit[],
): Promise<Proof["mutants"]> {
  const texts = await readFiles(
    store,
    commit,
    sources.map(({ path }) => path),
  );
  const all = [];
  for (const { path, lines } of sources) {
    all.push(await mutantsOf(path, texts.get(path)?.content.toString() ?? "", lines));
  }

  const deadline = awakeNow() + Math.max(MUTANTS_MS, 2 * timeOf(after));
  const timeoutMs = 3 * selection.ms + 5000;
  const attempt = async ({ file, text }: Mutant) => {
    try {
      return outcomeOf(selection, await run([{ path: file, undo: text }], selection.commands, { timeoutMs })).kind;
    } catch (error) {
      // Set-up may compile the code.
      if (error instanceof CannotRun) return "unloaded";
      throw error;
    }
  };
  let caught = 0;
  const survivors: Mutant[] = [];
  for (const mutant of pickMutants(all.flat())) {
    if (awakeNow() + selection.ms > deadline) break;
    const kind = await attempt(mutant);
    if (kind === "failed") caught++;
    if (kind === "passed") survivors.push(mutant);
  }
  const [first, second] = survivors;
  if (caught === 0 && first && second && (await attempt(first)) === "failed") {
    caught++;
    survivors.shift();
  }
  return { caught, survived: survivors.map(({ file, line, change }) => ({ file, line, change })) };
}

function timeOf(results: Results[]): number {
  return results.reduce((sum, { run }) => sum + run.ms, 0);
}
