import picomatch from "picomatch";
import type { TaskState } from "./state.ts";
import { dutiesOf } from "./tasks.ts";

/** The globs that a task's changes must stay within for now, or `undefined` where it has no such limit. */
export function allowedPathsOf(task: TaskState): string[] | undefined {
  const lists = dutiesOf(task).map((part) => part.fields.allowedPaths);
  return lists.every((list) => list !== undefined) ? lists.flat() : undefined;
}

/** The globs of what these tasks may change between them. An exclusion stays unless another task may change all of it. */
export function allowedToAny(tasks: TaskState[]): string[] | undefined {
  const lists = tasks.map(allowedPathsOf);
  if (lists.includes(undefined)) return undefined;
  const globs = lists.flatMap((list = []) => (list.every((glob) => glob.startsWith("!")) ? ["**", ...list] : list));
  const isLifted = (glob: string): boolean =>
    glob.startsWith("!") && tasks.some((task) => outOfScope(task, [glob.slice(1)]).length === 0);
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

/** The paths that a task may not change. A glob that names a folder covers all below it, and `!` excludes. */
export function outOfScope(task: TaskState, paths: string[]): string[] {
  const globs = allowedPathsOf(task);
  if (!globs) return [];
  const excluded = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const included = globs.filter((glob) => !glob.startsWith("!"));
  const isAllowed = matcher(included.length === 0 && excluded.length > 0 ? ["**"] : included);
  const isExcluded = matcher(excluded);
  return paths.filter((path) => !isAllowed(path) || isExcluded(path));
}

function matcher(globs: string[]): (path: string) => boolean {
  const clean = globs.map((glob) => glob.replace(/^\.?\/|\/$/g, "").replace(/^\.?$/, "**"));
  // Only a plain name stands for a folder: `src/*` must not come to mean `src/**`.
  const folders = clean.filter((glob) => !glob.includes("*"));
  const matches = picomatch([...clean, ...folders.map((folder) => `${folder}/**`)], { dot: true });
  return (path) => matches(path) || folders.some((folder) => path === folder || path.startsWith(`${folder}/`));
}
