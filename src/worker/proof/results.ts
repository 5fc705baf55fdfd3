// What the experiments share: their context, and ways to compare one run of the tests with another.
import { basename } from "node:path/posix";
import type { Store } from "../../store/git/store.ts";
import type { Answers } from "../../vocabulary.ts";
import { bounded, MOST_NAMES } from "../check/output.ts";
import type { SuiteRun, TestResult } from "../check/runners.ts";
import { type Edit, isNamedByFunction } from "./changes.ts";

/** One test command's results. With no `tests`, only its exit code is known. */
export type Results = Pick<SuiteRun, "run" | "tests">;

/** What an experiment can use while the change's own check is still running. */
export interface ProofContext {
  store: Store;
  commit: string;
  edits: Edit[];
  answers: Answers;
  /** What the check of the base found. */
  before: Results[];
  /** Runs the commands on the commit with some files replaced. Throws `CannotRun` where set-up fails. */
  run(replaced: Pick<Edit, "path" | "undo">[], commands: string[], options?: RunOptions): Promise<Results[]>;
}

export interface Experiment extends ProofContext {
  /** What the check of the change found. */
  after: Results[];
}

export interface RunOptions {
  timeoutMs?: number;
  /** Leaves the exit code as the command itself gives it. */
  plain?: boolean;
}

/** An experiment that says nothing of the change. */
export class CannotRun extends Error {}

export function commandsOf(results: Results[]): string[] {
  return results.map(({ run }) => run.command);
}

export function testsOf(results: Results[], status?: TestResult["status"]): TestResult[] {
  return results.flatMap(({ tests }) => tests.filter((test) => !status || test.status === status));
}

/** Those of `tests` that `others` lack. Tests of one name are counted, since their numbers shift. */
export function without(tests: TestResult[], others: TestResult[], keyOf = placeOf): TestResult[] {
  const counts = new Map<string, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return tests.filter((test) => {
    const left = counts.get(keyOf(test)) ?? 0;
    counts.set(keyOf(test), left - 1);
    return left <= 0;
  });
}

export function among(tests: TestResult[], others: TestResult[]): TestResult[] {
  const lacking = new Set(without(tests, others));
  return tests.filter((test) => !lacking.has(test));
}

/** Tells whether a test is written in this file: by its report, or else by its name in the file's text. */
export function writtenIn(path: string, text: string): (test: TestResult) => boolean {
  const words = new Set(text.match(/\w+/g));
  const className = basename(path).replace(/\.(java|kt)$/, "");
  return ({ file, title }) => {
    // Cargo's paths start at the crate, and name only the first file of a test program.
    if (file && `/${path}`.endsWith(`/${file}`)) return true;
    const [group = "", name = group] = title.split(" > ");
    if (!isNamedByFunction(path)) return !file && group !== "" && text.includes(group);
    return group.split(/[.$]/).includes(className) || words.has(/^(?:\w+::)*(\w+)/.exec(name)?.[1] ?? "");
  };
}

/** Whether the author has said that this file, or a folder that holds it, changed on purpose. */
export function isDeclared({ changedTests }: Answers, path: string): boolean {
  return changedTests.some(({ file }) => `${path}/`.startsWith(file.replace(/\/?$/, "/")));
}

export function listed(names: string[]): string {
  const more = new Set(names).size - MOST_NAMES;
  return [...bounded(names), ...(more > 0 ? [`and ${more} more`] : [])].map((name) => `- ${name}`).join("\n");
}

function placeOf({ file, title }: TestResult): string {
  return `${file}\n${title}`;
}
