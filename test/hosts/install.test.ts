// @module-tag slow
import { lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { execa } from "execa";
import { parse } from "smol-toml";
import { expect, onTestFinished, test } from "vitest";
import { CLI, scriptedAgent } from "../support/project.ts";
import { scratch, scratchRepository, writeFiles } from "../support/scratch.ts";

function person(files = {}, env = {}) {
  const home = scratch();
  const state = scratch();
  writeFiles(home, files);
  return {
    home,
    read: (path) => readFileSync(join(home, path), "utf8"),
    install: (args, cwd = home) =>
      execa(process.execPath, [CLI, "install", ...args], {
        cwd,
        env: { HOME: home, XDG_STATE_HOME: state, ...env },
        reject: false,
      }),
  };
}

const contents = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true }).map((path) => [
      path,
      statSync(join(folder, path)).isFile() && readFileSync(join(folder, path), "utf8"),
    ]),
  );

test.each([
  ["claude", ".claude.json", '{\n  "numStartups": 3,\n  "mcpServers": {}\n}', ".claude/skills", /"timeout": 3600000/],
  ["codex", ".codex/config.toml", '# Mine\nmodel = "x"\n', ".codex/skills", /tool_timeout_sec = 3600/],
  ["gemini", ".gemini/settings.json", undefined, ".gemini/skills", /"GEMINI_API_KEY": "\$GEMINI_API_KEY"/],
  ["opencode", ".config/opencode/opencode.jsonc", '{ // Mine\n\t"a": 1,\n}', ".config/opencode/skills", /"local"/],
  ["antigravity", ".gemini/config/mcp_config.json", "", ".gemini/config/skills", /"--call-timeout",\s+"162s"/],
])("%s gets the server and the skill, and undo leaves what was there", async (host, file, text, skills, pattern) => {
  const { home, read, install } = person(text === undefined ? {} : { [file]: text }, { GEMINI_API_KEY: "a-secret" });
  const before = contents(home);

  expect((await install([host])).stdout).toContain(`added: ${join(home, file)}`);
  expect(read(file)).toMatch(pattern);
  expect(read(file)).not.toContain("a-secret");
  expect(read(`${skills}/deputant/SKILL.md`)).toMatch(/^---\nname: deputant\n/);

  await install([host, "--undo"]);
  expect(contents(home)).toEqual(before);
});

test("a repeat changes nothing, and new flags keep what the person has added since", { tags: "sample" }, async () => {
  const { home, read, install } = person({}, { ACME_API_KEY: "k", UNRELATED_TOKEN: "t" });
  const [file, skill] = [".codex/config.toml", ".codex/skills/deputant/SKILL.md"];
  await install(["codex", "--jobs", "2"]);
  expect((await install(["codex", "--jobs", "2"])).stdout).toContain("Nothing changed.");

  writeFiles(home, {
    [file]: `${read(file).replace("env_vars = [", 'env_vars = [ "MINE",')}\n[mcp_servers.deputant.tools.Review]\napproval_mode = "approve"\n`,
    [skill]: "My own words.\n",
  });
  const { stdout } = await install(["codex", "--no-sandbox", "--test", "npm run 'a b'"]);

  const { args, env_vars: variables, tools } = parse(read(file)).mcp_servers.deputant;
  expect(args.slice(6)).toEqual(["--test", "npm run 'a b'", "--no-sandbox"]);
  expect(variables).toEqual(expect.arrayContaining(["MINE", "ACME_API_KEY", "XDG_STATE_HOME"]));
  expect(variables).not.toContain("UNRELATED_TOKEN");
  expect(tools).toEqual({ Review: { approval_mode: "approve" } });
  expect([stdout, read(skill)]).toEqual([expect.stringContaining("left alone"), "My own words.\n"]);
});

test("--project writes at the repository's root, through a link, and keeps the file's mode", {
  tags: "sample",
}, async () => {
  const { home, read, install } = person();
  const root = scratchRepository();
  writeFileSync(join(home, "shared.json"), "{}", { mode: 0o640 });
  symlinkSync(join(home, "shared.json"), join(root, ".mcp.json"));
  mkdirSync(join(root, "src"));

  await install(["claude", "--project"], join(root, "src"));

  expect(JSON.parse(read("shared.json")).mcpServers.deputant.type).toBe("stdio");
  expect(lstatSync(join(root, ".mcp.json")).isSymbolicLink()).toBe(true);
  expect(statSync(join(home, "shared.json")).mode & 0o777).toBe(0o640);
  expect([readdirSync(home), readdirSync(join(root, ".claude/skills"))]).toEqual([["shared.json"], ["deputant"]]);
});

test.each([
  ["a broken file", '{"a": ', [], /\.claude\.json:1: this is not valid JSON/],
  ["a file that is not UTF-8", Buffer.from('{"a": "\xe9"}', "latin1"), [], /Cannot read/],
  ["a server of the person's own", '{"mcpServers": {"deputant": {"command": "x"}}}', [], /did not add/],
  ["a bad flag", "{}", ["--jobs", "many"], /--jobs/],
])("%s is refused, and nothing is written", async (_, text, flags, message) => {
  const { home, install } = person({ ".claude.json": text });
  const before = contents(home);

  const { exitCode, stderr } = await install(["claude", ...flags]);

  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(contents(home)).toEqual(before);
});

test("the server is told where each installed agent is", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "agy_acp_server.par"), "", { mode: 0o755 });
  const { read, install } = person({}, { PATH: `${folder}:${process.env.PATH}` });
  await install(["claude"]);
  const { args } = JSON.parse(read(".claude.json")).mcpServers.deputant;

  expect(args[args.indexOf("--path") + 1].split(":")).toContain(folder);
});

test("the registered command delegates for a host whose PATH has neither node nor git", async () => {
  const { home, read, install } = person();
  const agent = scriptedAgent(({ sh }) => sh("git --version"));
  await install(["antigravity", "--agent", agent.spec, "--no-sandbox"]);
  const { command, args } = JSON.parse(read(".gemini/config/mcp_config.json")).mcpServers.deputant;

  const client = new Client({ name: "host", version: "1" });
  await client.connect(
    new StdioClientTransport({ command, args, cwd: scratch(), env: { HOME: home, PATH: scratch() } }),
  );
  onTestFinished(() => client.close());
  const { content } = await client.callTool({ name: "Delegate", arguments: { description: "Ask git", prompt: "Go." } });

  expect(content[0].text).toMatch(/^git version/);
});
