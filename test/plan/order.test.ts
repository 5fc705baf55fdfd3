import { expect, test } from "vitest";
import { criticalPath, filesOverlap, remainingPaths, topological, waves } from "../../src/plan/graph.ts";
import { readPlan } from "../../src/plan/read.ts";
import { order, read } from "./plans.ts";

const free = (count) => Array.from({ length: count }, (_, at) => `## Task ${at + 1}: A\nDepends on: none`);

test.each([
  ["Depends on: 1, 3", "5<1,3"],
  ["**Depends on:** Tasks 1–3", "5<1,2,3"],
  ["depends on：Task １ and #2", "5<1,2"],
  ["Depends on: Task 2 (the v3 parser, 4 files)", "5<2"],
  ["Depends on: Task 2 — for its 3 exports", "5<2"],
  ["Depends on:\n- Task 1\n- Task 4", "5<1,4"],
  ["Dependencies: None", "5"],
  ["Depends on: none (runs in parallel with Task 4)", "5"],
  ["Dependencies: zod 4", "5<1,2,3,4"],
  ["Depends on: Task 1 and the database work", "5<1,2,3,4"],
  ["Depends on: PR #123", "5<1,2,3,4"],
  ["Depends on: Phase 1", "5<1,2,3,4"],
  ["", "5<1,2,3,4"],
])("%j orders its task as %s", (field, expected) => {
  expect(order(read(...free(4), "## Task 5: B", field).tasks.slice(4))).toBe(expected);
});

test("depending on a later task is no cycle", () => {
  expect(order(read("## Task 1: A\nDepends on: 3\n## Task 2: B\n## Task 3: C").tasks)).toBe("1<3 2<1 3");
});

test("depending on a parent waits for all of its tasks", () => {
  const plan = read("- [ ] 1. P\n- [ ] 1.1 A\n- [ ] 1.2 B\n- [ ] 2. C\n  - Depends on: 1");

  expect(plan.tasks[2].edges.map((edge) => edge.on)).toEqual(["1.1", "1.2"]);
});

test("what a step depends on adds to its section's order, and never loosens it", () => {
  const plan = read(
    "## 1. A\n- [ ] 1.1 a\n- [ ] 1.2 b\n  - Depends on: 1.1",
    "## 2. B\n- [ ] 2.1 a\n  - Depends on: none\n- [ ] 2.2 b",
    "## 3. C\n- [ ] 3.1 a\n  - Depends on: 1.2",
    "## Order\n2.1 blocks 1.2",
  );

  expect(order(plan.tasks)).toBe("1 2<1 3<1,2");
  expect(plan.tasks[2].edges[0]).toMatchObject({ on: "1", reason: "stated" });
});

test("what a step says of whole tasks binds like any dependency", () => {
  const second = "## Task 2: B\nDepends on: none";

  expect(order(read("## Task 1: A\n- [ ] a\n  - Depends on: Task 2", second).tasks)).toBe("1<2 2");
  expect(order(read("## Task 1: A", second, "- [ ] a\n  - Depends on: the database work").tasks)).toBe("1 2<1");
  expect(() => read("## Task 1: A\n- [ ] a\n  - Depends on: Task 9")).toThrow("task 9, which does not exist");
});

test("a task's id comes before a step's", () => {
  expect(order(read("## Task 1: A\n- [ ] T2 a", "## Task 2: B", "## Task 3: C\nDepends on: T2").tasks)).toBe(
    "1 2<1 3<2",
  );
});

test("depending on a sub-task waits for its task", () => {
  const first = "## Task 1: A\n### Task 1.1: a\n### Task 1.2: b\nDepends on: Task 1.1";

  expect(order(read(first, "## Task 2: B", "## Task 3: C\nDepends on: 1.2").tasks)).toBe("1 2<1 3<1");
  expect(() => read(first, "## Task 2: B\nDepends on: 1.3")).toThrow("task 1.3, which does not exist");
});

test("a record may depend on another by its title or name", () => {
  const tasks = [
    { title: "Add the store", name: "store", depends_on: [] },
    { title: "Add the cache", depends_on: [] },
    { title: "C", depends_on: ["Add the cache", "store"] },
  ];

  expect(order(readPlan(JSON.stringify({ tasks }), "t.json").tasks)).toBe("1 2 3<1,2");
});

test("a trailing section adds to the order", () => {
  const remarks = [
    "## Order",
    "- Task 1 → Task 2",
    "- Task 4 depends on Tasks 2-3",
    "- Task 3 does not depend on Task 1",
  ];

  expect(order(read(...free(4), ...remarks, "- Task 9 blocks Task 3").tasks)).toBe("1 2<1 3 4<2,3");
});

test("parallel markers hold within a phase, unless files are shared or a dependency is stated", () => {
  const plan = read(
    "## One",
    "- [ ] T001 [P] Write src/a.ts",
    "- [ ] T002 [P] Write src/b.ts",
    "- [ ] T003 [P] Extend src/a.ts",
    "- [ ] T004 [P] Write src/c.ts (depends on T002)",
    "## Two",
    "- [ ] T005 [P] Write src/d.ts",
  );

  expect(order(plan.tasks)).toBe("T001 T002 T003<T001 T004<T002 T005<T003,T004");
  expect(plan.tasks[2].edges).toEqual([{ on: "T001", reason: "file", detail: "src/a.ts" }]);
});

test("a folder or a glob shares the files in it", () => {
  const claims = ["src/a.ts", "src/b.ts", "src/*.ts", "src/a.ts", "docs/"];
  const plan = read(...free(5).map((task, at) => `${task}\nFiles: \`${claims[at]}\``));

  expect(order(plan.tasks)).toBe("1 2 3<1,2 4<1,3 5");
  expect(filesOverlap(["src/"], ["src/a.ts"])).toBe(true);
  expect(filesOverlap(["src/**/*.ts"], ["./src/deep/a.ts"])).toBe(true);
  expect(filesOverlap(["src/a.ts", "lib"], ["src/a.tsx", "library/a.ts"])).toBe(false);
});

test("edges stay linear in number", () => {
  const group = "- [ ] [P] a\n".repeat(300);
  const ranges = Array.from({ length: 1000 }, (_, at) => `## Task ${at + 2}: A\nDepends on: 1-${at + 1}`);
  const count = (plan) => plan.tasks.flatMap((task) => task.edges).length;

  expect(count(read("## One", group, "## Two", group))).toBeLessThan(1000);
  expect(count(read("## Task 1: A", ...ranges))).toBeLessThan(55_000);
});

test("paths are measured along the longest chain, however long", () => {
  const chain = Array.from({ length: 5000 }, (_, at) => ({
    id: `${at}`,
    edges: at < 4999 ? [{ on: `${at + 1}` }] : [],
  }));
  const nodes = [...chain, { id: "side", edges: [{ on: "4999" }, { on: "absent" }] }];

  expect(topological(nodes)[0].id).toBe("4999");
  expect(remainingPaths(nodes).get("4999")).toBe(5000);
  expect(criticalPath(waves(nodes))).toEqual(chain.map((node) => node.id).reverse());
  expect(topological([{ id: "a", edges: [{ on: "a" }] }])).toBeUndefined();
});
