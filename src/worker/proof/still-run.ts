// The experiment that sets the check's results beside the base's: whether all that was tested still is.
import { languageOf, sidelineOf } from "../../kinds/languages.ts";
import type { Doubt } from "../../vocabulary.ts";
import type { TestResult } from "../check/runners.ts";
import { type Edit, holdsTests, isNamedByFunction, isTestSide } from "./changes.ts";
import {
  among,
  commandsOf,
  type Experiment,
  isDeclared,
  listed,
  type Results,
  testsOf,
  without,
  writtenIn,
} from "./results.ts";

/** A syntax error in any language. */
const WRECK = ")]} broken on purpose\n";
/** Each takes a run of the suite to confirm. */
const MOST_PROBES = 3;

/** `canFail` says that the changed tests were seen to fail without the change. */
export async function checkStillRun(
  experiment: Experiment,
  canFail: boolean,
): Promise<{ gone: string[]; doubts: Doubt[] }> {
  const { before, after, edits } = experiment;
  const isUnreported = before.some(({ run, tests }) => run.passed && tests.length === 0);
  const lost = await lostTests(experiment);
  const emptied = isUnreported ? filesWithFewerTests(experiment) : [];
  const settings = edits.filter(({ role }) => role === "setting");
  // A script that only grew, and is seen to fail on the old code, has had a test added.
  const rewritten = isUnreported ? settings.filter((edit) => !(canFail && onlyGrew(edit))) : [];
  const isSilenced = after.length > 0 && (await hidesFailures(experiment, settings));

  const doubts = [
    ...lostDoubts(experiment, lost),
    ...byFile(experiment, "gone", emptied, "These files hold fewer tests than before, or skip more of them:"),
    ...byFile(experiment, "never-run", await neverRun(experiment), "The test command never runs these new test files:"),
    ...byFile(
      experiment,
      "settings",
      isSilenced ? (settings.length > 0 ? settings : edits) : rewritten,
      isSilenced
        ? "The test command passes although a test fails. Look at:"
        : "The test command gives only an exit code, so fewer tests may run now that these have changed:",
    ),
  ];
  const gone = [...lost.map(({ name }) => name), ...emptied.map(({ path }) => path)];
  return { gone: gone.length === 0 && rewritten.length > 0 ? commandsOf(before) : gone, doubts };
}

async function lostTests(experiment: Experiment): Promise<TestResult[]> {
  const { after, run } = experiment;
  const lost = lostIn(experiment, after);
  return lost.length > 0 ? among(lost, lostIn(experiment, await run([], commandsOf(after)))) : [];
}

/** Old tests that no longer pass, less those that may have been moved or renamed. */
function lostIn({ before, edits }: Experiment, after: Results[]): TestResult[] {
  const [old, now] = [testsOf(before, "passed"), testsOf(after, "passed")];
  const [missing, fresh] = [without(old, now), without(now, old)];
  const byTitle = ({ title }: TestResult) => title;
  const [unmoved, added] = [without(missing, fresh, byTitle), without(fresh, missing, byTitle)];
  const stopped = among(unmoved, without(testsOf(after), now));

  // A name can be made from the code, so a file that did not change may rename a test too, but only within itself.
  const changed = edits.map(({ path }) => `/${path}`);
  const poolOf = ({ file }: TestResult) => (!file || changed.some((path) => path.endsWith(`/${file}`)) ? "" : file);
  const vanished = without(unmoved, stopped);
  const short = new Set(without(vanished, added, poolOf).map(poolOf));
  return [...stopped, ...vanished.filter((test) => short.has(poolOf(test)))];
}

/** A test whose own file did not change was lost to some other file, and any declared one may be that. */
function lostDoubts({ edits, answers }: Experiment, lost: TestResult[]): Doubt[] {
  const holders = edits.filter(isTestSide).map(({ path, before }) => ({ path, has: writtenIn(path, before) }));
  const support = edits.filter(
    (edit) => isTestSide(edit) && (edit.role !== "test" || !holdsTests(edit.path, edit.before || edit.after)),
  );
  const suspectsOf = (test: TestResult): string[] => {
    const own = holders.filter(({ has }) => has(test));
    const others = own.length > 0 ? support : edits;
    return [...own, ...others].map(({ path }) => path).concat(test.file ?? []);
  };
  const isAnswered = (test: TestResult) => suspectsOf(test).some((path) => isDeclared(answers, path));
  return [false, true].flatMap((answered): Doubt[] => {
    const tests = lost.filter((test) => isAnswered(test) === answered);
    const text = `These passed before the change, and are now skipped or gone:\n${listed(tests.map(({ name }) => name))}`;
    return tests.length > 0 ? [{ kind: "gone", text, files: [...new Set(tests.flatMap(suspectsOf))], answered }] : [];
  });
}

/** Where no report names the tests, their declarations are counted. A file that has none is one test. */
function filesWithFewerTests({ edits, before }: Experiment): Edit[] {
  const reported = testsOf(before);
  const files = edits.filter(
    ({ role, path, before }) => role === "test" && !sidelineOf(path) && !reported.some(writtenIn(path, before)),
  );
  const countIn = (path: string, text: string): number => {
    const { declaration, skip } = languageOf(path) ?? {};
    const count = (pattern?: RegExp) => text.split("\n").filter((line) => pattern?.test(line.trim())).length;
    return text === "" ? 0 : Math.max(1, count(declaration)) - count(skip);
  };
  const gainOf = ({ path, before, after }: Edit) => countIn(path, after) - countIn(path, before);
  return files.reduce((sum, file) => sum + gainOf(file), 0) < 0 ? files.filter((file) => gainOf(file) < 0) : [];
}

async function neverRun(experiment: Experiment): Promise<Edit[]> {
  const results = testsOf(experiment.after);
  const unseen = experiment.edits
    .filter((edit) => edit.role === "test" && edit.status === "added" && !sidelineOf(edit.path))
    .filter((edit) => holdsTests(edit.path, edit.after) && !results.some(writtenIn(edit.path, edit.after)));
  const confirmed: Edit[] = [];
  for (const edit of unseen.slice(0, MOST_PROBES)) {
    // A compiler also reads files whose tests nobody runs, so there only the report can tell.
    const isCompiled = isNamedByFunction(edit.path) && results.length > 0;
    if (isCompiled || (await passesWrecked(experiment, edit.path))) confirmed.push(edit);
  }
  return confirmed;
}

/** Whether the command exits 0 with a failed test, as after `|| true`. */
async function hidesFailures(experiment: Experiment, settings: Edit[]): Promise<boolean> {
  const { before, after, run } = experiment;
  const hidden = (results: Results[]) => without(testsOf(results, "failed"), testsOf(before, "failed")).length > 0;
  if (hidden(after)) return hidden(await run([], commandsOf(after)));
  const file = settings.length > 0 && testsOf(after, "passed").find(({ file }) => file && !file.endsWith(".rs"))?.file;
  return file ? passesWrecked(experiment, file) : false;
}

async function passesWrecked({ after, run }: Experiment, path: string): Promise<boolean> {
  const results = await run([{ path, undo: WRECK }], commandsOf(after), { plain: true });
  return results.length > 0 && results.every((each) => each.run.passed);
}

function onlyGrew({ before, after }: Edit): boolean {
  const words = new Set(after.split(/\s+/));
  return before.split(/\s+/).every((word) => word === "" || words.has(word));
}

function byFile({ answers }: Experiment, kind: Doubt["kind"], edits: Edit[], heading: string): Doubt[] {
  return [false, true].flatMap((answered) => {
    const files = edits.map(({ path }) => path).filter((path) => isDeclared(answers, path) === answered);
    return files.length > 0 ? { kind, text: `${heading}\n${listed(files)}`, files, answered } : [];
  });
}
