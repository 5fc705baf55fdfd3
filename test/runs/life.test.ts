// @module-tag slow
import { expect, test } from "vitest";
import { planOf, project, statuses } from "../support/project.ts";

test("each task is built by a fresh agent, reviewed twice, and landed as one commit that ticks it", {
  tags: "sample",
}, async () => {
  const p = project({ plan: planOf("", "Depends on: 1") });
  const result = await p.run();

  expect(result).toMatchObject({ status: "done", branch: "deputant/plan", final: { status: "passed" } });
  const calls = p.agent.calls();
  expect(calls.map(({ role, task }) => `${role}${task}`)).toEqual([
    "builder1",
    "spec1",
    "quality1",
    "builder2",
    "spec2",
    "quality2",
    "final",
  ]);
  expect(new Set(calls.map(({ session }) => session)).size).toBe(7);
  expect(p.git("log", "--format=%s", "--name-only", "main..deputant/plan")).toBe(
    "Step 2\n\n2.txt\nplan.md\nStep 1\n\n1.txt\nplan.md",
  );
  expect(p.read("plan.md")).not.toContain("[ ]");
});

test("a builder gets its task and the plan's context, and is not sent to the plan file", async () => {
  const p = project({ plan: planOf("Use tabs.", "Use spaces.") });
  await p.run();

  const [{ prompt }] = p.agent.calls("builder", "1");
  expect(prompt).toContain("Keep it small.");
  expect(prompt).toContain("Use tabs.");
  expect(prompt).not.toContain("Use spaces.");
  expect(prompt).not.toContain("plan.md");
});

test("independent tasks are built at the same time", { tags: "sample" }, async () => {
  const p = project({
    plan: planOf("", ""),
    script: async ({ role, task, mark, until }) => {
      if (role !== "builder") return;
      mark(task);
      await until(task === "1" ? "2" : "1");
    },
  });

  expect((await p.run()).status).toBe("done");
});

test("the coordinator answers from the plan, and the same builder goes on", { tags: "sample" }, async () => {
  const p = project({
    script: ({ role, n }) => {
      if (role === "builder" && n === 1) return { status: "question", question: "Which encoding?" };
      if (role === "coordinator") return { answer: "UTF-8, as the plan says." };
    },
  });

  expect((await p.run()).status).toBe("done");
  const [first, second] = p.agent.calls("builder");
  expect(p.agent.calls("coordinator")[0].prompt).toContain("Which encoding?");
  expect(second).toMatchObject({
    session: first.session,
    cwd: first.cwd,
    prompt: expect.stringContaining("UTF-8, as the plan says."),
  });
  expect(p.agent.calls("spec")[0].prompt).toContain("UTF-8, as the plan says.");
});

test("a question for the person holds up only its dependents, and the answer keeps the work so far", {
  tags: "sample",
}, async () => {
  const p = project({
    plan: planOf("", "Depends on: 1", ""),
    script: ({ role, task, n, write }) => {
      if (role !== "builder" || task !== "1" || n > 1) return;
      write({ "half.txt": "Begun.\n" });
      return { status: "question", question: "Red or blue?" };
    },
  });

  const waiting = await p.run();
  expect(waiting.status).toBe("waiting");
  expect(statuses(waiting)).toEqual({ 1: "waiting", 2: "pending", 3: "landed" });
  expect(waiting.tasks[0].question).toBe("Red or blue?");

  expect(waiting.run.request({ type: "answer", task: "1", text: "Blue." })).toEqual({ live: false });
  expect((await p.resume(waiting.run)).status).toBe("done");
  expect(p.agent.calls("builder", "1")[1].prompt).toContain("Blue.");
  expect(p.filesOn()).toContain("half.txt");
});

test("the coordinator answers a task three times, then leaves it to the person", async () => {
  const p = project({
    script: ({ role, n }) =>
      role === "builder" ? { status: "question", question: `Question ${n}?` } : { answer: "Yes." },
  });

  expect((await p.run()).tasks[0]).toMatchObject({ status: "waiting", question: "Question 4?" });
  expect(p.agent.calls("coordinator")).toHaveLength(3);
});

test("a re-review gets the open findings and only what changed since", async () => {
  const p = project({
    script: ({ role, n, done, fail }) => {
      if (role === "builder") {
        return done(n === 1 ? { "1.txt": "first\n", "other.txt": "untouched text\n" } : { "1.txt": "second\n" });
      }
      if (role === "quality" && n === 1) return fail("Name it better.");
    },
  });
  const { run } = await p.run();

  expect(p.agent.calls().map(({ role }) => role)).toEqual([
    "builder",
    "spec",
    "quality",
    "builder",
    "spec",
    "quality",
    "final",
  ]);
  expect(p.agent.calls("builder")[1].prompt).toContain("F1 (important) 1.txt:1: Name it better.");
  const { prompt } = p.agent.calls("quality")[1];
  expect(p.agent.calls("spec")[1].prompt).toContain("Name it better.");
  expect(prompt).toContain("F1 (important)");
  expect(prompt).toContain("-first\n+second");
  expect(prompt).not.toContain("untouched text");
  expect(run.details().tasks[0].findings).toMatchObject([{ id: "F1", state: "closed" }]);
});

test("when a builder disputes a finding, the coordinator's ruling sends the same tree back to review", async () => {
  const p = project({
    script: ({ role, n, prompt, done, fail }) => {
      if (role === "builder") {
        return n === 2 ? { status: "conflict", question: "The plan asks for no header." } : done({ "1.txt": "same\n" });
      }
      if (role === "coordinator") return { answer: "No header is needed." };
      if (role === "spec" && !prompt.includes("No header is needed.")) return fail("The header is missing.");
    },
  });

  expect((await p.run()).status).toBe("done");
});

test("after three fix rounds a replacement takes over the workspace, with the coordinator's instructions", async () => {
  const p = project({
    script: ({ role, n, fail }) => {
      if (role === "spec" && n <= 4) return fail("Still wrong.");
      if (role === "coordinator") return { answer: "Start from the parser." };
    },
  });

  expect((await p.run()).status).toBe("done");
  const builders = p.agent.calls("builder");
  expect(builders.map(({ session }) => session === builders[0].session)).toEqual([true, true, true, true, false]);
  expect(builders[4].prompt).toContain("Start from the parser.");
  expect(builders[4].prompt).toContain("Still wrong.");
});

test("a builder that needs another task goes on with that task's files once it has landed", async () => {
  const p = project({
    plan: planOf("", ""),
    script: async ({ role, task, n, fs, done, write, mark, until }) => {
      if (role !== "builder") return;
      if (task === "1") return await until("asked");
      if (n > 1) return done({ "2.txt": fs.readFileSync("1.txt", "utf8") });
      write({ "early.txt": "kept\n" });
      mark("asked");
      return { status: "needs", needs: ["1"] };
    },
  });
  const result = await p.run();

  expect(result.status).toBe("done");
  expect(result.tasks[1].dependsOn).toEqual(["1"]);
  expect(p.read("2.txt")).toBe("Task 1, turn 1");
  expect(p.filesOn()).toContain("early.txt");
});

test("a blocked task can be skipped, and its dependents then run", async () => {
  const p = project({
    plan: planOf("", "Depends on: 1"),
    script: ({ role, task }) =>
      role === "builder" && task === "1" ? { status: "blocked", summary: "No database." } : undefined,
  });
  const failed = await p.run();
  expect(failed).toMatchObject({
    status: "failed",
    tasks: [{ detail: expect.stringContaining("No database.") }, { status: "pending" }],
  });

  failed.run.request({ type: "skip", task: "1" });
  expect(statuses(await p.resume(failed.run))).toEqual({ 1: "skipped", 2: "landed" });
  expect(p.read("plan.md")).toContain("- [ ] Do step 1.");
});
