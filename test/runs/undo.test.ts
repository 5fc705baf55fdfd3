import { existsSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { delegate, undo } from "../../src/index.ts";
import { locate } from "../../src/runs/project.ts";
import { changesOf, recordAfterCrash, storeFolder, UNKNOWN } from "../../src/runs/undo/record.ts";
import { runLayout } from "../../src/store/layout.ts";
import { project } from "../support/project.ts";
import { gitIn, scratch, writeFiles } from "../support/scratch.ts";

const read = (cwd, path) => readFileSync(join(cwd, path), "utf8");

test("a crash lists what changed, and undo brings it back and leaves the person's new file", async () => {
  const p = project({
    files: { ".gitignore": ".env\nbuild/\n", "a.js": "v1\n" },
    script: async ({ sh, mark, until }) => {
      sh("echo half >a.js; chmod +x a.js; rm -r .env link inner/notes.txt .gitignore; echo x >new.js");
      mark("working");
      await until("go");
      process.exit(1);
    },
  });
  writeFiles(p.cwd, { "a.js": "uncommitted\r\n", ".env": "KEY=1", "inner/notes.txt": "notes", "build/out": "x" });
  gitIn(join(p.cwd, "inner"), "init", "-q");
  symlinkSync("nowhere", join(p.cwd, "link"));
  const objects = p.git("count-objects");
  const crashing = p.cli(["delegate", "Refactor.", ...p.flags]);
  await p.agent.until("working");
  writeFiles(p.cwd, { "mine.txt": "mine" });
  p.agent.mark("go");

  expect((await crashing).stderr).toContain(
    "Changed: a.js. Deleted: .env, .gitignore, inner/notes.txt, link. New: mine.txt, new.js. To take that back",
  );
  expect(await p.cli(["undo"])).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/Left alone.*mine/s) });
  expect(["a.js", ".env", "inner/notes.txt", "mine.txt"].map((path) => read(p.cwd, path))).toEqual([
    "uncommitted\r\n",
    "KEY=1",
    "notes",
    "mine",
  ]);
  expect([readlinkSync(join(p.cwd, "link")), statSync(join(p.cwd, "a.js")).mode & 0o100]).toEqual(["nowhere", 0]);
  expect(p.git("count-objects")).toBe(objects);
  expect((await undo({ cwd: p.cwd, paths: ["new.js", "build"], removeNew: true })).removed).toEqual(["new.js"]);
});

test("outside a repository, undo spans all turns, and overwrites no later edit and nothing behind a link", async () => {
  const [cwd, outside] = [scratch(), scratch()];
  const p = project({
    data: { outside },
    script: ({ n, write, sh, data }) => {
      write({ a: `turn ${n}`, b: `turn ${n}` });
      if (n === 2) sh(`rm -r sub; ln -s ${data.outside} sub`);
    },
  });
  writeFiles(cwd, { a: "first", b: "first", "sub/c": "first" });
  const run = await delegate({ prompt: "Edit." }, { ...p.options, cwd });
  await run.result();
  run.request({ type: "tell", task: "1", text: "Again." });
  await p.resume(run);
  writeFiles(cwd, { b: "later" });

  await expect(undo({ cwd })).rejects.toThrow(/b has been edited since.*sub is in its way/s);
  expect([read(cwd, "a"), existsSync(join(outside, "c"))]).toEqual(["turn 2", false]);
  rmSync(join(cwd, "sub"));
  const { replaced } = await undo({ cwd, paths: ["a", "sub"] });
  expect([read(cwd, "a"), read(cwd, "b"), read(cwd, "sub/c")]).toEqual(["first", "later", "first"]);
  expect(read(replaced, "a")).toBe("turn 2");
});

test("after a kill of the engine, what was edited later is not taken for the agent's work", async () => {
  const cwd = scratch();
  writeFiles(cwd, { edited: "first", deleted: "first" });
  const layout = runLayout((await locate({ cwd })).layout, "delegate-killed");
  const anHourAgo = vi.spyOn(Date, "now").mockReturnValue(Date.now() - 3_600_000);
  await storeFolder(layout, cwd);
  anHourAgo.mockRestore();
  rmSync(join(cwd, "deleted"));
  writeFiles(cwd, { edited: "later" });
  await recordAfterCrash(layout, cwd);

  expect(changesOf(layout).map(({ path, after }) => [path, after])).toEqual([
    ["deleted", undefined],
    ["edited", UNKNOWN],
  ]);
});
