// @module-tag slow
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { planOf, project } from "../support/project.ts";
import { gitIn, scratch, writeFiles } from "../support/scratch.ts";

test("demo shows a question, both kinds of rejection and parallel work, and leaves a working program", async () => {
  const p = project();
  const { exitCode, stdout, stderr } = await p.cli(["demo", "--json"], { cwd: scratch(), env: { TMPDIR: scratch() } });
  const { status, folder, branch, tasks } = JSON.parse(stdout);

  expect([exitCode, status, tasks.length]).toEqual([0, "done", 5]);
  for (const shown of [
    /scripted/,
    /question: /,
    /spec review failed/,
    /quality review failed/,
    /\[1\] building.*\n.*\[2\] building/,
  ]) {
    expect(stderr).toMatch(shown);
  }
  expect(stderr).not.toContain("Set-up:");
  expect(gitIn(folder, "show", `${branch}:src/split.js`)).toContain("throw");
});

test("a run stops for a question with exit 3, says what to type, and a bare resume goes on", {
  tags: "sample",
}, async () => {
  const p = project({
    script: ({ role, n }) =>
      role === "builder" && n === 1 ? { status: "question", question: "Red\u001b[2J or blue?" } : undefined,
  });
  const json = async (...args) => JSON.parse((await p.cli([...args, "--json"])).stdout);

  const first = await p.cli(["run", "plan.md", ...p.flags]);
  expect(first).toMatchObject({
    exitCode: 3,
    stdout: expect.stringMatching(
      /Task 1 asks: Red or blue\?\n {2}.*\n {2}deputant answer 1 "…"\n\nThen: deputant resume$/,
    ),
  });
  expect(first.stderr).toMatch(/^ +\S+ +Started run-\w+: 1 task of "A plan" with .* on deputant\/plan\./);
  expect(await json("status")).toMatchObject({
    status: "waiting",
    branch: "deputant/plan",
    tasks: [{ id: "1", status: "waiting", question: expect.stringContaining("blue?") }],
  });

  expect(await p.cli(["answer", "1", "Blue."])).toMatchObject({
    exitCode: 0,
    stdout: "Recorded. To go on: deputant resume",
  });
  expect(await p.cli(["resume"])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(
      /^Done: 1 of 1 task landed on deputant\/plan[\s\S]*cost unknown[\s\S]*deputant finish merge/,
    ),
  });
  expect((await json("list")).runs).toMatchObject([{ status: "done", landed: 1, total: 1 }]);
  expect((await p.cli(["logs", "1"])).stdout).toMatch(/answered: Blue\.[\s\S]*Built task 1[\s\S]*landed at/);
  expect((await p.cli(["diff"])).stdout).toContain("+Task 1, turn 2");
  expect((await json("report")).tasks[0].verdicts.spec.evidence).toHaveLength(1);
});

test("check prints all of a long result, however slowly it is read", async () => {
  const checking = project().cli(["check", "-", "--json"], { input: "- [ ] Add a part\n".repeat(3000) });
  checking.stdout.once("data", () => {
    checking.stdout.pause();
    setTimeout(() => checking.stdout.resume(), 100);
  });

  expect(JSON.parse((await checking).stdout).tasks).toHaveLength(3000);
});

test("check needs no repository, reads stdin, and gives the contract's JSON", { tags: "sample" }, async () => {
  const { stdout } = await project().cli(["check", "-", "--json"], {
    cwd: scratch(),
    input: planOf("", "Depends on: 1"),
  });

  expect(JSON.parse(stdout)).toMatchObject({
    dialect: "task-sections",
    tasks: [
      { id: "1" },
      {
        id: "2",
        title: "Step 2",
        text: expect.stringContaining("Do step 2"),
        done: false,
        files: ["2.txt"],
        dependsOn: ["1"],
      },
    ],
  });
});

test.each([
  [["run", "missing.md"], "unreadable-input", /missing\.md: there is no such file/],
  [["run", "empty.md"], "empty-input", /empty\.md is empty/],
  [["check", "prose.md"], "no-tasks", /deputant implement/],
  [["check", "utf-16.md"], "not-utf-8", /Save it as UTF-8/],
  [["check", "/dev/zero"], "too-large", /over 5 MB/],
  [["run", "plan.md", "--agent", "clod"], "unknown-agent", /no agent called "clod"[\s\S]*claude/],
  [["run", "plan.md"], "no-agent", /--agent/],
  [["run", "plan.md", "--jobs", "many"], "bad-setting", /--jobs must be a whole number/],
  [["run", "plan.md", "--only", "7"], "unknown-task", /Tasks in this plan: 1 to 1/],
  [["run", "plan.md", "--base", "nowhere"], "unknown-ref", /"nowhere" names no commit/],
  [["run", "plan.md", "--jbos", "2"], "bad-usage", /Did you mean --jobs/],
  [["plan", "A goal", "--detach", "-o", "new.md"], "bad-usage", /--output cannot be used with --detach/],
  [["run", "plan.md", "--only", ""], "unknown-task", /--only names no task/],
  [["run", "plan.md", "--run", "run-1"], "bad-usage", /deputant resume --run run-1/],
  [["plan.md"], "bad-usage", /deputant run plan\.md/],
  [["plan", "A goal", "-o", "nowhere/plan.md"], "cannot-save", /no folder nowhere/],
  [["delegate", "do", "it"], "bad-usage", /in quotes/],
  [["resume", "run-mye56w0id64"], "bad-usage", /--run run-mye56w0id64/],
  [["finish"], "bad-usage", /merge, pr, keep, discard/],
  [["install", "codex", "--project", "--builder", "clod"], "unknown-agent", /no agent called "clod"/],
  [["install", "codex", "--project", "--escalate", "clod"], "unknown-agent", /no agent called "clod"/],
  [["status"], "no-run", /deputant run PLAN/],
])("%j exits 2 with the cause and the fix, and changes nothing", async (args, code, message) => {
  const p = project({
    files: { "empty.md": " \n", "prose.md": "Make it nicer.\n", "utf-16.md": Buffer.from("\ufeff# Plan", "utf16le") },
  });
  const { exitCode, stdout, stderr } = await p.cli([...args, "--json"]);

  expect([exitCode, JSON.parse(stdout), stderr]).toEqual([
    2,
    { error: { code, message: expect.stringMatching(message) } },
    "",
  ]);
  expect([p.git("status", "--porcelain"), p.git("branch", "--format=%(refname:short)")]).toEqual(["", "main"]);
});

test("an invalid setting is named with its file, without a stack trace", { tags: "sample" }, async () => {
  const p = project();
  writeFiles(p.cwd, { "deputant.json": '{ "jobs": 0 }' });

  expect(await p.cli(["run", "plan.md", ...p.flags])).toMatchObject({
    exitCode: 2,
    stderr: `${p.cwd}/deputant.json: "jobs" must be a whole number, 1 or more.`,
  });
});

test("--version is the package's", { tags: "sample" }, async () => {
  const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));

  expect((await project().cli(["--version"])).stdout).toBe(version);
});
