// The experiments on the added and edited tests: they have to fail on the old code, and on wrong code.
import { awakeNow } from "../../clock.ts";
import { sidelineOf } from "../../kinds/languages.ts";
import { readFiles } from "../../store/git/objects.ts";
import type { Doubt, Proof } from "../../vocabulary.ts";
import type { TestResult } from "../check/runners.ts";
import { addsLines, type Edit, holdsTests, isInDocs, isTestSide } from "./changes.ts";
import { type Mutant, mutantsOf, pickMutants } from "./mutants.ts";
import {
  among,
  CannotRun,
  commandsOf,
  type Experiment,
  listed,
  type ProofContext,
  type Results,
  testsOf,
  without,
  writtenIn,
} from "./results.ts";
import { narrowed } from "./test-commands.ts";

export type NewTests = Pick<Proof, "failsWithout" | "failingTests" | "mutants" | "doubts" | "reason">;

/** The tests that a change brings, and how to run them. */
interface Selection {
  commands: string[];
  /** The test commands that those stand for. */
  suites: string[];
  /** Those that pass on the change. Empty where the commands name no tests. */
  tests: TestResult[];
  /** How long the commands take. */
  ms: number;
}

/** How the selected tests did on the old code and, unless they passed there, on mutants. */
export interface Trial {
  selection: Selection;
  old: Outcome;
  mutants?: Proof["mutants"];
}

interface Outcome {
  kind: "passed" | "failed" | "unloaded";
  /** How many of the selected tests are seen to fail. */
  failed: number;
  output: string;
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

/** Tries the changed test files by themselves, which needs no result of the check. Undefined where they cannot run so. */
export async function tryChangedFiles(context: ProofContext): Promise<Trial | undefined> {
  const { edits, before, run } = context;
  const changed = edits.filter((edit) => isTestSide(edit) && edit.role !== "setting" && addsLines(edit));
  const areTests = changed.length > 0 && changed.every(({ role }) => role === "test");
  if (!areTests || undoneOf(edits).length === 0 || timeOf(before) < WORTH_NARROWING_MS) return undefined;

  const narrow = await narrowed(
    context,
    commandsOf(before),
    changed.map(({ path }) => path),
  );
  if (!narrow.some(Boolean)) return undefined;
  // A command that names no tests may run these too.
  const suites = before.filter(({ tests }, index) => narrow[index] || tests.length === 0);
  const commands = suites.map((suite) => narrow[before.indexOf(suite)] ?? suite.run.command);
  const control = await run([], commands);
  const tests = testsOf(control, "passed").filter(ownedBy(changed, before, control));
  if (tests.length === 0 || !control.every((each) => each.run.passed) || hasHelper(changed, control)) return undefined;
  return trySelection(context, { commands, suites: commandsOf(suites), tests, ms: timeOf(control) });
}

/** `tried` stands if it ran every test that the change brings. Otherwise the whole suites are tried. */
export async function tryNewTests(experiment: Experiment, tried?: Trial): Promise<NewTests> {
  const { edits, after, answers, run } = experiment;
  if (edits.every(isInDocs)) return { ...NOT_TRIED, reason: "no-code" };
  const isUnreported = after.some(({ tests }) => tests.length === 0);
  // Where tests are plain scripts, the script that runs them may be where they are written.
  const changed = edits.filter(
    (edit) => isTestSide(edit) && addsLines(edit) && (edit.role !== "setting" || isUnreported),
  );
  if (changed.length === 0) return { ...NOT_TRIED, reason: "no-test-changed" };
  if (undoneOf(edits).length === 0) return { ...NOT_TRIED, reason: "only-tests" };

  const whole = selectSuites(experiment, changed);
  const hasSource = edits.some(({ role }) => role === "source");
  const mustFail = hasSource && bringsTests(experiment, changed);
  const files = changed.map(({ path }) => path);
  const doubt = (kind: Doubt["kind"], text: string): Doubt[] => [
    { kind, text, files, answered: answers.whyUnproven !== undefined },
  ];
  if (mustFail && !isUnreported && whole.tests.length === 0) {
    const text = `These added or edited tests are all skipped, so they show nothing of the change:\n${listed(files)}`;
    return { ...NOT_TRIED, doubts: doubt("skipped", text) };
  }

  const trial = tried && covers(tried.selection, whole) ? tried : await trySelection(experiment, whole);
  const { selection } = trial;
  // The run that confirms a doubt takes back the manifests too, since a new dependency may be the fix.
  const code = edits.filter((edit) => !isTestSide(edit));
  const old =
    trial.old.kind === "passed" && mustFail ? outcomeOf(selection, await run(code, selection.commands)) : trial.old;
  if (old.kind === "passed") {
    if (!mustFail) {
      return { ...NOT_TRIED, failsWithout: false, reason: hasSource ? "no-test-changed" : "no-source" };
    }
    const text = `These added or edited tests also pass on the old code, so they show nothing of the change:\n${listed(files)}`;
    return { ...NOT_TRIED, failsWithout: false, doubts: doubt("passes-without", text) };
  }

  const mutants = trial.mutants ?? (await tryMutants(experiment, selection));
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

/** The new tests may need the new dependencies and build files, so those go back only if they are all that changed. */
function undoneOf(edits: Edit[]): Edit[] {
  const code = edits.filter((edit) => !isTestSide(edit));
  return code.some(({ role }) => role !== "manifest") ? code.filter(({ role }) => role !== "manifest") : code;
}

function selectSuites({ before, after }: Experiment, changed: Edit[]): Selection {
  // Any test may use a fixture or a helper.
  const isOwn = hasHelper(changed, after) ? Boolean : ownedBy(changed, before, after);
  const suites = after.filter(({ tests }) => tests.length === 0 || tests.some(isOwn));
  if (suites.length === 0) throw new CannotRun("the test command runs none of the changed tests");
  const commands = commandsOf(suites);
  return { commands, suites: commands, tests: testsOf(suites, "passed").filter(isOwn), ms: timeOf(suites) };
}

function hasHelper(changed: Edit[], results: Results[]): boolean {
  return changed.some(
    ({ role, path, after }) =>
      role !== "test" || !(holdsTests(path, after) || testsOf(results).some(writtenIn(path, after))),
  );
}

/** Tells whether one of these results is of a test that is new, or is written in a changed file. */
function ownedBy(changed: Edit[], before: Results[], results: Results[]): (test: TestResult) => boolean {
  const holders = changed.map(({ path, after }) => writtenIn(path, after));
  const fresh = new Set(without(testsOf(results), testsOf(before)));
  return (test) => fresh.has(test) || holders.some((has) => has(test));
}

function covers(narrow: Selection, whole: Selection): boolean {
  return without(whole.tests, narrow.tests).length === 0 && whole.suites.every((each) => narrow.suites.includes(each));
}

async function trySelection(context: ProofContext, selection: Selection): Promise<Trial> {
  const old = outcomeOf(selection, await context.run(undoneOf(context.edits), selection.commands));
  return { selection, old, mutants: old.kind === "passed" ? undefined : await tryMutants(context, selection) };
}

function outcomeOf({ tests }: Selection, results: Results[]): Outcome {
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
  { run, store, commit, edits, before }: ProofContext,
  selection: Selection,
): Promise<Proof["mutants"]> {
  const sources = edits.filter(({ role }) => role === "source");
  const texts = await readFiles(
    store,
    commit,
    sources.map(({ path }) => path),
  );
  const all = [];
  for (const { path, lines } of sources) {
    all.push(await mutantsOf(path, texts.get(path)?.content.toString() ?? "", lines));
  }

  const deadline = awakeNow() + Math.max(MUTANTS_MS, 2 * timeOf(before), 2 * selection.ms);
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
