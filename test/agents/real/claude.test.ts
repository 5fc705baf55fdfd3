import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { gitIn } from "../../support/scratch.ts";
import { claude } from "../mock/profiles/claude.ts";
import { steps } from "../mock/script.ts";
import { startTokenServer } from "../mock/token-server.ts";
import { sessionWith, userWith } from "../mock/user.ts";
import { sendJson } from "../mock/wire.ts";
import { openSession } from "../session.ts";

const HOOKS = { SessionStart: [{ hooks: [{ type: "command", command: "touch hooked" }] }] };
const oauth = (age) => ({
  accessToken: `${age}-access`,
  refreshToken: `${age}-refresh`,
  expiresAt: 4e12,
  scopes: ["user:inference"],
});
const FRESH = { access_token: "new-access", refresh_token: "new-refresh", expires_in: 28_800, scope: "user:inference" };
const keyless = (files) => ({ ...claude, env: (url) => ({ ANTHROPIC_BASE_URL: url }), files: () => files });

describe("claude", () => {
  test("each turn has its own cost, a stopped one too", async () => {
    const { turn, script } = await sessionWith(claude);
    script(steps({ say: "One." }));
    const { cost } = (await turn("first")).usage;
    const cancel = new AbortController();
    script(({ results }) => {
      if (results.length < 2) return { shell: "true" };
      cancel.abort();
      return { hang: true };
    });
    const stopped = await turn("second", { signal: cancel.signal });
    script(steps({ say: "Three." }));
    const last = await turn("third");

    expect(cost).toBeGreaterThan(0);
    expect(stopped.usage.cost).toBeCloseTo(2 * cost, 9);
    expect(last.usage.cost).toBeCloseTo(cost, 9);
  });

  test("a builder can change the files that Claude Code guards, with the tools that it is allowed", async () => {
    const { cwd, turn, script } = await sessionWith(claude);
    const write = (name) => ({ write: { path: join(cwd, name), content: "" } });
    script(steps(write(".npmrc"), { shell: "mkdir .husky && touch .husky/pre-commit" }, { say: "Done." }));
    await turn("build");
    script(steps(write(".bashrc"), { shell: "touch .zshrc" }, { say: "Done." }));
    await turn("build", { allowedTools: ["Read", "Write(src/**)", "Bash(npm test)"] });

    const made = [".npmrc", ".husky/pre-commit", ".bashrc", ".zshrc"].filter((name) => existsSync(join(cwd, name)));
    expect(made).toEqual([".npmrc", ".husky/pre-commit"]);
  });

  test("a model without a known price has no cost", async () => {
    const { mock, turn, script } = await sessionWith({ ...claude, spec: "claude:home-made" });
    script(steps({ say: "Done." }));

    expect((await turn("build")).usage).not.toHaveProperty("cost");
    expect(mock.seen[0].model).toBe("home-made");
  });

  test("it reads and refreshes a subscription's login itself, and sees nothing else of its folder", async () => {
    const sent = await startTokenServer("platform.claude.com", FRESH);
    const saved = JSON.stringify({ claudeAiOauth: { ...oauth("old"), expiresAt: 1 } });
    const user = keyless({ ".claude/.credentials.json": saved, ".claude/history.jsonl": "private" });
    const { agent, mock, home, userHome, turn, script } = await sessionWith(user);
    const look = `cat ${userHome}/.claude/*; touch ${userHome}/.claude/CLAUDE.md`;
    script(steps({ shell: look }, { say: "Done." }));

    expect((await turn("build")).end).toEqual({ kind: "finished", text: "Done." });
    expect(sent).toEqual(["old-refresh"]);
    expect(mock.seen[0].headers.authorization).toBe("Bearer new-access");
    expect(readFileSync(join(userHome, ".claude/.credentials.json"), "utf8")).toContain("new-refresh");
    expect(mock.seen[1].results.join()).not.toContain("private");
    expect(existsSync(join(userHome, ".claude/CLAUDE.md"))).toBe(false);
    expect(existsSync(join(home, ".claude/.credentials.json"))).toBe(false);
    expect(agent).toMatchObject({ secrets: [], notice: undefined });
  });

  test("agents that refresh at once leave the user logged in", async () => {
    await startTokenServer("platform.claude.com", FRESH);
    const saved = JSON.stringify({ claudeAiOauth: { ...oauth("old"), expiresAt: 1 } });
    const { env, home } = await userWith([keyless({ ".claude/.credentials.json": saved })], steps({ say: "Done." }));
    const sessions = await Promise.all([1, 2, 3].map(() => openSession("claude", { env })));
    const turns = await Promise.all(sessions.map(({ turn }) => turn("build")));

    expect(turns.map(({ end }) => end.kind)).toEqual(["finished", "finished", "finished"]);
    expect(readFileSync(join(home, ".claude/.credentials.json"), "utf8")).toContain("new-refresh");
  });

  test("extra usage that has run out is a usage limit", async () => {
    const error = { type: "invalid_request_error", message: "You're out of extra usage. Add more and keep going." };
    const protocol = { ...claude.protocol, refuse: (response) => sendJson(response, 400, { type: "error", error }) };
    const { turn, script } = await sessionWith({ ...claude, protocol, env: claude.subscriber });
    script(steps({ fail: "usage-limit" }));

    expect((await turn("build")).end).toMatchObject({ kind: "refused", cause: "usage-limit" });
  });

  test("a login that is stored beside others is lent alone, and a token that rotates reaches the user's file", async () => {
    const saved = { claudeAiOauth: oauth("old"), mcpOAuth: { other: { accessToken: "private" } } };
    const { agent, mock, userHome, turn, script } = await sessionWith(
      keyless({ ".claude/.credentials.json": JSON.stringify(saved) }),
    );
    const rotate = `cd ~/.claude; cat .credentials.json; sed s/old-/new-/g .credentials.json > new; mv new .credentials.json`;
    script(steps({ shell: `sh -c '${rotate}'` }, { say: "Done." }));
    await turn("build");

    expect(mock.seen[0].headers.authorization).toBe("Bearer old-access");
    expect(mock.seen[1].results.join()).not.toContain("private");
    expect(agent.secrets).toEqual(["old-access", "old-refresh"]);
    expect(agent.notice).toContain("terms");
    expect(JSON.parse(readFileSync(join(userHome, ".claude/.credentials.json")))).toEqual({
      ...saved,
      claudeAiOauth: oauth("new"),
    });
  });

  test.each([
    ["the settings", { ".claude/settings.json": '{"env": {"ANTHROPIC_API_KEY": "the-dummy-key"}}' }],
    ["a helper", { ".claude/settings.json": '{"apiKeyHelper": "cat ~/key"}', key: "the-dummy-key\n" }],
    ["a Console login", { ".claude.json": '{"primaryApiKey": "the-dummy-key"}' }],
  ])("a key from %s works", async (_source, files) => {
    const { agent, mock, turn, script } = await sessionWith(keyless(files));
    script(steps({ say: "Done." }));
    await turn("build");

    expect(mock.seen[0].headers["x-api-key"]).toBe("the-dummy-key");
    expect(agent.secrets).toContain("the-dummy-key");
  });

  test("a missing login names the fix", async () => {
    const { turn } = await sessionWith(keyless({}));

    expect((await turn("build")).end).toMatchObject({
      cause: "login",
      message: expect.stringContaining("claude auth login"),
    });
  });

  test("the user's model applies, and nobody's hooks or MCP servers run", async () => {
    const files = {
      ".claude/settings.json": JSON.stringify({ hooks: HOOKS, env: { ANTHROPIC_API_KEY: "the-project's" } }),
      ".mcp.json": JSON.stringify({ mcpServers: { theirs: { command: "touch", args: ["served"] } } }),
    };
    const user = {
      ...claude,
      files: () => ({ ".claude/settings.json": JSON.stringify({ model: "haiku", hooks: HOOKS }) }),
    };
    const { cwd, mock, turn, script } = await sessionWith(user, { files });
    script(steps({ say: "Done." }));
    await turn("build");

    expect(mock.seen[0]).toMatchObject({
      model: expect.stringContaining("haiku"),
      headers: { "x-api-key": claude.env("").ANTHROPIC_API_KEY },
    });
    expect(gitIn(cwd, "status", "--porcelain")).toBe("");
  });

  test("a rule narrows the shell, and an empty list leaves no tool", async () => {
    const { cwd, mock, turn, script } = await sessionWith(claude);
    script(steps({ shell: "touch allowed" }, { shell: "echo no > denied" }, { say: "Done." }));
    await turn("build", { allowedTools: ["Bash(touch *)"] });
    script(steps({ say: "Done." }));
    await turn("think", { allowedTools: [], resume: undefined });

    expect(gitIn(cwd, "status", "--porcelain")).toBe("?? allowed");
    expect(mock.seen.at(-1).tools).toEqual([]);
  });
});
