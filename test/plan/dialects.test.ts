import { describe, expect, test } from "vitest";
import { readPlan } from "../../src/plan/read.ts";
import { tick } from "../../src/plan/tick.ts";
import { fixture, fixtureNames, ids, order, read } from "./plans.ts";

test.each([
  ["superpowers.md", "task-sections", "1 2 3<1,2"],
  ["ralphex.md", "task-sections", "1 2<1 3<2"],
  ["chinese.md", "task-sections", "1 2<1"],
  ["japanese.md", "plan-mode", "1 2"],
  ["spec-kit.md", "spec-kit", "T001 T002<T001 T003<T002 T004<T001,T003 T005<T001,T003"],
  ["kiro.md", "kiro", "1.1 1.2<1.1 2<1.2 2.1<2"],
  ["openspec.md", "openspec", "1 2<1"],
  ["task-master.json", "task-master", "1 2<1"],
  ["ralph.json", "ralph", "US-001 US-002<US-001"],
  ["ralphy.yaml", "ralphy", "1 2 3<1,2"],
  ["cursor.md", "cursor", "slugify unique<slugify"],
  ["antigravity.md", "antigravity", "1 2<1"],
  ["plan-mode.md", "plan-mode", "1 2<1"],
  ["checklist.md", "checklist", "1 2<1 3<2"],
  ["gsd.md", "gsd", "1 2<1"],
  ["exec-plan.md", "exec-plan", "1 2<1 3<2"],
  ["table.md", "table", "T1 T2 T3<T1,T2"],
  ["backlog.md", "backlog", "task-7"],
])("%s is read as %s, from a file or from stdin", (name, dialect, expected) => {
  const plan = readPlan(fixture(name), name);

  expect(plan.dialect).toBe(dialect);
  expect(order(plan.tasks)).toBe(expected);
  expect(readPlan(fixture(name), "stdin")).toEqual(plan);
});

describe.each(fixtureNames)("%s", (name) => {
  const text = fixture(name);
  const summary = (saved) =>
    readPlan(saved, name)
      .tasks.map(({ id, done, kind, files, edges }) => [id, done, kind, files, edges.map((edge) => edge.on)].join())
      .join("\n")
      .toLowerCase();

  test("gives the same tasks however it was saved", () => {
    expect(readPlan(`\uFEFF${text.replaceAll("\n", "\r\n")}`, name)).toEqual(readPlan(text, name));
    expect(summary(text.replaceAll("\n", "\r"))).toBe(summary(text));
  });

  if (!name.endsWith(".md")) return;
  test("gives the same tasks under a title or front matter", () => {
    expect(summary(`# Sprint 12\n\nExported today.\n\n${text}`)).toBe(summary(text));
    expect(summary(`---\nauthor: me\n---\n\n${text}`)).toBe(summary(text));
  });
});

test.each([
  "## Task 1: A\n## Task 2: B",
  "# Task 1. A\n### Task 2. B",
  "### **Task 1:** A\n### **Task 2: B**",
  "**Task 1: A**\n\n**Task 2 — B**",
  "## Task 1: A\n\n**Task 2: B**",
  "Task 1: A\n---\n\nTask 2: B\n---",
  "## TASK 1 - A\n## task 2) B",
  "## Ｔａｓｋ　１：A\n## Task ２： B",
  "## タスク1：A\n## タスク 2: B",
  "## 第一步：A\n## 第二步：B",
  "## ✅ Step 1: A\n## Step 2: B ##",
  "## Changes\n### 1. A\n### 2. B",
  "- [ ] Task 1: A\n  - [ ] a step\n- [ ] Task 2: B",
  "1. A\n2. B",
])("headings may vary: %j", (text) => {
  expect(read(text).tasks.map(({ id, title }) => `${id} ${title}`)).toEqual(["1 A", "2 B"]);
});

test("a task keeps the plan's own id, and its sub-tasks", () => {
  const plan = read("## Task 1.2: A", "## Task 3a: B", "## Task 4: C", "### Task 4.1: part of C");

  expect(ids(plan)).toEqual(["1.2", "3a", "4"]);
  expect(plan.tasks[2].text).toContain("part of C");
});

test("numbers that start again in each phase are told apart", () => {
  const plan = read("## Phase 1\n### Task 1: A\n## Phase 2\n### Task 1: B\n### Task 2: C\nDepends on: 1");

  expect(order(plan.tasks)).toBe("1.1 2.1<1.1 2.2<2.1");
});

test("sections after the last task are context", () => {
  const plan = readPlan(fixture("ralphex.md"), "plan.md");

  expect(plan.tasks[2].text).not.toContain("tell the team");
  expect(plan.context).toContain("- [ ] tell the team");
  expect(plan.title).toBe("Add a counter");
});

test("a section is done when it has boxes and all are ticked", () => {
  const plan = read("## Task 1: A\n- [x] a\n- [X] b\n## Task 2: B\n- [x] a\n- [ ] b\n## Task 3: C");

  expect(plan.tasks.map((task) => task.done)).toEqual([true, false, false]);
});

test("a one-line task is given its phase, its parent and its dialect's documents", () => {
  const specKit = readPlan(fixture("spec-kit.md"), "tasks.md");
  const kiro = readPlan(fixture("kiro.md"), "tasks.md");

  expect(specKit.tasks[2].setting).toMatch(/Phase 2[\s\S]*Items can be added[\s\S]*Implementation for User Story 1/);
  expect(specKit.companions).toContain("spec.md");
  expect(kiro.tasks[0].setting).toBe("- [ ] 1. Build the timer");
  expect(kiro.companions).toEqual(["requirements.md", "design.md"]);
});

test("a bold checkbox owns the unindented text below it", () => {
  const plan = read(
    "- [ ] **Unit 1: A**\n\n**Files:**\n- Create: `a.js`\n\n---\n\n- [ ] **Unit 2: B**\n\n**Dependencies:** Unit 1",
  );

  expect(plan.tasks[0].files).toEqual(["a.js"]);
  expect(plan.tasks[1].edges).toMatchObject([{ on: "1", reason: "stated" }]);
});

test("a phase without boxes is not lost among phases that have them", () => {
  expect(read("## Phase 1: A\n- [ ] a\n- [ ] b\n## Phase 2: B\nDo c.").tasks.map((task) => task.title)).toEqual([
    "A",
    "B",
  ]);
});

test("a plan-mode file's work may be under several headings, and is not its next steps", () => {
  const plan = read(
    "## Files to create\n### 1. `a.js`\n## Files to modify\n### 1. `b.js`\n## Next steps\n1. Celebrate",
  );

  expect(plan.tasks.map((task) => task.files)).toEqual([["a.js"], ["b.js"]]);
});

test.each([
  "Status: [x] Blocked",
  "Status: done, but for the tests",
  "Status: [x] Open [ ] Done",
  "### Design review\nStatus: [x] Done",
])("%j does not finish a task", (line) => {
  expect(read("## Task 1: A", line).tasks[0].done).toBe(false);
});

test("a section without steps is done by its status box, and ticked there", () => {
  const text =
    "## Task 1: A\n- **状態**: [x] 完了\n## Task 2: B\n**Status:** [ ]\n## Task 3: C\nStatus: [ ] Open [x] Shut";
  const { tasks } = read(text);

  expect(tasks.map((task) => task.done)).toEqual([true, false, false]);
  expect(tick(text, "plan.md", tasks)).toBe(text.replace("** [ ]", "** [x]"));
});

test("tasks between two rules are not front matter", () => {
  expect(ids(read("---", "status: draft", "## Task 1: A", "---", "## Task 2: B"))).toEqual(["1", "2"]);
});

test("a log that repeats spec-kit ids adds no tasks", () => {
  expect(ids(read("## Setup\n- [ ] T001 A\n- [ ] T002 B\n## Execution log\n- [x] T001 went well"))).toEqual([
    "T001",
    "T002",
  ]);
});

test("Antigravity claims a file only where its path in the repository is known", () => {
  expect(readPlan(fixture("antigravity.md"), "plan.md").tasks.map((task) => task.files)).toEqual([
    ["src/colours.js"],
    [],
  ]);
});

test("of several Task Master tags, the first with work left runs, and the rest are optional", () => {
  const list = (status) => ({
    tasks: [
      { id: 1, title: "A", status, dependencies: [] },
      { id: 2, title: "B", status, dependencies: ["1.3"] },
    ],
  });
  const { tasks } = readPlan(
    JSON.stringify({ master: list("done"), auth: list("pending"), ui: list("pending") }),
    "t.json",
  );

  expect(order(tasks)).toBe("1 2<1 auth:1 auth:2<auth:1 ui:1 ui:2<ui:1");
  expect(tasks.filter((task) => task.optional).map((task) => task.id)).toEqual(["ui:1", "ui:2"]);
});

test("what stands beside Task Master's tags is context", () => {
  const tag = { tasks: [{ id: 1, title: "A", status: "pending" }] };

  for (const tags of [{ master: tag }, { master: tag, ui: tag }]) {
    expect(readPlan(JSON.stringify({ rules: "Use UTC.", ...tags }), "t.json").context).toBe("rules: Use UTC.");
  }
});

test("a record's text has all that it says, subtasks included", () => {
  const plan = readPlan(fixture("task-master.json"), "tasks.json");

  expect(plan.tasks[0].text).toMatch(/Turn "1.50" into cents[\s\S]*Reject negative amounts/);
  expect(plan.context).toContain("A small ledger");
});

test("Ralph's stories are ordered by priority", () => {
  const userStories = [2, 1].map((priority, at) => ({ id: `S${at}`, title: "A", priority, passes: false }));

  expect(order(readPlan(JSON.stringify({ userStories }), "prd.json").tasks)).toBe("S0<S1 S1");
});

test("documents that the plan sends its reader to are references", () => {
  const plan = read(
    "Spec: `~/notes/spec.md`, [design](../design.md), [web](https://a.test/b.md)",
    "- [ ] Write docs/new.md",
  );

  expect(plan.references).toEqual(["~/notes/spec.md", "../design.md"]);
});
