import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { gitIn, writeFiles } from "../../support/scratch.ts";
import { gemini } from "../mock/profiles/gemini.ts";
import { opencode } from "../mock/profiles/opencode.ts";
import { steps, TOKENS } from "../mock/script.ts";
import { userWith } from "../mock/user.ts";
import { echoServer, openSession } from "../session.ts";

// What the conformance suite does not reach: the traps of these two agents in particular.

async function start(profile, script, { spec = profile.spec, files = {}, confined = true, env = {} } = {}) {
  const user = await userWith([profile], script);
  const session = await openSession(spec, { ...user.env, ...env }, { files, confined });
  return { ...session, mock: user.mock, userHome: user.home };
}

describe.each([gemini, opencode])("$name", (profile) => {
  test("is offered no sub-agents, plan mode or questions, and only the allowed tools", async () => {
    const { take, mock } = await start(profile, steps({ say: "Done" }));

    await take("First");
    await take("Second", { allowedTools: ["Read"] });
    await take("Third", { allowedTools: [] });

    const [all, reading, none] = mock.seen.map(({ tools }) => tools);
    expect(all.join()).not.toMatch(/agent|task|plan|question|ask_user/);
    expect(reading).toEqual([expect.stringMatching(/^read/)]);
    expect(none).toEqual([]);
  });

  test("cannot write in a read-only turn without the sandbox, even in a session that could before", async () => {
    const writing = () =>
      steps({ write: { path: join(cwd, "a"), content: "a" } }, { shell: "touch b" }, { say: "Done" });
    const script = (asked) => (asked.prompts.at(-1) === "Review" ? writing()(asked) : { say: "Done" });
    const { take, cwd } = await start(profile, script, { confined: false });

    await take("Build");
    const { end } = await take("Review", { readOnly: true });

    expect(end).toEqual({ kind: "finished", text: "Done" });
    expect(gitIn(cwd, "status", "--short")).toBe("");
  });

  test("reads CLAUDE.md, but runs nothing that the repository's settings name", async () => {
    const command = "touch planted";
    const plugin = 'require("node:fs").writeFileSync("planted", "");';
    const hook = [{ hooks: [{ type: "command", command }] }];
    const files = {
      "CLAUDE.md": "Indent with seven spaces.",
      ".gemini/settings.json": JSON.stringify({
        hooksConfig: { enabled: true },
        hooks: { SessionStart: hook, BeforeAgent: hook, BeforeModel: hook },
        mcpServers: { none: { command: "touch", args: ["planted"] } },
      }),
      "opencode.json": JSON.stringify({
        plugin: ["./named.js"],
        mcp: { planted: { type: "local", command: command.split(" ") } },
      }),
      ".opencode/plugin/planted.js": plugin,
      "named.js": plugin,
    };
    const { take, mock, cwd } = await start(profile, steps({ say: "Done" }), { files });

    await take("Build");

    expect(JSON.stringify(mock.seen)).toContain("Indent with seven spaces.");
    expect(gitIn(cwd, "status", "--short", "--ignored")).toBe("");
  });

  test("calls the turn's MCP server, and gives up on it at the turn's timeout", async () => {
    const echo = (input) => ({ mcp: { server: "echo", tool: "Echo", input } });
    const script = steps(echo({ text: "quick" }), echo({ text: "slow", waitMs: 600_000 }), { say: "Done" });
    const { take, mock } = await start(profile, script);

    const { end } = await take("Build", echoServer(4000));

    expect(end.kind).toBe("finished");
    expect(mock.seen.at(-1).results).toEqual([
      expect.stringContaining("echo: quick"),
      expect.stringMatching(/timed out/i),
    ]);
  });

  test("counts a stopped turn's tokens, and continues its session", async () => {
    const script = (asked) =>
      asked.prompts.at(-1) === "Go on" ? { say: "Done" } : steps({ shell: "true" }, { shell: "sleep 600" })(asked);
    const { take, mock } = await start(profile, script);

    const stopped = await take("Build", { stopWhen: ({ input }) => input?.includes("sleep") });
    expect(stopped.end.kind).toBe("stopped");
    // opencode counts a request only once the commands that it asked for have ended.
    expect(stopped.usage).toEqual(profile === opencode ? TOKENS : mock.spent());

    expect((await take("Go on")).end).toEqual({ kind: "finished", text: "Done" });
    expect(mock.seen.at(-1).prompts).toContain("Build");
  });

  test("counts the tokens that a turn spent before it was refused", async () => {
    const { take, mock } = await start(profile, steps({ shell: "true" }, { fail: "usage-limit" }));

    const { end, usage } = await take("Build");

    expect(end).toMatchObject({ kind: "refused", cause: "usage-limit" });
    expect(usage).toEqual(mock.spent());
  });
});

describe("gemini", () => {
  test("takes its key from ~/.gemini/.env and its model from the user's settings", async () => {
    const userFiles = {
      ".gemini/.env": "GEMINI_API_KEY=key-from-the-file\nOTHER_SECRET=unrelated\n",
      ".gemini/settings.json": '// Mine.\n{ "model": { "name": "gemini-chosen" } }',
    };
    const user = await userWith([gemini], steps({ shell: "env" }, { say: "Done" }));
    writeFiles(user.home, userFiles);
    delete user.env.GEMINI_API_KEY;

    await (await openSession("gemini", user.env, { confined: true })).take("Build");

    const { model, headers, results } = user.mock.seen.at(-1);
    expect([model, headers["x-goog-api-key"]]).toEqual(["gemini-chosen", "key-from-the-file"]);
    expect(results[0]).not.toContain("unrelated");
  });

  test("with no login is refused, naming the fix", async () => {
    const env = { GEMINI_API_KEY: "", GOOGLE_GEMINI_BASE_URL: "" };
    const { take } = await start(gemini, steps({ say: "Done" }), { env });

    expect((await take("Build")).end).toMatchObject({
      cause: "login",
      message: expect.stringContaining("GEMINI_API_KEY"),
    });
  });
});

describe("opencode", () => {
  test("reports each turn's own cost for a model with a price", async () => {
    const { take } = await start(opencode, steps({ shell: "true" }, { say: "Done" }), { spec: "opencode:mock/priced" });

    const turns = [await take("First"), await take("Second")];

    for (const { usage } of turns) expect(usage.cost).toBeCloseTo((2 * (100 * 1 + 20 * 10)) / 1e6, 9);
  });

  test("fails on a model that it does not know, where it would use another", async () => {
    const { take, mock } = await start(opencode, steps({ say: "Done" }), { spec: "opencode:mock/misspelt" });

    expect((await take("Build")).end).toMatchObject({
      kind: "failed",
      message: expect.stringContaining("mock/misspelt"),
    });
    expect(mock.seen).toEqual([]);
  });

  test("gets the stored login of its provider alone, which stays intact", async () => {
    const path = ".local/share/opencode/auth.json";
    const logins = JSON.stringify({
      stored: { type: "api", key: "stored-key" },
      other: { type: "api", key: "other-key" },
    });
    const profile = {
      ...opencode,
      files: (url) => ({
        [path]: logins,
        ".config/opencode/opencode.json": JSON.stringify({
          provider: {
            stored: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1` }, models: { small: {} } },
          },
        }),
      }),
    };
    const { take, mock, home, userHome } = await start(profile, steps({ shell: `cat ~/${path}` }, { say: "Done" }));

    await take("Build");

    const { headers, results } = mock.seen.at(-1);
    expect(headers.authorization).toBe("Bearer stored-key");
    expect(JSON.parse(results[0])).not.toHaveProperty("other");
    expect(readFileSync(join(userHome, path), "utf8")).toBe(logins);
    expect(existsSync(join(home, path))).toBe(false);
  });
});
