import { existsSync, readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { delegate } from "../../src/index.ts";
import { releaseSettings, reserveSettings } from "../../src/worker/sandbox/trusted-settings.ts";
import { project } from "../support/project.ts";
import { gitIn, scratch, scratchRepository, writeFiles } from "../support/scratch.ts";

test("a folder that undo could not bring back is refused before the turn, unless a partial undo will do", async () => {
  const p = project({ files: { ".gitignore": "data/\n" } });
  writeFiles(p.cwd, { "data/rows.db": "" });
  truncateSync(join(p.cwd, "data/rows.db"), 5_000_000_000);
  const run = await delegate({ prompt: "Work." }, p.options);

  expect((await run.result()).error).toMatchObject({
    code: "folder-too-large",
    message: expect.stringMatching(/data\/.*--partial-undo/s),
  });
  expect(p.agent.calls()).toEqual([]);
  expect(await p.resume(run, { partialUndo: true })).toMatchObject({
    status: "done",
    notices: expect.arrayContaining([expect.stringMatching(/edit in place to: data\/rows\.db/)]),
  });
});

test("a settings file that the person's git brings during a turn stays, unless it then differs", async () => {
  const cwd = scratchRepository({ "a.txt": "a" });
  gitIn(cwd, "switch", "-qc", "tools");
  writeFiles(cwd, { ".mcp.json": "{}", "lefthook.yml": "mine" });
  gitIn(cwd, "add", ".");
  gitIn(cwd, "commit", "-qm", "Add tools");
  gitIn(cwd, "switch", "-q", "-");
  const settings = reserveSettings(cwd, [], false);
  gitIn(cwd, "switch", "-q", "tools");
  writeFiles(cwd, { "lefthook.yml": "the agent's", "opencode.json": "{}" });
  await releaseSettings(settings);

  expect(readdirSync(cwd).sort().join(" ")).toBe(".git .mcp.json a.txt lefthook.yml.proposed opencode.json.proposed");
});

test("a folder that an agent has shaped like a repository does not vouch for a settings file", async () => {
  const cwd = scratch();
  const settings = reserveSettings(cwd, [], true);
  writeFiles(cwd, { ".mcp.json": "{}" });
  gitIn(cwd, "init", "-q", "--bare");
  gitIn(cwd, "config", "core.bare", "false");
  gitIn(cwd, "config", "core.worktree", cwd);
  gitIn(cwd, "add", ".mcp.json");

  expect(await releaseSettings(settings)).toEqual([join(cwd, ".mcp.json.proposed")]);
});

test.each([
  ["nothing", true, () => {}],
  ["a hook", false, (cwd) => writeFiles(cwd, { ".git/hooks/pre-commit": "" })],
  ["a setting", false, (cwd) => gitIn(cwd, "config", "core.fsmonitor", "./watch")],
  ["a rebase", false, (cwd) => writeFiles(cwd, { ".git/rebase-merge/git-rebase-todo": "exec true" })],
  ["a submodule", false, (cwd) => gitIn(cwd, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},in`)],
])("a repository made during a turn, with %s that could run a program, stays: %s", async (_, stays, change) => {
  const cwd = scratch();
  const settings = reserveSettings(cwd, [], true);
  writeFiles(cwd, { ".mcp.json": "{}" });
  gitIn(cwd, "init", "-q");
  gitIn(cwd, "add", ".");
  change(cwd);
  await releaseSettings(settings);

  expect(existsSync(join(cwd, ".git"))).toBe(stays);
  // An agent could have written this index.
  expect(existsSync(join(cwd, ".mcp.json"))).toBe(false);
});
