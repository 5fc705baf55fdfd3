import { expect, test } from "vitest";
import { advise } from "../../src/plan/advice.ts";
import { findOpenPoints } from "../../src/plan/open-points.ts";
import { drawOrder } from "../../src/plan/picture.ts";
import { fixture, read } from "./plans.ts";

test("independent tasks are worth delegating", () => {
  expect(advise(read(fixture("superpowers.md")))).toMatchObject({
    verdict: "delegate",
    waves: [["1", "2"], ["3"]],
    criticalPath: ["1", "3"],
    agentCalls: 11,
  });
});

test.each([
  ["- [ ] Fix a typo", "by-hand", "one tiny change"],
  ["- [ ] Add a to src/x.js\n- [ ] Add b to src/x.js", "by-hand", "tightly coupled"],
  ["- [x] Done", "by-hand", "No task is left"],
  ["## Task 1: A\n## Task 2: B\nDepends on: 1", "serial", "needs the one before"],
  ["## Task 1: A\nDatabase: TBD\n## Task 2: B", "settle-first", "Line 2"],
])("%j is advised as %s", (text, verdict, reason) => {
  expect(advise(read(text))).toMatchObject({ verdict, reasons: [expect.stringContaining(reason)] });
});

test("finished tasks cost nothing, and the order passes through them", () => {
  expect(advise(read("- [ ] a\n- [x] b\n- [ ] c"))).toMatchObject({ waves: [["1"], ["3"]], agentCalls: 8 });
});

test("batching is suggested when it would halve the calls", () => {
  expect(advise(read("- [ ] a\n".repeat(10)))).toMatchObject({ agentCalls: 32, batchedCalls: 8, suggestBatch: true });
});

test("the terminal picture groups each wave", () => {
  expect(drawOrder(read(fixture("superpowers.md")), "terminal").split("\n")).toEqual([
    "┌ 1  Add the greeting",
    "└ 2  Add the farewell",
    "─ 3  Export both  ← 1, 2",
  ]);
});

test("a title stays text, and fits the terminal", () => {
  const plan = read(`- [x] \u001b[2J"] --> <b>x`, `- [ ] ${"長".repeat(60)}`);

  expect(drawOrder(plan, "terminal")).toBe(`─ 1   [2J"] --> <b>x (done)\n─ 2  ${"長".repeat(34)}…  ← 1`);
  expect(drawOrder(plan, "mermaid")).toContain('t1["1: #91;2J#34;#93; --#62; #60;b#62;x #40;done#41;"]');
  expect(drawOrder(plan, "mermaid")).toContain("t1 -.-> t2");
  expect(drawOrder(read("- [ ] A \u{1F469}\u200d\u{1F527}"), "terminal")).toBe("─ 1  A \u{1F469}\u200d\u{1F527}");
});

test.each([
  ["Storage: TBD", [1]],
  ["Sign in by [NEEDS CLARIFICATION: which way?]", [1]],
  ["保存先は未定", [1]],
  ["## Open questions\n\n- Which port?\n- [x] Which host?\n\n## Steps\n- Go", [3]],
  ["**Open questions:**\n- Which port?\n\nThen build it.", [2]],
  ["Open questions: which port?", [1]],
  ["Open questions: none", []],
  ["## Open Questions\n\nNone.", []],
  ["## Open Questions\n### Resolved during planning\n- The port is 80", []],
  ["Show `TBD` in empty cells.\n```\nTBD\n```", []],
  ['Show "TBD" in empty cells', []],
  ["- No TBD or NEEDS CLARIFICATION remains", []],
  ["未定義の変数を検出する", []],
  ["Add a TODO list", []],
])("%j has open points on lines %j", (text, lines) => {
  expect(findOpenPoints(text).map((point) => point.line)).toEqual(lines);
});
