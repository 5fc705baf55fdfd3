import { chmodSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { cheaperModel, diagnoseAgents, firstInstalled, resolveAgent } from "../../src/worker/agents/registry.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

function machineWith(programs, files = {}) {
  const [bin, home] = [scratch(), scratch()];
  for (const name of programs) {
    writeFiles(bin, { [name]: "#!/bin/sh\necho version 1.2.3\n" });
    chmodSync(join(bin, name), 0o755);
  }
  writeFiles(home, files);
  return { env: { PATH: bin, HOME: home }, cwd: home };
}

test.each([
  ["claud", "unknown-agent", /no agent called "claud".\nAgents: claude\[:MODEL\], .*command:COMMAND/],
  ["command:", "unknown-agent", /Write command:COMMAND/],
  ["codex:mini", "agent-not-installed", /no codex on PATH.\nTo install it: npm install -g @openai\/codex/],
])("%s is refused with the fix", async (spec, code, message) => {
  await expect(resolveAgent(spec, machineWith([]))).rejects.toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});

test("the default is the first agent that is installed, and never one from a relative PATH entry", async () => {
  const { env } = machineWith(["codex", "claude"]);

  expect(firstInstalled(env)).toBe("claude");
  expect(firstInstalled(machineWith(["codex"]).env)).toBe("codex");
  expect(firstInstalled({ PATH: relative(process.cwd(), env.PATH) })).toBeUndefined();
});

test("only an agent with no model named gets a cheaper one", () => {
  expect(["claude", "claude:opus", "codex"].map(cheaperModel)).toEqual(["claude:sonnet", "claude:opus", "codex"]);
});

test.each([
  ["claude", ".claude/settings.json", '{"env": {"ANTHROPIC_API_KEY": sk-secret}}'],
  ["codex", ".codex/config.toml", "token = sk-secret"],
])("broken settings of %s are named without being quoted", async (spec, file, text) => {
  const error = await resolveAgent(spec, machineWith([spec], { [file]: text })).catch((thrown) => thrown);

  expect(error.code).toBe("agent-settings");
  expect(error.message).toContain(`${file} cannot be read`);
  expect(error.message).not.toContain("secret");
});

test("a diagnosis gives each agent's version, login and fix", async () => {
  const settings = '\uFEFF{"env": {"ANTHROPIC_API_KEY": "dummy"}}\r\n';
  const [claude, codex] = await diagnoseAgents(
    machineWith(["claude", "codex"], { ".claude/settings.json": settings }).env,
  );
  const [absent] = await diagnoseAgents(machineWith([]).env);

  expect(claude).toEqual({
    name: "claude",
    installed: true,
    version: "1.2.3",
    login: "ok",
    capabilities: expect.anything(),
  });
  expect(codex).toMatchObject({ login: "missing", fix: expect.stringContaining("codex login") });
  expect(absent).toMatchObject({
    installed: false,
    fix: expect.stringContaining("--allow-scripts=@anthropic-ai/claude-code"),
  });
});
