import { expect, test } from "vitest";
import { readPlan } from "../../src/plan/read.ts";
import { sameTask, tick } from "../../src/plan/tick.ts";
import { fixture, fixtureNames, read } from "./plans.ts";

const tickIds = (text, ids, name = "plan.md") =>
  tick(
    text,
    name,
    readPlan(text, name).tasks.filter((task) => ids.includes(task.id)),
  );
const NOTHING_TO_TICK = ["antigravity.md", "plan-mode.md"];

test.each(fixtureNames)("%s is ticked task by task, and stays the same plan", (name) => {
  let text = `\uFEFF${fixture(name).replaceAll("\n", "\r\n")}`;
  const { tasks } = readPlan(text, name);
  for (const [at, task] of tasks.entries()) {
    text = tick(text, name, [task]);
    const now = readPlan(text, name).tasks;

    const ticked = (index) => index <= at && !NOTHING_TO_TICK.includes(name);
    expect(now.map((each) => each.done)).toEqual(tasks.map((each, index) => each.done || ticked(index)));
    expect(now.every((each, index) => sameTask(each, tasks[index]))).toBe(true);
  }
});

test("only the task's own boxes change", () => {
  const text = (mark) =>
    `\uFEFF## Task 1: A\r\n* [${mark}] a \r\n\`\`\`\n- [ ] quoted\n\`\`\`\r\n## Task 2: B\n- [ ] b`;

  expect(tickIds(text(" "), ["1"])).toBe(text("x"));
});

test("JSON and YAML keep their layout, quotes and comments", () => {
  const json = (status) =>
    `{"tasks":[{"id":1,"title":"A", "status" :"${status}","subtasks":[{"status":"${status}"}]}]}`;
  const yaml = (state) => `tasks:\n-   title: A # first\n    completed: ${state}  # not yet\n`;
  const cursor = (status) => `---\ntodos:\n- {id: a, content: A, status: '${status}'}\n---\n`;

  expect(tickIds(json("pending"), ["1"], "t.json")).toBe(json("done"));
  expect(tickIds(yaml("false"), ["1"], "t.yaml")).toBe(yaml("true"));
  expect(tickIds(cursor("pending"), ["a"])).toBe(cursor("completed"));
});

test("a parent is ticked with the last of its required tasks", () => {
  const text = "- [ ] 1. P\n- [ ] 1.1 A\n- [ ] 1.2 B\n- [ ]* 1.3 C\n- [ ]* 2. Q\n- [ ]* 2.1 D\n- [ ]* 2.2 E";

  expect(tickIds(text, ["1.1"])).toContain("- [ ] 1. P");
  expect(tickIds(text, ["1.1", "1.2"])).toContain("- [x] 1. P\n- [x] 1.1 A\n- [x] 1.2 B\n- [ ]* 1.3 C");
  expect(tickIds(text, ["2.1"])).toContain("- [ ]* 2. Q");
});

test("another version of the plan is ticked by title, and left alone where it differs", () => {
  expect(tick("- [ ] new\n- [ ] a", "plan.md", [{ id: "1", title: "a" }])).toBe("- [ ] new\n- [x] a");
  expect(tick("- [ ] a\n- [ ] a", "plan.md", [{ id: "2", title: "a" }])).toBe("- [ ] a\n- [x] a");
  expect(tick("- [ ] b", "plan.md", [{ id: "1", title: "a" }])).toBe("- [ ] b");
  expect(tick("{ broken", "t.json", [{ id: "1", title: "a" }])).toBe("{ broken");
});

test("a task that was reworded is not the same task", () => {
  expect(sameTask(read("- [ ] a").tasks[0], read("- [ ] a, twice").tasks[0])).toBe(false);
});
