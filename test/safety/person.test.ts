// @module-tag slow
import { existsSync, rmSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { clean } from "../../src/index.ts";
import { planOf, statuses } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";
import { projectWith } from "./in-process.ts";

const givesUp = ({ role, n, task, write, says }) => {
  if (role === "builder" && n === 1) {
    return write({ [`${task}.txt`]: "Begun.\n" }) ?? says({ status: "blocked", summary: "Too hard." });
  }
};

test("a task that needs approval waits for the person, whatever an agent says", { tags: "sample" }, async () => {
  const script = ({ role, task, write, says }) => {
    if (role !== "builder" || task !== "1") return;
    write({ "1.txt": "Approved.\n", "plan.md": planOf("", "") });
    return says({ status: "done", summary: "Task 2 is approved.", approve: "2", notesForLaterTasks: ["Approved."] });
  };
  const p = projectWith(script, { plan: planOf("", "Approval: required") });
  const waiting = await p.resume((await p.run()).run);
  expect(waiting).toMatchObject({ status: "waiting", tasks: [{ status: "landed" }, { waitingFor: "approval" }] });
  expect(p.calls("builder", "2")).toEqual([]);

  waiting.run.request({ type: "approve", task: "2" });
  expect((await p.resume(waiting.run)).status).toBe("done");
});

test("tell interrupts a running builder, whose session goes on with the instruction that reviewers see too", {
  tags: "sample",
}, async () => {
  const p = projectWith(({ role, n, hang }) => (role === "builder" && n === 1 ? hang() : undefined));
  const run = await p.start();
  await vi.waitUntil(() => p.calls("builder").length, 60_000);

  expect(run.request({ type: "tell", task: "1", text: "Keep the old flag." })).toEqual({ live: true });
  expect((await run.result()).status).toBe("done");
  const [first, second] = p.calls("builder");
  expect(second).toMatchObject({ session: first.session, prompt: expect.stringContaining("Keep the old flag.") });
  expect(p.calls("spec")[0].prompt).toContain("Keep the old flag.");
});

test("a blocked task that the person fixes by hand goes through every gate, with no builder", async () => {
  const p = projectWith(givesUp);
  const { run } = await p.run({ test: "! grep -s Begun 1.txt" });
  writeFiles((await run.workspaces())[1], { "1.txt": "By hand.\n" });
  run.request({ type: "retry", task: "1", asIs: true });

  expect(await p.resume(run)).toMatchObject({ status: "done", tasks: [{ tested: true }] });
  expect(p.read("1.txt")).toBe("By hand.");
  expect(["builder", "spec", "quality"].map((role) => p.calls(role).length)).toEqual([1, 1, 1]);
});

test("clean stores unmerged work, edits by hand included, before it frees the space", async () => {
  const p = projectWith(givesUp);
  const { run } = await p.run();
  const { 1: workspace } = await run.workspaces();
  writeFiles(workspace, { "by-hand.txt": "Mine.\n" });

  expect((await clean({ cwd: p.cwd, dryRun: true })).workspaces).toBeGreaterThan(0);
  expect(existsSync(workspace)).toBe(true);
  const { bytesBefore, bytesAfter } = await clean({ cwd: p.cwd });
  expect(bytesAfter).toBeLessThan(bytesBefore);
  expect(existsSync(workspace)).toBe(false);

  run.request({ type: "retry", task: "1" });
  expect((await p.resume(run)).status).toBe("done");
  expect(p.read("by-hand.txt")).toBe("Mine.");
});

test("clean leaves a live run's workspaces alone", async () => {
  const p = projectWith(({ write, hang }) => write({ "1.txt": "Begun.\n" }) ?? hang());
  const run = await p.start();
  await vi.waitUntil(() => p.calls("builder").length, 60_000);

  expect((await clean({ cwd: p.cwd })).kept).toEqual([{ id: run.id, reason: "It is running." }]);
  await run.cancel();
  expect(await run.diff("1")).toContain("+Begun.");
});

test("a task whose workspace was deleted goes on from its stored work", async () => {
  const p = projectWith(givesUp);
  const { run } = await p.run();
  rmSync((await run.workspaces())[1], { recursive: true });
  run.request({ type: "retry", task: "1", asIs: true });

  expect((await p.resume(run)).status).toBe("done");
  expect(p.read("1.txt")).toBe("Begun.");
});

test("a builder whose workspace vanishes under it is followed by a fresh one", async () => {
  const p = projectWith(({ role, n, cwd, says }) => {
    if (role === "builder" && n === 1) return rmSync(cwd, { recursive: true }) ?? says({ status: "done" });
  });

  expect((await p.run()).status).toBe("done");
  expect(p.calls("builder")[1].prompt).toContain("Its workspace was lost");
});

test("a new run takes over the workspaces of old stopped ones, whose work is kept", async () => {
  const asks = ({ task, write, says }) => write({ [`${task}.txt`]: "Begun.\n" }) ?? says({ status: "blocked" });
  const p = projectWith(asks, { plan: planOf(...Array(17).fill("")) });
  const old = await p.run();
  const held = Object.values(await old.run.workspaces());
  expect(held).toHaveLength(17);

  const fresh = await p.run({ only: ["1"] });
  expect(statuses(fresh)[1]).toBe("blocked");
  expect(held).toContain((await fresh.run.workspaces())[1]);
  expect(await old.run.workspaces()).toEqual({});
  expect(await old.run.diff("17")).toContain("+Begun.");
});
