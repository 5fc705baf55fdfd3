import { rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";
import { openSession } from "../session.ts";

const fake = fileURLToPath(new URL("fake-agent.mjs", import.meta.url));

async function start({ flags = "", files = {} } = {}) {
  const session = await openSession(`acp:exec node '${fake}' ${flags}`, { files, confined: false });
  return { ...session, turn: (steps, options) => session.turn(JSON.stringify(steps), options) };
}

const untilReaped = (pid) => vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow(), 30_000);
const call = (fields) => ({ update: { sessionUpdate: "tool_call", toolCallId: "1", title: "Edit a.ts", ...fields } });
const callUpdate = (fields) => ({ update: { sessionUpdate: "tool_call_update", toolCallId: "1", ...fields } });
const costSoFar = (amount) => ({
  update: { sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount, currency: "USD" } },
});
const counting = (usage) => ({ respond: { stopReason: "end_turn", usage } });

test("a turn ends with its last message, and the agent that lingers is stopped", async () => {
  const { turn } = await start({ files: { "CLAUDE.md": "Be brief." } });
  const mcp = { name: "deputant", argv: ["deputant", "mcp"], timeoutMs: 1000 };

  const { end, events, calls, usage } = await turn(
    [
      { print: "A banner that is not JSON" },
      { say: "I will " },
      { say: "edit it." },
      call({ kind: "edit", status: "pending", locations: [{ path: "/a.ts" }] }),
      callUpdate({ status: "failed", content: [{ type: "content", content: { type: "text", text: "No such file" } }] }),
      { report: true },
    ],
    { mcp },
  );

  const { pid, opened, prompt } = JSON.parse(end.text);
  expect(events).toContainEqual({ type: "text", text: "I will edit it." });
  expect(calls).toMatchObject([{ kind: "edit", input: "Edit a.ts", writes: ["/a.ts"] }]);
  expect(events).toContainEqual({ type: "tool-end", id: "1", failed: true, output: "No such file" });
  expect(opened.mcpServers).toEqual([{ name: "deputant", command: "deputant", args: ["mcp"], env: [] }]);
  expect(prompt[1]).toMatchObject({ type: "resource_link", name: "CLAUDE.md" });
  expect(usage).toBeUndefined();
  await untilReaped(pid);
});

test("a resumed turn shows neither the history nor the cost of earlier turns", async () => {
  const { turn } = await start();
  const tokens = { inputTokens: 100, outputTokens: 20, cachedReadTokens: 60 };

  const first = await turn([{ say: "First" }, costSoFar(0.5), counting({ ...tokens, totalTokens: 120 })]);
  const second = await turn([{ say: "Second" }, costSoFar(0.75), counting({ ...tokens, totalTokens: 180 })]);

  expect(second.events.filter(({ type }) => type === "text")).toEqual([{ type: "text", text: "Second" }]);
  expect(second.calls).toEqual([]);
  expect(first.usage).toEqual({ input: 40, output: 20, cacheRead: 60, cacheWrite: 0, cost: 0.5 });
  expect(second.usage).toEqual({ input: 100, output: 20, cacheRead: 60, cacheWrite: 0, cost: 0.25 });
});

test("an agent that cannot load a session gives no handle, so the engine sends it the history", async () => {
  const { turn } = await start({ flags: "--forgetful" });

  const { events } = await turn([{ say: "Done" }]);

  expect(events.map(({ type }) => type)).not.toContain("session");
});

test("a session that the agent has lost fails the turn, and does not go on without its history", async () => {
  const { turn, home } = await start();
  await turn([{ say: "First" }]);
  rmSync(join(home, "history"));

  expect((await turn([{ say: "Second" }])).end).toMatchObject({ kind: "failed", text: "" });
});

test.each([
  ["a builder", {}, "read edit delete execute other"],
  ["a reviewer", { readOnly: true }, "read"],
  ["a reviewer in the sandbox", { readOnly: true, confined: true }, "read execute"],
  ["a task with some tools", { allowedTools: ["edit", "Bash(npm test)"] }, "edit delete"],
  ["a task with no tools", { allowedTools: [] }, ""],
])("%s is granted only what it may do, one call at a time", async (_, options, granted) => {
  const kinds = ["read", "edit", "delete", "execute", "other", "switch_mode"];

  const { end } = await (await start()).turn(
    kinds.map((ask) => ({ ask })),
    options,
  );

  expect(end.text).toBe(kinds.map((kind) => `${kind}:${granted.includes(kind) ? "allow" : "reject"}_once `).join(""));
});

test("errors are told apart by the protocol, and prose about them is just a message", async () => {
  const { turn } = await start({ flags: "--forgetful" });
  const endOf = async (step) => (await turn([step])).end;

  expect(await endOf({ error: { code: -32000, message: "Authentication required" } })).toMatchObject({
    cause: "login",
  });
  expect(await endOf({ error: { code: 429, message: "Slow down" } })).toMatchObject({ cause: "rate-limit" });
  const data = { errorKind: "usage_limit_exceeded" };
  expect(await endOf({ error: { code: -32603, message: "Internal error", data } })).toMatchObject({
    cause: "usage-limit",
  });
  expect(await endOf({ error: { code: -32603, message: "Internal error" } })).toMatchObject({ kind: "failed" });
  expect(await endOf({ respond: { stopReason: "max_tokens" } })).toMatchObject({ kind: "failed" });
  expect(await endOf({ say: "429: usage limit reached" })).toMatchObject({ kind: "finished" });
});

test("a crash fails the turn with what the agent said and printed", async () => {
  const { end } = await (await start()).turn([{ say: "Halfway" }, { crash: "Out of memory" }]);

  expect(end).toEqual({ kind: "failed", text: "Halfway", message: "The ACP agent exited with code 3.\nOut of memory" });
});

test("a command that does not exist cannot start", async () => {
  const { end } = await (await openSession("acp:no-such-agent --acp", { confined: false })).turn("Go");

  expect(end).toMatchObject({ cause: "cannot-start", message: expect.stringMatching(/127[\s\S]*no-such-agent/) });
});

test.each([
  ["obeys", { awaitCancel: true }],
  ["ignores", { hang: true }],
])("a stopped turn leaves no process when the agent %s the cancel", async (_, wait) => {
  const stop = new AbortController();
  const onEvent = ({ type }) => type === "activity" && stop.abort();

  const { end } = await (await start()).turn([{ report: true }, wait], { signal: stop.signal, onEvent });

  expect(end.kind).toBe("stopped");
  await untilReaped(JSON.parse(end.text).pid);
});

test("only a turn that finished is recovered from its spool", async () => {
  const { turn } = await start();
  const finished = await turn([{ say: "Done" }, counting({ inputTokens: 5, outputTokens: 2, totalTokens: 7 })]);
  const crashed = await turn([{ say: "Halfway" }, { crash: "Out of memory" }]);

  expect(await finished.recover()).toMatchObject({ end: finished.end, usage: finished.usage });
  expect((await crashed.recover()).end).toBeUndefined();
});
