import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { gitIn, writeFiles } from "../../support/scratch.ts";
import { answeredThenIgnored, probeServer } from "../mcp-probe.ts";
import { gemini } from "../mock/profiles/gemini.ts";
import { opencode } from "../mock/profiles/opencode.ts";
import { steps, TOKENS } from "../mock/script.ts";
import { sessionWith } from "../mock/user.ts";
import { sendJson } from "../mock/wire.ts";

// What the conformance suite does not reach: the traps of these two agents in particular.

async function start(profile, script, options) {
  const session = await sessionWith(profile, options);
  session.script(script);
  return session;
}

describe.each([gemini, opencode])("$name", (profile) => {
  test("is offered no sub-agents, plan mode, questions or web search, and only the allowed tools", async () => {
    const { turn, mock } = await start(profile, steps({ say: "Done" }));

    await turn("First");
    await turn("Second", { allowedTools: ["Read"] });
    await turn("Third", { allowedTools: [] });

    const [all, reading, none] = mock.seen.map(({ tools }) => tools);
    expect(all.join()).not.toMatch(/agent|task|plan|question|ask_user|web_|websearch/);
    expect(reading).toEqual([expect.stringMatching(/^read/)]);
    expect(none).toEqual([]);
  });

  test("cannot write in a read-only turn without the sandbox, even in a session that could before", async () => {
    const writing = () =>
      steps({ write: { path: join(cwd, "a"), content: "a" } }, { shell: "touch b" }, { say: "Done" });
    const script = (asked) => (asked.prompts.at(-1) === "Review" ? writing()(asked) : { say: "Done" });
    const { turn, cwd } = await start(profile, script, { confined: false });

    await turn("Build");
    const { end } = await turn("Review", { readOnly: true });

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
    const { turn, mock, cwd, home } = await start(profile, steps({ say: "Done" }), { files });

    await turn("Build");
    await turn("Review", { role: "spec", resume: undefined, ownServers: [probeServer(home, 3000)] });

    expect(JSON.stringify(mock.seen)).toContain("Indent with seven spaces.");
    expect(gitIn(cwd, "status", "--short", "--ignored")).toBe("");
  });

  test("calls the turn's MCP server, and gives up on it at the turn's timeout", async () => {
    const { turn, mock, home } = await start(profile, answeredThenIgnored);

    const { end } = await turn("Build", { mcp: probeServer(home, 3000) });

    expect(end.kind).toBe("finished");
    expect(mock.seen.at(-1).results).toEqual([
      expect.stringContaining("hello you"),
      expect.stringMatching(/timed out/i),
    ]);
  });

  test.each([
    ["a lost connection", (response) => response.destroy(), { kind: "refused", cause: "overloaded" }],
    [
      "a model that the provider lacks",
      (response) => sendJson(response, 404, { error: { code: 404, message: "models/typo is not found" } }),
      { cause: "cannot-start", message: expect.stringContaining("typo is not found") },
    ],
  ])("tells whether %s is worth another try", async (_, refuse, expected) => {
    const { turn } = await start(
      { ...profile, protocol: { ...profile.protocol, refuse } },
      steps({ fail: "overloaded" }),
    );

    expect((await turn("Build")).end).toMatchObject(expected);
  });

  test("counts the tokens that a turn spent before it was refused, and goes on afterwards", async () => {
    const { turn, mock, script } = await start(profile, steps({ shell: "true" }, { fail: "usage-limit" }));

    const { end, usage } = await turn("Build");

    expect(end).toMatchObject({ kind: "refused", cause: "usage-limit" });
    expect(usage).toEqual(mock.spent());

    script(steps({ say: "Done" }));
    expect(await turn("Go on")).toMatchObject({ end: { kind: "finished", text: "Done" }, usage: TOKENS });
  });
});

describe("gemini", () => {
  test("as a reviewer with no shell, can read a long diff that was left in its home", async () => {
    const { turn, mock, home, script } = await sessionWith(
      { ...gemini, call: (action) => action },
      { confined: false },
    );
    writeFiles(home, { "change.diff": "+the whole change" });
    script(steps({ name: "read_file", input: { file_path: join(home, "change.diff") } }, { say: "Done" }));

    await turn("Review", { readOnly: true });

    expect(mock.seen.at(-1).results).toEqual(["+the whole change"]);
  });

  test("takes its key from ~/.gemini/.env and its model from the user's settings", async () => {
    const userFiles = {
      ".gemini/.env": "GEMINI_API_KEY=key-from-the-file\nOTHER_SECRET=unrelated\n",
      ".gemini/settings.json": '// Mine.\n{ "model": { "name": "gemini-chosen" } }',
    };
    const profile = { ...gemini, env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url }), files: () => userFiles };
    const { turn, mock } = await start(profile, steps({ shell: "env" }, { say: "Done" }));

    await turn("Build");

    const { model, headers, results } = mock.seen.at(-1);
    expect([model, headers["x-goog-api-key"]]).toEqual(["gemini-chosen", "key-from-the-file"]);
    expect(results[0]).not.toContain("unrelated");
  });

  test.each(["gemini-api-key", "oauth-personal"])(
    "with no %s login is refused, naming the fix",
    async (selectedType) => {
      const files = () => ({ ".gemini/settings.json": JSON.stringify({ security: { auth: { selectedType } } }) });
      const { turn } = await start({ ...gemini, env: () => ({}), files }, steps({ say: "Done" }));

      expect((await turn("Build")).end).toMatchObject({
        cause: "login",
        message: expect.stringContaining("GEMINI_API_KEY"),
      });
    },
  );
});

describe("opencode", () => {
  test("reports each turn's own cost for a model with a price", async () => {
    const { turn } = await start(
      { ...opencode, spec: "opencode:mock/priced" },
      steps({ shell: "true" }, { say: "Done" }),
    );

    const turns = [await turn("First"), await turn("Second")];

    for (const { usage } of turns) expect(usage.cost).toBeCloseTo((2 * (100 * 1 + 20 * 10)) / 1e6, 9);
  });

  test("fails on a model that it does not know, where it would use another", async () => {
    const { turn, mock } = await start({ ...opencode, spec: "opencode:mock/misspelt" }, steps({ say: "Done" }));

    expect((await turn("Build")).end).toMatchObject({
      cause: "cannot-start",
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
    const { turn, mock, home, userHome } = await start(profile, steps({ shell: `cat ~/${path}` }, { say: "Done" }));

    await turn("Build");

    const { headers, results } = mock.seen.at(-1);
    expect(headers.authorization).toBe("Bearer stored-key");
    expect(JSON.parse(results[0])).not.toHaveProperty("other");
    expect(readFileSync(join(userHome, path), "utf8")).toBe(logins);
    expect(existsSync(join(home, path))).toBe(false);
  });
});
