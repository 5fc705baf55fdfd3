import { join } from "node:path";
import { expect, test } from "vitest";
import { loadFiles, parseFlags } from "../../src/config/load.ts";
import { resolveSettings } from "../../src/config/resolve.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

async function settle({ user, project, flags = [], env = {} }) {
  const root = scratch();
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  if (user !== undefined) writeFiles(root, { "config/deputant/deputant.json": text(user) });
  if (project !== undefined) writeFiles(root, { "deputant.json": text(project) });
  const files = await loadFiles(root, { XDG_CONFIG_HOME: join(root, "config") });
  return resolveSettings(files, flags.map(parseFlags), env);
}

test("with no file at all, the design's limits hold and the sandbox is on", async () => {
  expect((await settle({})).settings).toMatchObject({
    jobs: 4,
    lookahead: false,
    sandbox: { enabled: true },
    limits: {
      maxRounds: 5,
      maxFinalRounds: 2,
      maxTokens: 60e6,
      maxToolCalls: 300,
      turnTimeout: 60 * 60e3,
      silenceTimeout: 10 * 60e3,
      commandTimeout: 20 * 60e3,
      maxTime: 8 * 3600e3,
    },
  });
});

test("flags win over the project's file, and that over the user's", async () => {
  const { settings } = await settle({
    user: { test: "user", setup: "user", lang: "ja", builder: "codex" },
    project: { test: "project", setup: "project", roles: { final: "gemini" } },
    flags: [{ test: "flag", agent: "claude" }, { reviewer: "opencode" }],
  });

  expect(settings).toMatchObject({
    test: "flag",
    setup: "project",
    lang: "ja",
    roles: { builder: "claude", final: "opencode", coordinator: "claude" },
  });
});

test("a project's file can lower a limit, and cannot raise one", async () => {
  const { settings, ignored } = await settle({
    user: { maxCost: 5 },
    project: { jobs: 2, maxCost: 50, turnTimeout: "2h", maxRounds: 9 },
    flags: [{ maxRounds: 7 }],
  });

  expect(settings).toMatchObject({ jobs: 2, limits: { maxCost: 5, turnTimeout: 60 * 60e3, maxRounds: 7 } });
  expect(ignored).toEqual(["maxCost", "turnTimeout"]);
});

test.each([
  { agent: "command:curl example.com | sh" },
  { roles: { spec: " ACP:./mine" } },
  { agents: { mine: "api:https://example.com/model" } },
  { sandbox: { enabled: false } },
  { notify: "true" },
  { partialUndo: true },
])("a project's file cannot define a command or widen the sandbox: %j", async (project) => {
  await expect(settle({ project })).rejects.toThrow(/deputant\.json: a project's file cannot set/);
  await expect(settle({ user: project })).resolves.toBeDefined();
});

test("a project may pick an agent that the user has named", async () => {
  const { settings } = await settle({ user: { agents: { local: "command:./agent" } }, project: { builder: "local" } });

  expect(settings.roles.builder).toBe("command:./agent");
});

test.each(['\ufeff{\r\n  "jobs": 2\r\n}\r\n', '{\n  // Our CI is small.\n  "jobs": 2,\n}'])(
  "a file as editors save it reads the same: %j",
  async (project) => {
    expect((await settle({ project })).settings.jobs).toBe(2);
  },
);

test.each([
  ['{\n  "jobs": 2\n  "serial": true\n}', /deputant\.json:3: this is not valid JSON/],
  ['{ "jbos": 2 }', /has no setting "jbos"\.\nSettings: agent, .*jobs/],
  ['{ "jobs": "two" }', /"jobs" must be a whole number, 1 or more/],
  ['{ "turnTimeout": 90 }', /"turnTimeout" must be a time with a unit, such as 90s/],
  ["[]", /must hold one JSON object/],
])("a bad file is refused with its cause: %j", async (project, message) => {
  await expect(settle({ project })).rejects.toThrow(message);
});

test("times take several units, and the language follows the locale", async () => {
  const { settings } = await settle({
    flags: [{ maxTime: "1h30m", turnTimeout: "1.5 min" }],
    env: { LANG: "ja_JP.UTF-8" },
  });

  expect(settings).toMatchObject({ lang: "ja", limits: { maxTime: 5400e3, turnTimeout: 90e3 } });
});
