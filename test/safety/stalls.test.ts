// @module-tag slow
import { expect, test, vi } from "vitest";
import { planOf, statuses } from "../support/project.ts";
import { projectWith, rejection } from "./in-process.ts";

const failing = { input: "npm test", failed: true, output: "1 failed" };
const times = (count, act) => Array.from({ length: count }, act);

test("a silent agent is stopped and asked for its state, then a fresh one gets that and the diff so far", {
  tags: "sample",
}, async () => {
  const p = projectWith(({ role, n, write, hang, says }) => {
    if (role !== "builder") return;
    if (n === 1) return write({ "half.txt": "The first half.\n" }) ?? hang();
    if (n === 2) return says({ status: "blocked", summary: "The second half is left." });
  });
  const result = await p.run({ silenceTimeout: "100ms" });

  const [stalled, asked, fresh] = p.calls("builder");
  expect(asked).toMatchObject({ session: stalled.session, resume: `handle-${stalled.session}` });
  expect(asked.prompt).toContain("It was silent for 0.1 s.");
  expect(fresh).toMatchObject({ cwd: stalled.cwd, resume: undefined });
  expect(fresh.session).not.toBe(stalled.session);
  for (const text of ["Do step 1.", "The second half is left.", "+The first half."]) {
    expect(fresh.prompt).toContain(text);
  }
  expect(result.status).toBe("done");
  expect(p.filesOn()).toContain("half.txt");
});

test("a stopped agent that had given its whole result is not asked again", async () => {
  const p = projectWith(({ role, write, hang, block }) => {
    if (role === "builder") return write({ "1.txt": "Done.\n" }) ?? hang(block({ status: "done", summary: "Built." }));
  });

  expect((await p.run({ silenceTimeout: "100ms" })).status).toBe("done");
  expect(p.calls("builder")).toHaveLength(1);
});

test("an agent that waits for a long command is not silent", async () => {
  const p = projectWith(async ({ role, emit, signal }) => {
    if (role !== "builder") return;
    emit({ type: "tool-start", id: "1", name: "Bash", kind: "shell", input: "make" });
    await new Promise((resolve) => setTimeout(resolve, 600));
    if (signal.aborted) return { kind: "stopped", text: "" };
  });

  expect((await p.run({ silenceTimeout: "100ms" })).status).toBe("done");
  expect(p.calls("builder")).toHaveLength(1);
});

test.each([
  ["repeats one failing action", (call) => times(5, () => call(failing)), "the same action failed 5 times"],
  ["leaves the allowed paths", (call) => call({ kind: "edit", writes: ["other.txt"] }), "other.txt, outside the"],
  ["starts an agent of its own", (call) => call({ kind: "spawn" }), "tried to start an agent"],
  ["goes past its tool calls", (call) => times(9, () => call()), "limit of 8 tool calls"],
])("an agent that %s is stopped at once, and its own account may finish the task", async (_, act, reason) => {
  const script = ({ role, n, call, hang }) => {
    if (role !== "builder" || n > 1) return;
    act(call);
    return hang();
  };
  const p = projectWith(script, { plan: planOf("Allowed paths: `1.txt`") });

  expect((await p.run({ maxToolCalls: 8 })).status).toBe("done");
  expect(p.calls("builder")).toHaveLength(2);
  expect(p.calls("builder")[1].prompt).toContain(reason);
});

test("a test that keeps failing between edits is no stall", async () => {
  const p = projectWith(({ role, call, signal, hang }) => {
    if (role === "builder") times(8, () => [call(failing), call({ kind: "edit", writes: ["1.txt"] })]);
    if (signal.aborted) return hang();
  });

  expect((await p.run()).status).toBe("done");
  expect(p.calls("builder")).toHaveLength(1);
});

test("a fix round that changes nothing brings a replacement, and a second blocks the task", async () => {
  const p = projectWith(({ role, write, says }) => {
    if (role === "builder") return write({ "1.txt": "Same.\n" }) ?? says({ status: "done", summary: "Built." });
    if (role === "spec") return says(rejection());
  });
  const { tasks } = await p.run();

  expect(tasks[0]).toMatchObject({ status: "blocked", detail: "No progress: a fix round changed nothing." });
  expect(p.calls("spec")).toHaveLength(1);
  expect(new Set(p.calls("builder").map(({ session }) => session)).size).toBe(2);
});

test("a builder that disputes an accepted decision is referred to the person", async () => {
  const p = projectWith(({ role, says }) =>
    says(role === "builder" ? { status: "conflict", summary: "Tabs are wrong." } : { answer: "Use tabs." }),
  );
  const result = await p.run();

  expect(result).toMatchObject({ status: "waiting", tasks: [{ question: "Tabs are wrong." }] });
  expect(p.calls("coordinator")).toHaveLength(1);
});

test("the agent of a task that is skipped meanwhile is stopped, and its work is kept", async () => {
  const p = projectWith(({ write, hang }) => write({ "1.txt": "Begun.\n" }) ?? hang());
  const run = await p.start();
  await vi.waitUntil(() => p.calls("builder").length, 60_000);
  run.request({ type: "skip", task: "1" });

  expect(statuses(await run.result())).toEqual({ 1: "skipped" });
  expect(await run.diff("1")).toContain("+Begun.");
});

test("an agent that keeps stopping unasked blocks its task instead of being called for ever", async () => {
  const p = projectWith(() => ({ kind: "stopped", text: "" }));
  const { tasks } = await p.run();

  expect(tasks[0].detail).toContain("3 turns gave no result");
});

test("an agent that ignores a stop cannot hang the run", async () => {
  const p = projectWith(({ role, n }) => (role === "builder" && n === 1 ? new Promise(() => {}) : undefined));

  expect((await p.run({ silenceTimeout: "100ms" })).status).toBe("done");
});

test("a reviewer that times out three times blocks the task, and nothing lands", async () => {
  const p = projectWith(({ role, hang }) => (role === "spec" ? hang() : undefined));
  const result = await p.run({ turnTimeout: "200ms" });

  expect(result.status).toBe("failed");
  expect(result.tasks[0].detail).toMatch(/no usable verdict in 3 tries.*time limit/);
  expect(p.calls("spec")).toHaveLength(3);
  expect(p.filesOn()).not.toContain("1.txt");
});
