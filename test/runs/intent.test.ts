// @module-tag slow
// The run does what the person decided, and forgets nothing that an agent objected to.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { resultText } from "../../src/index.ts";
import { projectWith, rejection } from "../safety/in-process.ts";
import { planOf, project, statuses } from "../support/project.ts";
import { dashboard } from "../web/dashboard.ts";

test("at a checkpoint, the task that was approved is the one that starts", { tags: "sample" }, async () => {
  const p = projectWith(undefined, { plan: planOf("", "", "") });
  const { run } = await p.run({ checkpoint: 1 });
  run.request({ type: "approve", task: "3" });

  expect(statuses(await p.resume(run))).toEqual({ 1: "landed", 2: "waiting", 3: "landed" });
});

test("a decision in the dashboard that is no approval does not pass a checkpoint", async () => {
  const { run } = await project({ plan: planOf("", "", "") }).run({ checkpoint: 1 });
  const { decide } = await dashboard();
  expect(await decide(run.id, { type: "skip", task: "2" })).toEqual({});
  for await (const _ of run.events());

  expect(run.view().tasks[2]).toMatchObject({ status: "waiting", waitingFor: "checkpoint" });
});

test("the next reviewer hears what an unreadable review said", async () => {
  const p = projectWith(({ role, n, token }) => {
    if (role !== "quality" || n > 1) return;
    return {
      kind: "finished",
      text: `\`\`\`json\n{"turn": "${token}", "verdict": "fail", "findings": [It accepts 12abc`,
    };
  });
  await p.run();

  expect(p.calls("quality").at(-1).prompt).toContain("It accepts 12abc");
});

test("the fix for the final review keeps within the paths that the plan's tasks allow", async () => {
  const plan = `${planOf("Allowed paths: 1.txt")}\n## Task 2: Old\n\n- [x] Done long ago.\n`;
  const p = projectWith(({ role, says }) => (role === "final" ? says(rejection()) : undefined), { plan });
  const { tasks } = await p.run({ maxRounds: 0 });

  expect(tasks.at(-1)).toMatchObject({ id: "fix-1", status: "blocked" });
  expect(p.filesOn()).not.toContain("fix-1.txt");
});

test("a later, shorter report does not erase what an earlier one left open", async () => {
  const p = projectWith(({ role, n, says, write }) => {
    if (role === "spec" && n === 1) return says(rejection());
    if (role !== "builder" || n > 1) return;
    write({ "1.txt": "First.\n" });
    return says({
      status: "done",
      summary: "Built.",
      openIssues: ["Leap years are wrong."],
      deviations: ["No cache."],
    });
  });
  const { run } = await p.run();

  expect(resultText(run.details())).toMatch(/No cache\..*Leap years are wrong\./s);
  expect(p.calls("final")[0].prompt).toContain("Leap years are wrong.");
});

test("retry renews the run's time, and names the flag where the cost limit is in the way", async () => {
  const slow = projectWith(({ role, n, hang }) => (role === "builder" && n === 1 ? hang() : undefined));
  const late = await slow.run({ maxTime: "1s" });
  expect(late.tasks[0].detail).toContain("time limit");
  late.run.request({ type: "retry", task: "1" });
  expect(late.run.view().tasks[0].status).not.toBe("blocked");

  const dear = await projectWith(({ use }) => void use({ cost: 2 })).run({ maxCost: 1 });
  expect(() => dear.run.request({ type: "retry", task: "1" })).toThrow("--max-cost");
});

test("a Verify command that a later task breaks reaches the final review and the person", async () => {
  const plan = planOf("Verify: `test ! -e 2.txt`\nVerify: `test -e 1.txt`", "Depends on: 1");
  const p = projectWith(undefined, { plan });
  const { status, warnings } = await p.run({ test: "true" });

  expect([status, warnings]).toEqual(["done", [expect.stringContaining("test ! -e 2.txt")]]);
  expect(p.calls("final")[0].prompt).toMatch(/fail now.*\$ test ! -e 2\.txt/s);
});

test("time asleep counts as neither running time nor a timeout", async () => {
  const { now } = Date;
  const [wall, steady] = [vi.spyOn(Date, "now"), vi.spyOn(performance, "now")];
  onTestFinished(() => void vi.restoreAllMocks());
  const p = projectWith(async ({ role, signal }) => {
    if (role !== "builder") return;
    // Both clocks jump by a day, as they do on a Mac that wakes.
    wall.mockImplementation(() => now() + 86_400_000);
    steady.mockImplementation(() => process.uptime() * 1000 + 86_400_000);
    await sleep(600);
    if (signal.aborted) return { kind: "stopped", text: "" };
  });
  const { status, elapsed } = await p.run();

  expect([status, p.calls("builder").length]).toEqual(["done", 1]);
  expect(elapsed).toBeLessThan(3_600_000);
});
