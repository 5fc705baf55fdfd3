// @module-tag slow
import { expect, test, vi } from "vitest";
import { planOf, project } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";
import { connect } from "./client.ts";

test("the tools fit in 8,000 characters, have manuals, and take no options", { tags: "sample" }, async () => {
  const here = project();
  const { client, call } = await connect(here);
  const { tools } = await client.listTools();

  expect(tools.map(({ name }) => name).join(" ")).toBe(
    "Delegate SpawnSubTask Implement RunPlan Amend Sync Review Verify TaskOutput SendMessage TaskStop ReadToolDoc",
  );
  expect(JSON.stringify(tools).length).toBeLessThan(8000);
  const readOnly = tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name);
  expect(readOnly).toEqual(["Review", "Verify", "TaskOutput", "ReadToolDoc"]);
  for (const { name } of tools) expect((await call("ReadToolDoc", { name })).text).toContain(`# ${name}\n`);

  const refusals = [
    ["Delegate", { description: "A job", prompt: "Go.", agent: "command:true" }, "agent"],
    ["ReadToolDoc", { name: "../prompts/builder" }, "Delegate"],
    ["RunPlan", { path: "-" }, "Give either path"],
    ["Implement", { brief: "Add a cache. Its size is TBD." }, "undecided"],
    ["TaskOutput", { id: "../x" }, "There is no run"],
  ];
  for (const [name, input, reason] of refusals) {
    expect(await call(name, input)).toMatchObject({ isError: true, text: expect.stringContaining(reason) });
  }
  expect(here.agent.calls()).toEqual([]);
});

test("Delegate returns only the final text, or the reason and the partial text", async () => {
  const here = project({
    script: ({ prompt }) => {
      process.exitCode = Number(prompt.includes("Break."));
      return process.exitCode ? "Half of it" : "  Two\n\nlines \u001b[1m```\n";
    },
  });
  const { delegate, call } = await connect(here);

  expect(await delegate("Count.")).toEqual({ text: "  Two\n\nlines \u001b[1m```", isError: false });
  const { id, text, isError } = await delegate("Break.");
  expect([isError, text]).toEqual([true, expect.stringMatching(/exited with code 1.*Partial text:\nHalf of it$/s)]);
  expect((await call("TaskOutput", { id })).text).toBe(text);
});

test("a call that outlasts the host's timeout returns its id and goes on, and calls run one at a time", async () => {
  const here = project({
    script: async ({ n, mark, until }) => {
      mark("begun");
      await until("go");
      return `Number ${n}`;
    },
  });
  const { delegate, call } = await connect(here, { args: ["--call-timeout", "300ms"] });
  const first = await delegate("One.");
  expect(first).toMatchObject({ isError: false, text: expect.stringContaining("[delegate running]") });
  await here.agent.until("begun");
  const second = await delegate("Two.");
  expect(here.agent.calls()).toHaveLength(1);

  here.agent.mark("go");
  const outputOf = async ({ id }) => (await call("TaskOutput", { id, wait: true })).text;
  await expect.poll(() => outputOf(second), { timeout: 30_000 }).toBe("Number 2");
  expect(await outputOf(first)).toBe("Number 1");
});

test("Implement returns the report and the diff with progress, and a fix goes to the same builder", {
  tags: "sample",
}, async () => {
  const here = project();
  const { call } = await connect(here);
  const progress = [];
  const { id, text } = await call("Implement", { brief: "Add 1.txt." }, { onprogress: (each) => progress.push(each) });
  expect(text).toMatch(/1\.txt.*```diff\n.*\+Task 1, turn 1/s);
  expect(progress.length).toBeGreaterThan(1);

  expect((await call("SendMessage", { id, message: "Write it again." })).text).toContain("+Task 1, turn 2");
  expect(new Set(here.agent.calls("builder").map(({ session }) => session)).size).toBe(1);
  expect((await call("SendMessage", { id, message: "merge" })).text).toContain(`deputant finish merge --run ${id}`);
  expect(here.filesOn("HEAD")).not.toContain("1.txt");
});

test("one spawned task's question comes back while another works, and Review returns a synthesis", async () => {
  const here = project({
    script: async ({ role, task, n, until, mark }) => {
      if (role !== "builder") return;
      if (task === "1") return void (await until("answered"));
      if (n === 1) return { status: "question", question: "どの色?" };
      mark("answered");
    },
  });
  const { call } = await connect(here, { args: ["--lang", "ja"] });
  const tasks = [1, 2].map((n) => ({ description: `Part ${n}`, prompt: `Add ${n}.txt.`, allowedPaths: [`${n}.txt`] }));
  const { id, text } = await call("SpawnSubTask", { tasks });
  expect(text).toMatch(/^\[delegate 要追加情報\]\nid: spawn-\w+\/2\nどの色\?/);

  const synthesis = await call("SendMessage", { id, message: "青" });
  expect(synthesis).toMatchObject({ isError: false, text: expect.stringMatching(/1\.txt.*2\.txt/s) });
  const review = await call("Review", { base: "HEAD..deputant/part-1", lenses: ["security"] });
  expect(review).toMatchObject({ isError: false, text: expect.stringMatching(/security.*1\.txt/s) });
});

test("a plan outlives its client, and only the person approves its task and merges it", async () => {
  const here = project({ plan: planOf("Approval: required") });
  const first = await connect(here);
  writeFiles(here.cwd, { "draft.txt": "Not committed." });
  const { id, text } = await first.call("RunPlan", { path: "plan.md" });
  expect(text).toContain("draft.txt");
  expect((await first.call("TaskOutput", { id, wait: true })).text).toContain("Only the person approves");
  expect((await first.call("SendMessage", { id, message: "approve" })).text).toContain("deputant approve 1");
  await first.client.close();

  const answers = [{ action: "decline" }, { action: "accept", content: { agree: true } }];
  const second = await connect(here, { person: () => answers.shift() });
  expect((await second.call("SendMessage", { id, message: "approve" })).text).toContain("chose not to");
  expect(here.agent.calls()).toEqual([]);
  expect((await second.call("SendMessage", { id, message: "approve" })).text).toContain("[delegate running]");
  await second.client.close();

  const person = vi.fn(() => ({ action: "accept", content: { agree: true } }));
  const { call } = await connect(here, { person, client: { versionNegotiation: { mode: { pin: "2026-07-28" } } } });
  expect(await call("TaskOutput", { id, wait: true })).toMatchObject({ id, isError: false });
  expect(here.filesOn("HEAD")).not.toContain("1.txt");
  await call("SendMessage", { id, message: "merge" });
  expect(person).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("Merge deputant/plan"));
  expect(here.filesOn("HEAD")).toContain("1.txt");
});
