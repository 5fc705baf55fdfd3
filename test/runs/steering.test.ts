// @module-tag slow
// What a person does to a run that is under way.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, project, statuses } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";

const editPlan = (p, from, to) =>
  writeFiles(p.cwd, { "plan.md": readFileSync(join(p.cwd, "plan.md"), "utf8").replace(from, to) });

test("what one task is told gets a whole new review, and reaches no other task", async () => {
  const p = project({
    plan: planOf("", "Depends on: 1"),
    script: async ({ role, task, n, mark, hang }) =>
      void (role === "quality" && task === "1" && n === 1 && (mark("reviewing") ?? (await hang()))),
  });
  const run = await p.start();
  await p.agent.until("reviewing");
  expect((await p.cli(["tell", "1", "--verbose must stay"])).exitCode).toBe(0);

  expect((await run.result()).status).toBe("done");
  const { prompt } = p.agent.calls("spec", "1")[1];
  expect([prompt.includes("--verbose must stay"), prompt.includes("second look")]).toEqual([true, false]);
  expect(p.agent.calls(undefined, "2").filter((call) => call.prompt.includes("--verbose"))).toEqual([]);
});

test("a task that is out of rounds gets one more when it is told something", { tags: "sample" }, async () => {
  const p = project({ script: ({ role, n, fail }) => (role === "spec" && n === 1 ? fail("No.") : undefined) });
  const { run } = await p.run({ maxRounds: 0 });
  run.request({ type: "tell", task: "1", text: "Do it this way." });

  expect((await p.resume(run)).status).toBe("done");
});

test("a task gets the work of a dependency that was skipped, then retried", async () => {
  const p = project({
    plan: planOf("Approval: required", "Depends on: 1"),
    script: ({ role, task, fs }) =>
      role === "builder" && task === "2" && !fs.existsSync("1.txt")
        ? { status: "question", question: "Where is it?" }
        : undefined,
  });
  const { run } = await p.run();
  run.request({ type: "skip", task: "1" });
  await p.resume(run);
  for (const type of ["retry", "approve"]) run.request({ type, task: "1" });
  run.request({ type: "answer", task: "2", text: "It runs now." });

  expect((await p.resume(run)).status).toBe("done");
});

test("edits by hand and a skip survive an edit that renumbers the plan and widens a task's paths", async () => {
  const p = project({
    plan: planOf("Allowed paths: `1.txt`", ""),
    script: ({ role, task, done }) =>
      role === "builder" ? done({ [`${task}.txt`]: "x" }, { status: "blocked" }) : undefined,
  });
  const { run } = await p.run();
  writeFiles((await run.workspaces())["1"], { "hand.txt": "hours of work" });
  run.request({ type: "retry", task: "1", asIs: true });
  run.request({ type: "skip", task: "2" });
  editPlan(p, "Allowed paths: `1.txt`", "Allowed paths: `1.txt`, `hand.txt`");
  editPlan(p, "Task 2:", "Task 3:");
  editPlan(p, "Task 1:", "Task 2:");

  expect(statuses(await p.resume(run))).toEqual({ 2: "landed", 3: "skipped" });
  expect([p.read("hand.txt"), p.read("1.txt"), p.agent.calls("builder").length]).toEqual(["hours of work", "x", 2]);
});

test("a task that --only leaves out for a while keeps its work and its question", async () => {
  const p = project({
    plan: planOf("", ""),
    script: ({ role, task, n, done }) =>
      role === "builder" && task === "1" && n === 1
        ? done({ "half.txt": "x" }, { status: "question", question: "Which?" })
        : undefined,
  });
  const { run } = await p.run();
  await p.resume(run, { only: ["2"] });

  expect((await p.resume(run, { only: ["1-2"] })).tasks[0]).toMatchObject({ status: "waiting", question: "Which?" });
  expect(await run.diff("1")).toContain("half.txt");
});
