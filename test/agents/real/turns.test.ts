import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { gitIn, writeFiles } from "../../support/scratch.ts";
import { profiles } from "../mock/profiles.ts";
import { RESETS_AT, steps, TOKENS } from "../mock/script.ts";
import { sessionWith } from "../mock/user.ts";

const tokens = (requests) =>
  Object.fromEntries(Object.entries(TOKENS).map(([kind, count]) => [kind, count * requests]));
const processes = () => execFileSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8" });

describe.each(profiles.map((profile) => [profile.name, profile]))("%s", (_name, profile) => {
  test("edits, commits, and continues the same session with exact tokens for each turn", async () => {
    const { cwd, mock, turn, script } = await sessionWith(profile, {
      files: { "AGENTS.md": "Indent with three spaces.\n" },
    });
    const commit = "git add -A && git commit -qm Greet";
    script(
      steps({ write: { path: join(cwd, "greet.txt"), content: "héllo\n" } }, { shell: commit }, { say: "Built." }),
    );
    const first = await turn("/greet is the first prompt");

    expect(first.end).toEqual({ kind: "finished", text: "Built." });
    expect(gitIn(cwd, "show", "HEAD:greet.txt")).toBe("héllo");
    expect(gitIn(cwd, "ls-files")).toBe("AGENTS.md\ngreet.txt");
    expect(first.calls).toMatchObject([
      { kind: "edit", writes: [expect.stringMatching(/greet\.txt$/)] },
      { kind: "shell" },
    ]);
    expect(first.events.filter((event) => event.type === "tool-end")).toMatchObject(
      first.calls.map(({ id }) => ({ id, failed: false })),
    );
    expect(first.usage).toMatchObject(tokens(3));
    expect(JSON.stringify(mock.seen[0])).toContain("Indent with three spaces.");
    expect(mock.seen[0].tools.join(" ")).not.toMatch(/\b(Agent|task|Workflow|spawn_agent)\b/i);

    script(steps({ shell: "echo again > again.txt" }, { say: "Fixed." }));
    const second = await turn("the second prompt");

    expect(second.end).toEqual({ kind: "finished", text: "Fixed." });
    expect(existsSync(join(cwd, "again.txt"))).toBe(true);
    expect(mock.seen.at(-1).prompts.join("\n")).toMatch(/is the first prompt.*the second prompt/s);
    expect(second.usage).toMatchObject(tokens(2));
    expect(await second.recover()).toMatchObject({ end: second.end, usage: second.usage });
  });

  test("cannot write in a read-only turn, and reads a CLAUDE.md", async () => {
    const { cwd, mock, turn, script } = await sessionWith(profile, {
      files: { "CLAUDE.md": "Name things in Latin.\n" },
    });
    const write = { write: { path: join(cwd, "by-tool.txt"), content: "no\n" } };
    script(steps({ shell: "echo no > by-shell.txt" }, write, { say: "Reviewed." }));
    const { end } = await turn("review", { readOnly: true, role: "spec" });

    expect(end).toEqual({ kind: "finished", text: "Reviewed." });
    expect(gitIn(cwd, "status", "--porcelain")).toBe("");
    expect(JSON.stringify(mock.seen[0])).toContain("Name things in Latin.");
  });

  test("cannot write in a read-only turn without the sandbox", async () => {
    const { cwd, turn, script } = await sessionWith(profile, { confined: false });
    const write = { write: { path: join(cwd, "by-tool.txt"), content: "no\n" } };
    script(steps({ shell: "echo no > by-shell.txt" }, write, { say: "Reviewed." }));
    const { end } = await turn("review", { readOnly: true, role: "spec" });

    expect(end).toEqual({ kind: "finished", text: "Reviewed." });
    expect(gitIn(cwd, "status", "--porcelain")).toBe("");
  });

  test("keeps its key from the code that it runs as a reviewer", async () => {
    const { cwd, turn, script } = await sessionWith(profile);
    script(steps({ shell: "env > variables.txt" }, { say: "Reviewed." }));
    await turn("review", { role: "spec" });
    const variables = readFileSync(join(cwd, "variables.txt"), "utf8");

    expect([variables.includes("PATH="), /.*dummy-.*/.exec(variables)?.[0]]).toEqual([true, undefined]);
  });

  test("keeps to the allowed tools", async ({ skip }) => {
    const { agent, cwd, turn, script } = await sessionWith(profile);
    skip(!agent.capabilities.toolAllowList, "it cannot limit its tools");
    const write = { write: { path: join(cwd, "by-tool.txt"), content: "yes\n" } };
    script(steps(write, { shell: "echo no > by-shell.txt" }, { say: "Done." }));
    await turn("build", { allowedTools: ["Read", "Write"] });

    expect(gitIn(cwd, "status", "--porcelain")).toBe("?? by-tool.txt");
  });

  test("calls the turn's MCP server", async ({ skip }) => {
    const { agent, home, mock, turn, script } = await sessionWith(profile);
    skip(!agent.capabilities.mcp, "it takes no MCP server");
    writeFiles(home, { "server.mjs": readFileSync(new URL("mcp-server.mjs", import.meta.url)) });
    script(steps({ mcp: { server: "probe", tool: "greet", input: { who: "you" } } }, { say: "Done." }));
    await turn("delegate", {
      mcp: { name: "probe", argv: [process.execPath, join(home, "server.mjs")], timeoutMs: 60_000 },
    });

    expect(mock.seen.at(-1).results.join()).toContain("hello you from builder");
  });

  test("leaves no process when cancelled, counts what it used, and can go on", async () => {
    const { cwd, turn, script } = await sessionWith(profile);
    const sleeper = `sleep ${randomInt(1e6, 1e7)}`;
    script(steps({ shell: "true" }, { shell: `(${sleeper} &) ; touch started; ${sleeper}` }, { hang: true }));
    const cancel = new AbortController();
    const running = turn("the first prompt", { signal: cancel.signal });
    await vi.waitUntil(() => existsSync(join(cwd, "started")), { timeout: 120_000, interval: 500 });
    expect(processes()).toContain(sleeper);
    cancel.abort();
    const stopped = await running;

    expect(stopped.end.kind).toBe("stopped");
    expect(processes()).not.toContain(sleeper);
    expect((await stopped.recover()).end).toBeUndefined();
    if (!profile.uncountedWhenStopped) expect(stopped.usage).toMatchObject(tokens(2));

    script(steps({ say: "Back." }));
    const next = await turn("the second prompt");
    expect(next.end).toEqual({ kind: "finished", text: "Back." });
    expect(next.usage).toMatchObject(tokens(1));
  });

  test.each(["rate-limit", "usage-limit", "login", "overloaded"])("reports a refusal as %s", async (cause) => {
    const user = cause === "usage-limit" && profile.subscriber ? { ...profile, env: profile.subscriber } : profile;
    const { mock, turn, script } = await sessionWith(user);
    script(steps({ fail: cause }));
    const { end } = await turn("build");

    expect(end).toMatchObject({ kind: "refused", cause });
    expect(mock.seen.length).toBeLessThanOrEqual(6);
    if (cause === "usage-limit" && !profile.silentOnReset) {
      expect(Math.abs(end.resetsAt - RESETS_AT * 1000)).toBeLessThanOrEqual(120_000);
    }
  });

  test("does not take prose about limits for a refusal", async () => {
    const { turn, script } = await sessionWith(profile);
    const text = "API Error: 429 Too Many Requests. You've hit your usage limit.";
    script(steps({ say: text }));

    expect((await turn("build")).end).toEqual({ kind: "finished", text });
  });
});
