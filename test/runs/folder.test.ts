// @module-tag slow
import { existsSync, readdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { delegate, undo } from "../../src/index.ts";
import { locate } from "../../src/runs/project.ts";
import { changesOf, originalOf, recordChanges, storeFolder, UNKNOWN } from "../../src/runs/undo/record.ts";
import { runLayout } from "../../src/store/layout.ts";
import { acquire } from "../../src/store/lease.ts";
import { canConfine, rig } from "../sandbox/rig.ts";
import { project } from "../support/project.ts";
import { gitIn, scratch, writeFiles } from "../support/scratch.ts";

const read = (cwd, path) => readFileSync(join(cwd, path), "utf8");

test.skipIf(!canConfine)(
  "settings folders that the person makes during a turn stay, and an agent's never run",
  async () => {
    const cwd = scratch();
    writeFiles(cwd, { "notes.txt": "x" });
    const p = project({
      script: async ({ sh, mark, until }) => {
        mark("working");
        await until("go");
        sh("for name in .vscode .claude .husky; do (mkdir -p $name && echo x >$name/agents) 2>&1 || true; done");
      },
    });
    const run = await delegate({ prompt: "Work." }, { ...p.options, cwd, sandbox: { writable: [p.agent.folder] } });
    await p.agent.until("working");
    writeFiles(cwd, { ".vscode/mine": "{}" });
    gitIn(cwd, "init", "-q");
    // As `git clean -d` would, which ends the sandbox's hold on that name.
    rmSync(join(cwd, ".husky"), { recursive: true, force: true });
    p.agent.mark("go");
    await run.result();

    expect(readdirSync(cwd).sort()).toEqual([".git", ".husky.proposed", ".vscode", "notes.txt"]);
    expect(readdirSync(join(cwd, ".vscode"))).toEqual(["mine"]);
  },
);

test("undo brings back what was deleted in an ignored folder, and what was changed there once it is named", {
  tags: "sample",
}, async () => {
  const p = project({
    files: { ".gitignore": "data/\n" },
    script: ({ sh }) => void sh("rm -r data/raw; echo new >data/db"),
  });
  writeFiles(p.cwd, { "data/raw/a.csv": "a", "data/db": "old" });
  await (await delegate({ prompt: "Tidy." }, p.options)).result();

  expect(await undo({ cwd: p.cwd })).toMatchObject({ restored: ["data/raw/a.csv"], ignored: ["data/db"] });
  expect([read(p.cwd, "data/raw/a.csv"), read(p.cwd, "data/db")]).toEqual(["a", "new\n"]);
  await undo({ cwd: p.cwd, paths: ["data"] });
  expect(read(p.cwd, "data/db")).toBe("old");
});

test("a file past the budget for copies outlives its deletion, and an edit in place is known to be lost", async () => {
  const cwd = scratch();
  writeFiles(cwd, { deleted: "first", edited: "first", same: "first" });
  const layout = runLayout((await locate({ cwd })).layout, "delegate-large");
  await storeFolder(layout, cwd, { files: 0, bytes: 0 });
  rmSync(join(cwd, "deleted"));
  truncateSync(join(cwd, "edited"), 2);
  await recordChanges(layout, cwd);

  expect(changesOf(layout).map(({ path, before }) => [path, before === UNKNOWN])).toEqual([
    ["deleted", false],
    ["edited", true],
  ]);
  expect(readFileSync(originalOf(layout, "deleted"), "utf8")).toBe("first");
});

test.each(["job-1.lease", "folder.lease"])("a wait for %s starts no step, and is no running time", async (name) => {
  const p = project();
  const first = await delegate({ prompt: "Make the state folder." }, p.options);
  await first.result();
  const lease = await acquire(join(first.layout.project.root, name), 5000);
  const run = await delegate({ prompt: "Work." }, { ...p.options, shareJobs: true, jobs: 1 });
  await expect.poll(() => JSON.stringify(run.history()), { timeout: 30_000 }).toContain("Waiting for");
  await sleep(50);

  expect(run.view()).toMatchObject({ status: "running", elapsed: 0 });
  lease.release();
  expect((await run.result()).status).toBe("done");
});

test("runs share downloaded packages, and not what they compile", async () => {
  const state = scratch();
  const [first, second] = await Promise.all(
    ["first", "second"].map((run) => rig({ state, confined: canConfine, runCacheFolder: join(state, run) })),
  );
  const compiled = ["$GOCACHE", "$XDG_CACHE_HOME/ccache", "$GRADLE_USER_HOME/caches/build-cache-1", "$DENO_DIR/gen"];
  const downloaded = ["$GOMODCACHE", "$XDG_CACHE_HOME/uv", "$GRADLE_USER_HOME/caches/modules-2", "$DENO_DIR/npm"];
  compiled.push("$maven/installed", "$maven/com/example");
  downloaded.push("$maven/cached", "$PIP_CACHE_DIR");
  const all = [...compiled, ...downloaded];
  const maven = String.raw`eval "maven=$(sed -n 's/env[.]//; s/<localRepository>\(.*\)<.*/\1/p' ~/.m2/settings.xml)"`;
  const forEach = async ({ run }, script) =>
    (await run(`${maven}; for each in '${all.join("' '")}'; do eval "at=$each"; ${script}; done`, { cache: "agents" }))
      .stdout;
  const found = async (rig) => (await forEach(rig, 'test -e "$at/x" && echo $each')).trim().split("\n");
  await forEach(first, 'mkdir -p "$at" && touch "$at/x"');

  expect(await found(first)).toEqual(all);
  expect(await found(second)).toEqual(downloaded);
  expect(existsSync(join(state, "first"))).toBe(true);
});
