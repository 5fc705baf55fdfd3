import type { Parent } from "./outline.ts";
import type { PlanTask } from "./plan.ts";

/** How far past the expected task to look for one that says it makes the tests pass. */
const LOOK_AHEAD = 4;
const MAKES_PASS = /\bmakes? (?:\S+ ){1,6}pass|\(green\)|\[green\]|\bgreen phase/i;
const CLOSING_PHASE = /polish|documentation|clean-?up|release|仕上げ|收尾/i;

/**
 * Says which tasks make each run of failing tests pass. Tests that no later task answers are built like any other
 * task. `parents` holds each task's phases.
 */
export function pairFailingTests(tasks: PlanTask[], parents: Parent[][]): void {
  const dependents = new Map<string, string[]>();
  for (const { id, kind, edges } of tasks) {
    for (const { on, reason } of kind === "build" ? edges : []) {
      if (reason === "stated" && !dependents.get(on)?.push(id)) dependents.set(on, [id]);
    }
  }

  for (let start = 0; start < tasks.length; start++) {
    if (tasks[start]?.kind !== "failing-tests") continue;
    let firstBuild = start;
    while (firstBuild < tasks.length && tasks[firstBuild]?.kind !== "build") firstBuild++;
    let end = firstBuild;
    while (end < tasks.length && tasks[end]?.kind !== "failing-tests") end++;

    const tests = tasks.slice(start, firstBuild).filter((task) => task.kind === "failing-tests");
    const phases = parents[tasks.lastIndexOf(tests.at(-1) as PlanTask, firstBuild)] ?? [];
    const makers = findMakers(tests.length, phases, tasks.slice(firstBuild, end), parents.slice(firstBuild, end));
    for (const test of tests) {
      const stated = dependents.get(test.id)?.slice(0, 1) ?? [];
      const passesWith = stated.length && !phases.length ? stated : [...new Set([...makers, ...stated])];
      Object.assign(test, passesWith.length ? { passesWith } : { kind: "build" });
    }
    start = end - 1;
  }
}

/** The rest of the tests' phase; or the phases after one that is all tests; or, with no phases, a task for each test. */
function findMakers(count: number, phases: Parent[], later: PlanTask[], parents: Parent[][]): string[] {
  const shared = phases.findLast((phase) => parents[0]?.includes(phase));
  const leaves = (own: Parent[], at: number) =>
    shared ? !own.includes(shared) : at > 0 && own.some((phase) => CLOSING_PHASE.test(phase.title));
  const left = phases.length ? parents.findIndex(leaves) : -1;
  const builds = later.slice(0, left < 0 ? undefined : left).filter((task) => task.kind === "build");
  if (phases.length) return builds.map((task) => task.id);
  const says = builds.slice(0, count + LOOK_AHEAD).findIndex((task) => MAKES_PASS.test(task.text));
  return builds.slice(0, Math.max(count, says + 1)).map((task) => task.id);
}
