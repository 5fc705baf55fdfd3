import { expect, test } from "vitest";
import { ids, read } from "./plans.ts";

const F = "```";

test("headings and boxes in a fence or a comment are text", () => {
  const plan = read(
    "## Task 1: A",
    "- [x] a",
    `${F}md`,
    "## Task 2: quoted",
    "- [ ] quoted",
    F,
    "<!--",
    "## Task 3: old",
    "-->",
  );

  expect(plan.tasks).toMatchObject([{ id: "1", done: true, text: expect.stringContaining("Task 2: quoted") }]);
});

test("a quoted plan with the same ids adds nothing", () => {
  const quoted = ["````md", "## Task 1: x", `${F}sh`, "ls", F, "## Task 2: y", "## Task 3: z", "````"];

  expect(read("## Task 1: A", ...quoted, "## Task 2: B").tasks.map((task) => task.title)).toEqual(["A", "B"]);
});

test.each([
  ["nothing", []],
  ["a fence with a language", [`${F}js`, "b()", F]],
  ["a bare fence", [F, "b()", F]],
])("an unclosed fence hides no task when %s follows", (_, later) => {
  const plan = read(
    "## Task 1: A",
    `${F}sh`,
    "# comment",
    "## Task 2: B",
    ...later,
    "## Task 3: C",
    "## Notes",
    "End.",
  );

  expect(ids(plan)).toEqual(["1", "2", "3"]);
  expect(plan.tasks[0].text).toContain("# comment");
  expect(plan.context).toContain("End.");
});

test("an unclosed fence hides no checklist item", () => {
  expect(ids(read("- [ ] T001 A", `  ${F}js`, "- [ ] T002 B", "- [ ] T003 C"))).toEqual(["T001", "T002", "T003"]);
});

test.each([`${F}sh`, F])("a fence nested at equal length (%s) does not cut its task short", (inner) => {
  const readme = [`${F}markdown`, "# Usage", "", inner, "# install", F, "", "## Options", F];
  const plan = read("## Task 1: A", ...readme, "Then commit.", "## Task 2: B");

  expect(ids(plan)).toEqual(["1", "2"]);
  expect(plan.tasks[0].text).toContain("Then commit.");
});

test("a stray fence does not hide an unticked step", () => {
  const plan = read("## Task 1: A", "- [x] a", F, "", "- [ ] b", `${F}sh`, "ls", F, "## Task 2: B");

  expect(plan.tasks.map((task) => task.done)).toEqual([false, false]);
});
