import { expect, test } from "vitest";
import { historyOf } from "../../src/views/history.ts";
import { runTree } from "../../src/views/run-list.ts";
import { timelineOf as chart } from "../../src/views/timeline.ts";

const timelineOf = (view, events, now) => chart(view, historyOf(events), now);

const start = (at, id, task) => ({ type: "step-started", at, id, step: { kind: "turn", role: "builder", task } });
const end = (at, id) => ({ type: "step-ended", at, id, outcome: { kind: "none" } });
const viewOf = (needs, status = "done") => ({
  status,
  lang: "en",
  tasks: Object.entries(needs).map(([id, dependsOn]) => ({ id, dependsOn })),
});
const critical = ({ spans }) => spans.filter((span) => span.critical).map((span) => span.step ?? span.label);

test("the critical path follows the dependency that ended last, not a neighbour that ended with it", () => {
  const events = [start(0, 1, "a"), start(0, 2, "b"), start(0, 3, "c"), end(1000, 1), end(5000, 2), end(5010, 3)];
  const view = viewOf({ a: [], b: [], c: [], d: ["a", "b"] });
  expect(critical(timelineOf(view, [...events, start(5020, 4, "d"), end(6000, 4)]))).toEqual([2, 4]);
});

test("a task that queued for a free agent is held by the step that freed one", () => {
  const events = [start(0, 1, "a"), end(1000, 1), start(1000, 2, "b"), end(2000, 2)];
  expect(critical(timelineOf(viewOf({ a: [], b: [] }), events))).toEqual([1, 2]);
});

test("time spent stopped or crashed is left out, and a running step reaches the present", () => {
  const events = [
    ...[start(0, 1, "a"), end(1000, 1), { type: "stopped", at: 1000 }],
    ...[{ type: "approve", at: 50_000, task: "a" }, { type: "resumed", at: 60_000 }, start(60_000, 2, "a")],
    ...[{ type: "resumed", at: 90_000 }, end(90_000, 2), start(90_000, 3, "a")],
  ];
  const timeline = timelineOf(viewOf({ a: [] }, "running"), events, 92_000);
  expect(timeline.length).toBe(3000);
  expect(timeline.spans.at(-1)).toMatchObject({ from: 1000, to: 3000, state: "running" });
  expect(critical(timeline)).toEqual([1, "waited for you", 2, 3]);
});

test("delegations nest under their parents in the order they started, and an orphan stays in the list", () => {
  const rows = [["orphan", "gone"], ["grandchild", "first"], ["second", "root"], ["first", "root"], ["root"]];
  expect(runTree(rows.map(([id, parent], index) => ({ id, parent, startedAt: -index })))).toMatchObject([
    { id: "orphan" },
    { id: "root", children: [{ id: "first", children: [{ id: "grandchild" }] }, { id: "second" }] },
  ]);
});

test.each([
  ["quality", "passed"],
  ["spec", "failed"],
])("a %s review that says fail for a minor finding is shown as %s, as its gate was", (role, result) => {
  const review = { verdict: "fail", findings: [{ severity: "minor", message: "A long name." }] };
  const events = [
    { ...start(0, 1, "a"), step: { kind: "turn", purpose: "review", role, gate: role, task: "a" } },
    { ...end(10, 1), outcome: { kind: "turn", result: { kind: "review", review } } },
    { type: "gate-judged", at: 10, gate: role, verdict: { passed: result === "passed" }, review: { findings: [] } },
  ];

  expect(timelineOf(viewOf({ a: [] }), events).spans[0].result).toBe(result);
});
