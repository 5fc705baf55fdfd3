// @module-tag slow
import { Readable } from "node:stream";
import { describe, expect, test, vi } from "vitest";
import { delegate } from "../../src/index.ts";
import { reconfigure } from "../../src/runs/start/configure.ts";
import { openTools } from "../../src/tools/toolbox.ts";
import { planOf, project, statuses } from "../support/project.ts";
import { commitFiles, writeFiles } from "../support/scratch.ts";

describe("the project's settings", () => {
  const files = { "deputant.json": '{ "test": "test ! -f 1.txt", "maxRounds": 0, "commandTimeout": "1m" }' };

  test("a switch of branch changes neither the test command nor the plan, until the person reloads", {
    tags: "sample",
  }, async () => {
    const p = project({ plan: planOf("An older wording.") });
    p.git("branch", "hotfix");
    commitFiles(p.cwd, { ...files, "plan.md": planOf("Approval: required") });
    const { run } = await p.run();
    p.git("switch", "-q", "hotfix");
    run.request({ type: "approve", task: "1" });

    expect(await p.resume(run)).toMatchObject({
      status: "failed",
      notices: [expect.stringMatching(/deputant.json now differs.*test, maxRounds, commandTimeout/)],
    });
    run.request({ type: "retry", task: "1" });
    expect((await p.cli(["resume", "--reload-settings"])).exitCode).toBe(0);
  });

  test("a run stored without a copy of the file keeps what it gave, even if the file is now broken", async () => {
    const p = project({ files, plan: planOf("Approval: required") });
    const { state } = (await p.run()).run.journal;
    const { projectFile, ...stored } = state.settings;
    const resumed = (...flags) =>
      reconfigure(p.cwd, { ...state, settings: stored }, { flags: [...state.flags, ...flags] });

    expect((await resumed()).notices).toEqual([]);
    writeFiles(p.cwd, { "deputant.json": "<<<<<<< HEAD" });
    expect(await resumed()).toMatchObject({ settings: stored, notices: [expect.stringContaining("not valid JSON")] });
    expect((await resumed({ test: "true" })).settings.test).toBe("true");
  });
});

describe("an edited plan", () => {
  const plan = (...tasks) => tasks.map((text, index) => `## Task ${index + 1}: ${text}\n\n`).join("");

  test.each([
    ["beside its namesake", ["auth", "users"]],
    ["in place of its namesake", ["auth"]],
  ])("a new task %s is built", async (_, names) => {
    const tests = (name) => `Add tests\n\n- [ ] Create FILE=${name}`;
    const gate = "Sign off\n\nApproval: required";
    const p = project({
      plan: plan(tests("users"), gate),
      script: ({ role, prompt, done }) =>
        role === "builder" ? done({ [/Create FILE=(\w+)/.exec(prompt)[1]]: "built" }) : undefined,
    });
    const { run } = await p.run({ serial: true });
    writeFiles(p.cwd, { "plan.md": plan(...names.map(tests), gate) });
    await p.resume(run);

    expect([p.read("auth"), p.read("users"), p.agent.calls("builder").length]).toEqual(["built", "built", 2]);
  });

  test("tasks that the sequencer freed stay free of each other, and follow a new task before them", async () => {
    const [first, added, ...rest] = ["Base", "New", "Left", "Right"].map((title) => `${title}\n\nApproval: required`);
    const p = project({
      plan: plan(first, ...rest),
      script: ({ role, n }) => {
        const tasks = ["1", "2", "3"].map((id) => ({ id, dependsOn: id === "1" ? [] : ["1"], files: [`${id}.txt`] }));
        return role === "sequencer" && n === 1 ? { tasks } : undefined;
      },
    });
    const { run } = await p.run();
    writeFiles(p.cwd, { "plan.md": plan(first, added, ...rest) });
    const { tasks } = await p.resume(run);

    expect(tasks.map(({ dependsOn }) => dependsOn.toSorted())).toEqual([[], ["1"], ["1", "2"], ["1", "2"]]);
    expect(p.agent.calls("sequencer")).toHaveLength(2);
  });
});

test("the same command goes on after an unrelated commit, and names the waiting run where it starts anew", async () => {
  const p = project({ plan: planOf("", "Approval: required") });
  const first = await p.run();
  commitFiles(p.cwd, { "unrelated.txt": "x\n" });
  const again = await p.run();

  expect([again.id, statuses(again)[1], p.agent.calls("builder").length]).toEqual([first.id, "landed", 1]);
  expect(again.notices).toEqual([expect.stringContaining("does not have your commits")]);
  p.git("switch", "-qc", "other");
  expect((await p.run()).notices).toEqual([expect.stringContaining(`deputant resume --run ${first.id}`)]);
});

describe("many calls", () => {
  test("calls of the tools share one limit on agents", async () => {
    const p = project({ script: async ({ until }) => void (await until("go")) });
    writeFiles(p.cwd, { "README.md": "Changed.\n" });
    const { tools, close } = openTools({ ...p.options, jobs: 1 });
    const heard = [];
    const review = () => tools.Review.run({ lenses: ["tests"] }, { progress: (text) => heard.push(text) });
    const calls = [review(), review()];
    await vi.waitUntil(() => heard.some((text) => /at most 1/.test(text)) && p.agent.calls().length > 0, 30_000);

    expect(p.agent.calls()).toHaveLength(1);
    p.agent.mark("go");
    expect((await Promise.all(calls)).map(({ kind }) => kind)).toEqual(["result", "result"]);
    await close();
  });

  test("a delegate that waits for another says so", async () => {
    const p = project({ script: async ({ mark, until }) => mark("working") ?? (await until("go")) });
    const first = await delegate({ prompt: "One." }, p.options);
    await p.agent.until("working");
    const second = await delegate({ prompt: "Two." }, p.options);
    await vi.waitUntil(() => second.view().notices.some((text) => text.startsWith("Waiting for another")), 30_000);
    p.agent.mark("go");

    expect([(await first.result()).status, (await second.result()).status]).toEqual(["done", "done"]);
  });

  test("delegate - refuses input that never ends", async () => {
    const p = project();
    const input = new Readable({
      read() {
        this.push("words ".repeat(10_000));
      },
    });

    expect(await p.cli(["delegate", "-", ...p.flags], { input })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("over 5 MB"),
    });
  });
});
