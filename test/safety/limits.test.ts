// @module-tag slow
import { expect, onTestFinished, test, vi } from "vitest";
import { sleptMs } from "../../src/clock.ts";
import { planOf, statuses } from "../support/project.ts";
import { projectWith, rejection } from "./in-process.ts";

/** Moves the clock on a second at a time, since one long jump would count as sleep. */
function passAwake(seconds) {
  const { now } = Date;
  let passed = 0;
  vi.spyOn(Date, "now").mockImplementation(() => now() + passed * 1000);
  for (; passed < seconds; passed++) sleptMs();
}

test("a task whose turns all run out of time is blocked after two takeovers, and the others go on", async () => {
  const script = ({ role, task, write, hang, says, prompt }) => {
    if (role !== "builder" || task !== "2") return;
    if (prompt.includes("Your turn was stopped")) return says({ status: "blocked", summary: "Still at it." });
    return write({ "2.txt": "Begun.\n" }) ?? hang();
  };
  const p = projectWith(script, { plan: planOf("", "", "Depends on: 2") });
  const result = await p.run({ turnTimeout: "200ms" });

  expect(statuses(result)).toEqual({ 1: "landed", 2: "blocked", 3: "pending" });
  expect(new Set(p.calls("builder", "2").map(({ session }) => session)).size).toBe(3);
  expect(await result.run.diff("2")).toContain("+Begun.");
  expect((await p.resume(result.run)).status).toBe("failed");
  expect(p.calls("builder", "2")).toHaveLength(6);
});

test.each([
  ["tokens", { cacheRead: 1500 }, { maxTokens: 1000 }, { maxTokens: 2000 }, "--max-tokens"],
  ["cost", { cost: 1.5 }, { maxCost: 1 }, { maxCost: 2 }, "--max-cost"],
  ["running time", {}, { maxTime: "3m" }, { maxTime: "1h" }, "--max-time"],
])("the limit on %s stops a running turn, outlasts a resume, and can be raised", async (_, usage, low, high, flag) => {
  let raised = false;
  onTestFinished(() => vi.restoreAllMocks());
  const p = projectWith(({ use, write, hang }) => {
    if (raised) return;
    passAwake(240);
    return use(usage) ?? write({ "half.txt": "Half.\n" }) ?? hang();
  });
  const stopped = await p.run(low);
  expect(stopped).toMatchObject({ status: "failed", tasks: [{ detail: expect.stringContaining(flag) }] });

  const again = await p.resume(stopped.run);
  expect(again.status).toBe("failed");
  expect(p.calls("builder")).toHaveLength(1);

  raised = true;
  expect((await p.resume(again.run, high)).status).toBe("done");
  expect(p.calls("builder")[1].resume).toBeDefined();
  expect(p.filesOn()).toContain("half.txt");
});

test("the cost limit counts all the turns that run at once", { tags: "sample" }, async () => {
  const p = projectWith(({ use, hang }) => use({ cost: 0.6 }) ?? hang(), { plan: planOf("", "") });
  const result = await p.run({ maxCost: 1 });

  expect(statuses(result)).toEqual({ 1: "blocked", 2: "blocked" });
  expect(result.usage.cost).toBe(1.2);
});

test("the person is told when an agent's turns cannot count towards the cost limit", async () => {
  const { notices } = await projectWith(({ use }) => use({ input: 10 })).run({ maxCost: 1 });

  expect(notices).toEqual([expect.stringContaining("--max-cost cannot count")]);
});

test("a task's Budget lowers a limit and cannot raise one", async () => {
  const plan = planOf("Budget: 100 tokens", "Budget: 9000 tokens");
  const p = projectWith(({ task, use, hang }) => use({ input: task === "1" ? 100 : 1000 }) ?? hang(), { plan });

  expect(statuses(await p.run({ maxTokens: 1000 }))).toEqual({ 1: "blocked", 2: "blocked" });
});

test("the token limit also holds for the final review, which belongs to no task", async () => {
  const p = projectWith(({ role, use, hang }) => (role === "final" ? (use({ input: 2000 }) ?? hang()) : undefined));
  const { final } = await p.run({ maxTokens: 1000 });

  expect(final).toMatchObject({ status: "failed", reason: expect.stringContaining("1000 tokens") });
});

test("fix rounds are counted across resumes, and a higher limit goes on from there", async () => {
  const p = projectWith(({ role, n, says }) => (role === "spec" && n < 3 ? says(rejection()) : undefined));
  const stopped = await p.run({ maxRounds: 1 });
  expect(stopped.tasks[0]).toMatchObject({ status: "blocked", detail: expect.stringContaining("--max-rounds") });

  const again = await p.resume(stopped.run);
  expect(p.calls("builder")).toHaveLength(2);
  expect((await p.resume(again.run, { maxRounds: 2 })).status).toBe("done");
  expect(p.calls("builder")).toHaveLength(3);
});

test("no more agents are at work than --jobs allows", { tags: "sample" }, async () => {
  const p = projectWith(({ hang }) => hang(), { plan: planOf("", "", "") });
  const run = await p.start({ jobs: 2 });
  await vi.waitUntil(() => p.calls("builder").length === 2, 60_000);

  expect(statuses(run.view())).toEqual({ 1: "building", 2: "building", 3: "pending" });
  await run.cancel();
});

test("a test command that floods its output and hangs is stopped, and its builder gets the end", async () => {
  const p = projectWith(() => undefined);
  const flood = "yes noise | head -c 20000000; echo FAILED at $((6 * 7)); sleep 300";
  const result = await p.run({ test: `! grep -s 'turn 1' 1.txt || { ${flood}; }`, commandTimeout: "4s" });

  expect(result.status).toBe("done");
  const { prompt } = p.calls("builder")[1];
  expect(prompt).toMatch(/FAILED at 42\s+\[Stopped at the time limit of 4 s\]/);
  expect(prompt.length).toBeLessThan(30_000);
});
