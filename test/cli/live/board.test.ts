import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { drawBoard, drawInput, HEADER_LINES } from "../../../src/cli/live/frame.ts";
import { boardOf } from "../../../src/views/board.ts";
import { currentAction } from "../../../src/views/standing.ts";

const usage = { turns: 2, cost: 1.5, knownCost: 1.5 };
const viewOf = (tasks) => ({
  title: "A plan",
  status: "running",
  branch: "deputant/plan",
  elapsed: 100_000,
  preparing: [],
  usage,
  tasks: tasks.map((task, index) => ({
    id: `${index + 1}`,
    title: "Parse dates",
    round: 0,
    ms: 0,
    usage,
    standing: task.status,
    ...task,
  })),
});
const turn = { id: 1, role: "builder", agent: "claude:sonnet", startedAt: 0, fixing: true };
const draw = (board, columns) => drawBoard(board, columns).map((line) => stripVTControlCharacters(line));

test("a task at work shows its round, agent, time and cost, the tool that still runs, and how long it has been quiet", () => {
  const action = currentAction([
    { type: "tool-start", id: "a", name: "Bash", input: "npm\x1b[2J test", at: 1000 },
    { type: "tool-start", id: "b", name: "Read", input: "a.ts", at: 2000 },
    { type: "tool-end", id: "b", at: 45_000 },
  ]);

  const lines = draw(
    boardOf(viewOf([{ status: "building", round: 1, turn }]), () => action, 10, 90_000),
    79,
  );

  expect(lines[3]).toMatch(/^▸ 1 +fixing +Parse dates +1m 30s +\$1\.50$/);
  expect(lines[4].trim()).toBe("└ claude:sonnet · fix round 2 · quiet for 45s · Bash npm test");
});

test("any run fits any window, and a task at work is the last to be left out", () => {
  const text = fc.string({ unit: fc.constantFrom("a", " ", "請", "👩‍💻", "é", "\n", "\t", "\x1b[31m"), maxLength: 60 });
  const status = fc.constantFrom("pending", "landed", "skipped", "blocked", "building");
  const tasks = fc.array(fc.record({ status, title: text, detail: text }), { minLength: 1, maxLength: 30 });
  const window = [fc.integer({ min: 30, max: 130 }), fc.integer({ min: 0, max: 12 })];

  fc.assert(
    fc.property(tasks, text, ...window, (all, typed, columns, room) => {
      const view = viewOf(all.map((task) => (task.status === "building" ? { ...task, turn } : task)));
      const board = boardOf(view, () => ({ text: typed, at: 0 }), room, 5000);
      const lines = draw(board, columns);
      const input = drawInput({ before: typed, after: typed }, columns);

      expect(lines.length).toBeLessThanOrEqual(HEADER_LINES + room);
      for (const line of [...lines, input.line]) expect(stringWidth(line)).toBeLessThanOrEqual(columns);
      const atWork = (list) => list.filter((task) => task.status === "building").length;
      expect(atWork(board.rows)).toBeGreaterThanOrEqual(Math.min(atWork(all), room - 1));
    }),
    { seed: 1, numRuns: 40 },
  );
});
