// @module-tag slow
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkPlan, runPlan } from "../../src/index.ts";
import { planOf, project, statuses } from "../support/project.ts";
import { commitFiles, scratch, writeFiles } from "../support/scratch.ts";

const FIXTURES = new URL("../fixtures/plans/", import.meta.url);
const UNSTATED = "# A plan\n\n## Task 1: One\n\nDo it.\n\n## Task 2: Two\n\nDo it.\n\n## Task 3: Three\n\nDo it.\n";

/** A plan has many tasks, so this one plays them without a process for each turn. */
const instant = {
  capabilities: {},
  async run({ role, task, token, cwd, prompt }) {
    const file = `built-${task.replace(/\W/g, "_")}.txt`;
    const allowed = /Only these paths may change: ([^,\n]+)/.exec(prompt)?.[1].replace(/\*.*|\/$/, "/x.txt");
    if (role === "builder") writeFiles(cwd, { [allowed ?? file]: `${token}\n` });
    const cited = /^diff --git a\/(.*) b\//m.exec(prompt)?.[1];
    const result = role === "builder" ? { status: "done" } : { verdict: "pass", evidence: [{ file: cited }] };
    return { kind: "finished", text: `\`\`\`json\n${JSON.stringify({ turn: token, ...result })}\n\`\`\`` };
  },
};

test.each(readdirSync(FIXTURES))("%s runs to a finished, ticked branch", async (name) => {
  const text = readFileSync(new URL(name, FIXTURES), "utf8");
  const p = project({ files: { [name]: text } });
  const options = { ...p.options, agent: "instant", customAgents: { instant } };
  const result = await (await runPlan({ path: name }, options)).result();

  expect(result.status).toBe("done");
  const after = await checkPlan({ text: `${p.read(name, result.branch)}\n`, name });
  const hasBoxes = !["antigravity.md", "plan-mode.md"].includes(name);
  expect(after.tasks.filter((task) => hasBoxes && !task.done && !task.optional)).toEqual([]);
  expect(result.tasks.filter(({ status }) => status === "landed").length).toBeGreaterThan(0);
});

describe("order", () => {
  test("the sequencer reads the plan once while the first task builds, and frees tasks to overlap", {
    tags: "sample",
  }, async () => {
    const p = project({
      plan: UNSTATED,
      script: async ({ role, task, mark, until }) => {
        if (role === "builder" && task !== "3") await (mark(task) ?? until(task === "1" ? "2" : "1"));
        if (role === "sequencer") {
          return { tasks: [1, 2, 3].map((id) => ({ id, files: [`${id}.txt`], dependsOn: id === 3 ? [1] : [] })) };
        }
      },
    });
    const { run, status } = await p.run();

    expect([status, p.agent.calls("sequencer").length]).toEqual(["done", 1]);
    expect(run.details().tasks.map(({ edges }) => edges)).toEqual([[], [], [{ on: "1", reason: "sequencer" }]]);
  });

  test("when the sequencer fails, the safe order stands", async () => {
    const p = project({ plan: UNSTATED, script: ({ role }) => (role === "sequencer" ? "No idea." : undefined) });

    expect((await p.run()).tasks.map(({ dependsOn }) => dependsOn)).toEqual([[], ["1"], ["2"]]);
    expect(p.agent.calls("sequencer")).toHaveLength(1);
  });

  test("a task whose tests must fail goes through the gates with the task that makes them pass", async () => {
    const p = project({
      plan: "# Tasks\n\n- [ ] T001 Write a failing test for greet in test/greet.sh (must FAIL)\n- [ ] T002 Implement greet in src/greet.sh\n",
      script: ({ role, task, done }) =>
        role === "builder"
          ? done(task === "T001" ? { "test/greet.sh": "sh src/greet.sh\n" } : { "src/greet.sh": "true\n" })
          : undefined,
    });
    const result = await p.run({ test: "test ! -f test/greet.sh || sh test/greet.sh" });

    expect(statuses(result)).toEqual({ T001: "landed", T002: "landed" });
    expect(p.agent.calls().map(({ role, task }) => `${role} ${task}`)).toEqual([
      "builder T001",
      "builder T002",
      "spec T001",
      "quality T001",
      "final ",
    ]);
    expect(new Set(p.agent.calls("builder").map(({ session }) => session)).size).toBe(2);
    expect(p.read("plan.md")).not.toContain("[ ]");
  });

  test("a builder whose tests can pass only with a later task says so, and the two land together", async () => {
    const p = project({
      plan: planOf("", "Depends on: 1", "Depends on: 2"),
      script: ({ role, task, n, done }) =>
        role === "builder" && task === "1" && n === 1
          ? done({ "1.txt": "x\n" }, { status: "needs", needs: [2] })
          : undefined,
    });

    expect(statuses(await p.run({ test: "test ! -f 1.txt -o -f 2.txt" }))).toEqual({
      1: "landed",
      2: "landed",
      3: "landed",
    });
    expect(p.git("log", "--format=%s", "main..deputant/plan")).toBe("Step 3\nStep 2; Step 1");
    expect(p.agent.calls("builder").map(({ task }) => task)).toEqual(["1", "2", "1", "3"]);
  });

  test("--batch gives tiny tasks one builder and one pair of reviews, and reports them one by one", {
    tags: "sample",
  }, async () => {
    const p = project({ plan: "# Chores\n\n- [ ] Rename the flag\n- [ ] Fix the typo\n- [ ] Sort the list\n" });

    expect(statuses(await p.run({ batch: true }))).toEqual({ 1: "landed", 2: "landed", 3: "landed" });
    expect(p.agent.calls().map(({ role }) => role)).toEqual(["builder", "spec", "quality", "final"]);
    expect(p.agent.calls("builder")[0].prompt).toMatch(/Rename the flag[\s\S]*Fix the typo[\s\S]*Sort the list/);
  });

  test("with --lookahead, a finding halts no task above it, and those are moved onto the fix with their reviews", async () => {
    const p = project({
      plan: planOf("", "Depends on: 1", "Depends on: 2"),
      script: async ({ role, task, n, fs, done, fail, mark, until }) => {
        if (role === "spec" && task === "1" && n === 1) return fail("Redo it.");
        if (role === "builder" && task === "1" && n === 2) await until("top");
        if (role === "builder" && task === "3") {
          return mark("top") ?? done({ "3.txt": fs.readFileSync("2.txt", "utf8") });
        }
      },
    });
    const { status, run } = await p.run({ lookahead: true, test: "true" });

    expect([status, p.read("1.txt"), p.read("3.txt")]).toEqual(["done", "Task 1, turn 2", "Task 2, turn 1"]);
    expect(["builder", "spec", "quality"].map((role) => p.agent.calls(role, "2").length)).toEqual([1, 1, 1]);
    expect(p.git("log", "--format=%s", "--name-only", "-1", "deputant/plan")).toBe("Step 3\n\n3.txt\nplan.md");
    expect(run.history().filter(({ type }) => type === "candidate-rebased")).not.toEqual([]);
  });

  test("with --lookahead, a task that is skipped takes its lines out of those above it", {
    tags: "sample",
  }, async () => {
    const p = project({
      plan: planOf("", "Depends on: 1"),
      script: async ({ role, task, fail, mark, until }) => {
        if (role === "spec" && task === "1") return (await until("ahead")) ?? fail("Never.");
        if (role === "builder" && task === "2") mark("ahead");
      },
    });
    const { run, ...parked } = await p.run({ lookahead: true, maxRounds: 0 });
    expect(statuses(parked)).toEqual({ 1: "blocked", 2: "pending" });
    run.request({ type: "skip", task: "1" });

    expect((await p.resume(run)).status).toBe("done");
    expect([p.filesOn(), p.agent.calls("builder", "2").length]).toEqual([["2.txt", "README.md", "plan.md"], 1]);
    expect(p.read("plan.md").match(/\[.\]/g)).toEqual(["[ ]", "[x]"]);
  });
});

describe("tasks that agents do not start by themselves", () => {
  test("ticked and optional tasks are skipped, and an optional one runs when asked for", async () => {
    const p = project({ plan: "# Implementation Plan\n\n- [x] 1. Old\n- [ ] 2. New\n- [ ]* 3. Extra\n" });

    expect(statuses(await p.run())).toEqual({ 1: "skipped", 2: "landed", 3: "skipped" });
    expect(statuses(await p.run({ only: ["3"] }))).toEqual({ 1: "skipped", 2: "skipped", 3: "landed" });
  });

  test("a task for a person waits for them, and is ticked once they say that it is done", async () => {
    const p = project({
      plan: "# Tasks\n\n- [ ] T001 [MANUAL] Create the account in the vendor's console\n- [ ] T002 Add the client in src/client.ts\n",
    });
    const waiting = await p.run();
    expect(waiting).toMatchObject({ status: "waiting", tasks: [{ waitingFor: "manual" }, { status: "pending" }] });

    waiting.run.request({ type: "approve", task: "T001" });
    expect((await p.resume(waiting.run)).status).toBe("done");
    expect([p.agent.calls(undefined, "T001"), p.read("plan.md").includes("[ ]")]).toEqual([[], false]);
  });

  test("--checkpoint waits for the person after every N tasks", async () => {
    const p = project({ plan: planOf("", "", "") });
    const first = await p.run({ checkpoint: 2 });
    expect([first.status, statuses(first)]).toEqual(["waiting", { 1: "landed", 2: "landed", 3: "waiting" }]);

    expect((await p.resume(first.run)).status).toBe("done");
  });
});

describe("documents", () => {
  const readsDocuments = ({ role, prompt, fs, done }) => {
    const paths = [...prompt.matchAll(/^- .*: ([./]\S+)$/gm)].map(([, path]) => path);
    return role === "builder"
      ? done({ "seen.txt": paths.map((path) => fs.readFileSync(path, "utf8")).join("") })
      : undefined;
  };

  test("a one-line task gets its phase and its neighbouring documents, untracked ones as read-only copies", async () => {
    const p = project({ files: { "specs/albums/spec.md": "tracked spec\n" }, script: readsDocuments });
    writeFiles(p.cwd, {
      "specs/albums/tasks.md": "# Tasks\n\n## Phase 1: Storage\n\n- [ ] T001 Add the table\n",
      "specs/albums/plan.md": "untracked design\n",
    });
    const result = await (await runPlan({ path: "specs/albums/tasks.md" }, p.options)).result();

    expect(result).toMatchObject({ branch: "deputant/albums", notices: [] });
    expect(p.agent.calls("builder")[0].prompt).toContain("Phase 1: Storage");
    expect(p.read("seen.txt", result.branch).split("\n").sort()).toEqual(["tracked spec", "untracked design"]);
  });

  test("a document outside the repository is given only with the person's consent", async () => {
    const outside = scratch();
    writeFiles(outside, { "notes.md": "private notes\n" });
    const p = project({ plan: planOf(`See ${outside}/notes.md.`), script: readsDocuments });

    expect((await p.run()).notices).toEqual([expect.stringContaining("--allow-outside")]);
    expect(p.read("seen.txt")).toBe("");
    expect(p.read("seen.txt", (await p.run({ allowOutside: true })).branch)).toBe("private notes");
  });
});

describe("a run belongs to its plan's content", () => {
  const asksInTask2 = ({ role, task, n }) =>
    role === "builder" && task === "2" && n === 1 ? { status: "question", question: "How?" } : undefined;

  test("after an edit, changed tasks are shown and start afresh, and landed ones are not redone even if renumbered", {
    tags: "sample",
  }, async () => {
    const p = project({ plan: planOf("", "Depends on: 1"), script: asksInTask2 });
    const waiting = await p.run();
    const [head, one, two] = planOf("", "Like this.").split(/(?=## Task)/);
    const added = "## Task 1: Prepare\n\nFiles: `prepare.txt`\n\n";
    writeFiles(p.cwd, { "plan.md": head + added + one.replace("Task 1", "Task 2") + two.replace("Task 2", "Task 3") });
    p.agent.play(({ role, prompt, done }) =>
      role === "builder" ? done({ [/Files: `(.*)`/.exec(prompt)[1]]: "after\n" }) : undefined,
    );
    const result = await p.resume(waiting.run);

    expect(result).toMatchObject({
      status: "done",
      notices: [expect.stringMatching(/plan was edited. Task 1 is new. Task 3 changed/)],
    });
    expect(["prepare.txt", "1.txt", "2.txt"].map((path) => p.read(path))).toEqual(["after", "Task 1, turn 1", "after"]);
    expect(p.read("plan.md")).not.toContain("[ ]");
  });

  test("the same plan run again goes on, and another plan of the same name starts its own run", async () => {
    const p = project({ plan: planOf("", ""), script: asksInTask2 });
    const first = await p.run();
    expect((await p.run()).id).toBe(first.id);
    expect(p.agent.calls("builder")).toHaveLength(2);

    commitFiles(p.cwd, { "plan.md": "# Other\n\n## Task 1: Something else\n\nDo it.\n" });
    expect(await p.run()).toMatchObject({ status: "done", branch: "deputant/plan-2" });
    await expect(first.run.resume()).rejects.toThrow(/now holds another plan/);
  });
});

test("plan GOAL saves a valid draft, asking again after an invalid one, and runs nothing", {
  tags: "sample",
}, async () => {
  const p = project({
    data: planOf("", "Depends on: 1"),
    script: ({ n, data, write }) => write({ "stray.txt": "x" }) ?? (n === 1 ? data.replace("on: 1", "on: 9") : data),
  });
  const { exitCode, stdout } = await p.cli(["plan", "Add two files", ...p.flags]);

  expect([exitCode, stdout]).toEqual([0, expect.stringContaining("deputant run plan-2.md")]);
  expect(readFileSync(join(p.cwd, "plan-2.md"), "utf8")).toBe(planOf("", "Depends on: 1"));
  expect(p.agent.calls().map(({ role }) => role)).toEqual(["planner", "planner"]);
  expect(p.agent.calls()[1].prompt).toContain("task 9");
  expect([existsSync(join(p.cwd, "stray.txt")), p.git("branch", "--list", "deputant/*")]).toEqual([false, ""]);
});
