// What a task may change and use, and the verdict on whether it kept to that.
import { outside } from "../allowed-paths.ts";
import { oneLine } from "../text.ts";
import type { ScopeGate } from "./recipes.ts";
import type { Report } from "./results.ts";
import type { TaskState, Verdict, Work } from "./state.ts";
import { currentParts, partsOf } from "./tasks.ts";

export function judgeScope(gate: ScopeGate, task: TaskState, work: Work, report?: Report): Verdict {
  const problems = treeProblems(task, work);
  const onlyVerifies = partsOf(task).every((part) => part.kind === "verify");
  if (gate.refusesEmpty && work.files.length === 0 && report?.status === "done" && !onlyVerifies) {
    problems.push(
      'The report says "done", but nothing changed. Do the task, or report "already_done" and say where it is.',
    );
  }
  const invented = gate.refusesFalseReport
    ? (report?.changedFiles ?? []).filter(({ path }) => !work.files.includes(path))
    : [];
  problems.push(...invented.map(({ path }) => `The report lists ${path} as changed, but it is not.`));
  return { passed: problems.length === 0, problems };
}

/** A sentence for each way in which a report of finished work falls short. They block nothing: reviewers and the person judge them. */
export function overstatements({ status, changedFiles, planMapping }: Report, files: string[]): string[] {
  if (status !== "done" && status !== "already_done") return [];
  const quoted = (text: string): string => JSON.stringify(oneLine(text, 300));
  const isChanged = (path: string): boolean => files.some((file) => `${file}/`.startsWith(path.replace(/\/?$/, "/")));
  const unchanged = changedFiles.filter(({ path }) => path !== "." && !isChanged(path));
  const unfinished = planMapping.filter((each) => /^\W*(partial|skip|not|incomplete|defer|todo)/i.test(each.status));
  return [
    ...unchanged.map(({ path }) => `The report lists ${quoted(path)} as changed, but it is not.`),
    ...unfinished.map(
      (each) =>
        `The report says "${status}", but marks ${quoted(each.item)} as ${quoted(each.status)}${each.reason ? `: ${quoted(each.reason)}` : "."}`,
    ),
  ];
}

/** What is wrong with the files themselves, whatever the report says. */
export function treeProblems(task: TaskState, { problems, files, stageFiles = files }: Work): string[] {
  const strays = outside(allowedPathsOf(task), stageFiles);
  return [...problems, ...strays.map((path) => `${path} is outside the allowed paths. Undo that change.`)];
}

/** The globs that the task's current stage must stay within, or `undefined` where it has no such limit. */
export function allowedPathsOf(task: TaskState): string[] | undefined {
  const lists = currentParts(task).map((part) => part.fields.allowedPaths);
  return lists.every((list) => list !== undefined) ? lists.flat() : undefined;
}

/** The globs of what these tasks may change between them. An exclusion stays unless another task may change all of it. */
export function allowedToAny(tasks: TaskState[]): string[] | undefined {
  const lists = tasks.map(allowedPathsOf);
  if (lists.includes(undefined)) return undefined;
  const globs = lists.flatMap((list = []) => (list.every((glob) => glob.startsWith("!")) ? ["**", ...list] : list));
  const isLifted = (glob: string): boolean =>
    glob.startsWith("!") && lists.some((list) => outside(list, [glob.slice(1)]).length === 0);
  return [...new Set(globs)].filter((glob) => !isLifted(glob));
}

export function allowedToolsOf(task: TaskState): string[] | undefined {
  const lists = (task.unit.stages[task.stage] ?? []).map((part) => part.fields.allowedTools);
  return lists.find((list) => list !== undefined);
}

/** A task whose tools can only read runs read-only, whether or not its agent can be held to the list. */
export function mayWrite(task: TaskState): boolean {
  return allowedToolsOf(task)?.some((tool) => !/^(read|grep|glob|ls|search|webfetch|websearch)\b/i.test(tool)) ?? true;
}
