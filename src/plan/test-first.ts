// Failing tests cannot pass a check alone, so they land with the tasks that make them pass.
import type { Draft } from "./outline.ts";
import type { PlanTask } from "./plan.ts";
import { writesTests } from "./task/kind.ts";

/** How far past the expected task to look for one that says it makes the tests pass. */
const LOOK_AHEAD = 4;
const MAKES_PASS = /\bmakes? (?:\S+ ){1,6}pass|\(green\)|\[green\]|\bgreen phase/i;
const NOW_PASSES = /\btests? now pass/i;
const TEST_PHASE = /\btests?\b|\bred\b|テスト|测试/i;
const CLOSING_PHASE = /polish|documentation|clean-?up|release|仕上げ|收尾/i;

type Placed = { task: PlanTask } & Pick<Draft, "parents" | "form">;

export interface TestFirstGroup {
  /** Failing tests, the tasks that make them pass, and what lies between them in the graph. */
  members: PlanTask[];
  /** What lies between them too, but no agent builds. */
  between: PlanTask[];
}

/**
 * Says which tasks make each run of failing tests pass. Tests that no later task answers are built like any other
 * task. `drafts` holds each task's draft.
 */
export function pairFailingTests(tasks: PlanTask[], drafts: Draft[]): void {
  const firstDependent = new Map<string, string>();
  for (const { id, kind, edges } of tasks.toReversed()) {
    for (const { on, reason } of edges) if (kind === "build" && reason === "stated") firstDependent.set(on, id);
  }

  const rounds: { tests: Placed[]; builds: Placed[]; confirmedAfter?: number }[] = [];
  for (const [at, task] of tasks.entries()) {
    const placed = { task, parents: drafts[at]?.parents ?? [], form: drafts[at]?.form ?? "item" };
    const round = rounds.at(-1);
    if (task.kind === "build") round?.builds.push(placed);
    if (round && NOW_PASSES.test(task.title)) round.confirmedAfter ??= round.builds.length;
    if (task.kind !== "failing-tests") continue;
    if (round?.builds.length !== 0) rounds.push({ tests: [], builds: [] });
    rounds.at(-1)?.tests.push(placed);
  }

  for (const { tests, builds, confirmedAfter } of rounds) {
    const several = confirmedAfter ? builds.slice(0, confirmedAfter) : implementersByPhase(tests, builds);
    const makers = (several ?? nearestImplementers(tests.length, builds)).map(({ task }) => task.id);
    for (const { task } of tests) {
      const stated = firstDependent.get(task.id);
      const passesWith = stated ? [...new Set([...(several ? makers : []), stated])] : makers;
      Object.assign(task, passesWith.length ? { passesWith } : { kind: "build" });
    }
  }
}

/** One-line tasks each do a part: it takes the rest of the tests' phase, or the phases after one that is all tests. */
function implementersByPhase(tests: Placed[], builds: Placed[]): Placed[] | undefined {
  const { parents = [], form } = tests.at(-1) ?? {};
  if (form !== "item") return undefined;
  const shared = parents.findLast((phase) => builds[0]?.parents.includes(phase));
  if (shared) return builds.filter((build) => build.parents.includes(shared));
  if (!parents.some((phase) => TEST_PHASE.test(phase.title))) return undefined;
  const closing = builds.findIndex((build) => build.parents.some((phase) => CLOSING_PHASE.test(phase.title)));
  return builds.slice(0, closing < 0 ? undefined : closing);
}

/** A task that writes code for each test, or more if a later one says so. A sub-task brings its siblings. */
function nearestImplementers(count: number, builds: Placed[]): Placed[] {
  const coding = builds.filter(({ task }) => !writesTests(task));
  const says = coding.slice(0, count + LOOK_AHEAD).findIndex(({ task }) => MAKES_PASS.test(task.text));
  const makers = coding.slice(0, Math.max(count, says + 1));
  const last = makers.at(-1);
  const parent = last?.form === "item" ? last.parents.at(-1) : undefined;
  return [...makers, ...coding.slice(makers.length).filter(({ parents }) => parent && parents.includes(parent))];
}

/** The tasks that can only pass a check together. `sorted` is in topological order, and no two groups interleave in it. */
export function testFirstGroups(sorted: PlanTask[], runs: (task: PlanTask) => boolean): TestFirstGroup[] {
  const positions = new Map(sorted.flatMap((task, index) => (runs(task) ? [[task.id, index]] : [])));
  const groups: TestFirstGroup[] = [];
  const seeds = new Set<string>();
  let start = 0;
  let end = -1;
  let unpaired = false;
  for (const [index, task] of sorted.entries()) {
    if (!runs(task)) continue;
    if (task.kind === "failing-tests") {
      if (!seeds.size) start = index;
      seeds.add(task.id);
      unpaired ||= !task.passesWith;
      for (const id of task.passesWith ?? []) {
        const position = positions.get(id) ?? -1;
        if (position > index) seeds.add(id);
        end = Math.max(end, position);
      }
    } else if (unpaired && task.kind === "build") {
      seeds.add(task.id);
      unpaired = false;
    }
    if (seeds.size && !unpaired && index >= end) {
      groups.push(enclose(sorted.slice(start, index + 1), seeds, runs));
      seeds.clear();
    }
  }
  return groups;
}

function enclose(span: PlanTask[], seeds: Set<string>, runs: (task: PlanTask) => boolean): TestFirstGroup {
  const after = new Set(seeds);
  for (const task of span) if (task.edges.some(({ on }) => after.has(on))) after.add(task.id);
  const before = new Set(seeds);
  for (const task of span.toReversed()) if (before.has(task.id)) for (const { on } of task.edges) before.add(on);
  const enclosed = span.filter(({ id }) => after.has(id) && before.has(id));
  return { members: enclosed.filter(runs), between: enclosed.filter((task) => !runs(task)) };
}
