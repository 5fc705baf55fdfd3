// The experiment that puts the base's tests, fixtures and settings on the new code.
import type { Doubt } from "../../vocabulary.ts";
import type { TestResult } from "../check/runners.ts";
import { type Edit, isTestSide } from "./changes.ts";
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
import { isolateFiles } from "./test-commands.ts";

/** A test that passed on the base and no longer does; a whole command, where that names no tests. */
interface Breakage {
  name: string;
  test?: TestResult;
  output: string;
}

export async function tryOldTests(experiment: Experiment): Promise<{ broken: string[]; doubts: Doubt[] }> {
  const { edits, answers } = experiment;
  // A build file stays new, and may list the new tests, so then those stay too.
  const isListed = edits.some(({ role, undo }) => role === "setting" && undo === undefined);
  const changed = edits.filter((edit) => isTestSide(edit) && edit.undo !== undefined && !(isListed && isNewTest(edit)));
  // With no code changed, the old tests on it are just the base.
  const mayDiffer = changed.length > 0 && !edits.every(isTestSide) && !(await ranAsTheyWere(experiment, changed));
  const broken = mayDiffer ? await brokenWith(experiment, changed) : [];
  if (broken.length === 0) return { broken: [], doubts: [] };

  // The second run confirms the first. Declared files stay new in it, which shows just what each of them covers.
  const declared = changed.filter(({ path }) => isDeclared(answers, path));
  const undeclared = changed.filter((edit) => !declared.includes(edit) && !(declared.length > 0 && isNewTest(edit)));
  const again = undeclared.length > 0 ? await brokenWith(experiment, undeclared) : [];
  const names = new Set(again.map(({ name }) => name));
  const isInDeclared = declared.map(({ path, before }) => writtenIn(path, before));
  const open = broken.filter(({ name, test }) => names.has(name) && !(test && isInDeclared.some((has) => has(test))));
  const answered = declared.length > 0 ? broken.filter((breakage) => !open.includes(breakage)) : [];
  return {
    broken: [...open, ...answered].map(({ name }) => name),
    doubts: [...doubtOf(open, undeclared, false), ...doubtOf(answered, declared, true)],
  };
}

/** Whether the check has already run the old tests untouched: all that is new is test files that cannot reach them. */
async function ranAsTheyWere(experiment: Experiment, changed: Edit[]): Promise<boolean> {
  const files = new Set(testsOf(experiment.after).map(({ file }) => file));
  const onlyAdds = changed.every((edit) => isNewTest(edit) && files.has(edit.path));
  return onlyAdds && isolateFiles(experiment, commandsOf(experiment.before));
}

function isNewTest({ status, role }: Edit): boolean {
  return status === "added" && role !== "setting";
}

async function brokenWith({ before, run }: Experiment, undone: Edit[]): Promise<Breakage[]> {
  const sound = before.filter((results) => results.run.passed || testsOf([results], "passed").length > 0);
  const runs = await run(undone, commandsOf(sound));
  return sound.flatMap((old, index) => (runs[index] ? compare(old, runs[index]) : []));
}

/** A command may fail with every old test passing, as for coverage that only the new tests reach. That is no breakage. */
function compare(old: Results, now: Results): Breakage[] {
  if (now.run.passed) return [];
  const { command, output } = now.run;
  const lost = without(testsOf([old], "passed"), testsOf([now], "passed"));
  if (now.tests.length === 0 || old.tests.length === 0) return [{ name: command, output }];
  // Tests after a crash never ran, so those that are seen to fail are the ones to name.
  const failed = among(lost, testsOf([now], "failed"));
  const unloaded = now.tests.some(({ loadError }) => loadError);
  const unrun = without(lost, now.tests);
  return [...failed, ...(unloaded || failed.length === 0 ? unrun : [])].map((test) => ({
    name: test.name,
    test,
    output,
  }));
}

function doubtOf(broken: Breakage[], edits: Edit[], answered: boolean): Doubt[] {
  const [first] = broken;
  if (!first) return [];
  const holders = edits.filter(({ path, before }) => {
    const has = writtenIn(path, before);
    return broken.some(({ test }) => test && has(test));
  });
  const old = edits.filter((edit) => !isNewTest(edit));
  const files = ([holders, old, edits].find((some) => some.length > 0) ?? []).map(({ path }) => path);
  const names = listed(broken.map(({ name }) => name));
  const text = `These passed before the change. As they were then, they fail or do not load on the new code:\n${names}\n\n${first.output}`;
  return [{ kind: "broken", text, files, answered }];
}
