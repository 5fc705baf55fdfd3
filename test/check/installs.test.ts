// @module-tag slow
// How often a project is installed. Its `npm` is real, and needs no registry.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { namesIn } from "../../src/files.ts";
import { importCommit } from "../../src/store/git/history.ts";
import { openStore } from "../../src/store/git/store.ts";
import { createChecker } from "../../src/worker/check/checker.ts";
import { openPool } from "../../src/worker/workspace/pool.ts";
import { commitFiles, gitIn, scratch, writeFiles } from "../support/scratch.ts";
import { scratchPool } from "../support/workspaces.ts";

const installing = (script) => ({
  "package.json": JSON.stringify({ scripts: { postinstall: `mkdir -p node_modules/lib && ${script}` } }),
  ".npmrc": "offline=true\nupdate-notifier=false",
  schema: "a",
  "src/a.js": "",
});

/** `nextRun` commits changes, and gives a checker with a store of its own, as each run and each `verify` has. */
async function projectWith(files) {
  const { root, state, sandbox, folder, store: first, agent } = await scratchPool(files);
  /** `null` deletes a file. */
  function commitAll(changes) {
    for (const [path, text] of Object.entries(changes)) {
      if (text === null) rmSync(join(root, path));
      else writeFiles(root, { [path]: text });
    }
    return commitFiles(root, {});
  }
  async function nextRun(changes) {
    const base = changes ? commitAll(changes) : gitIn(root, "rev-parse", "HEAD");
    const logFolder = scratch();
    const store = await openStore(first.repository, join(state, `${namesIn(state).length}.git`));
    await importCommit(store, base);
    const pool = openPool({ store, sandbox, folder, carry: [] });
    const options = { store, sandbox, pool, logFolder, base, runId: "run", timeoutMs: 60_000, concurrency: 1 };
    const checker = createChecker(options);
    return {
      checker,
      installs: () => namesIn(logFolder).filter((name) => name.startsWith("setup-")).length,
      async commit(more) {
        const commit = commitAll(more);
        await importCommit(store, commit);
        return commit;
      },
      /** Readies a workspace, runs a script there, and resolves to its output. */
      async work(kind, script, commit = base) {
        const workspace = await pool.claim(kind, "run/1");
        await workspace.checkout({ base: commit });
        await checker.prepare(workspace, commit);
        return agent(workspace, script).finally(() => pool.release("run/1"));
      },
    };
  }
  return { nextRun, folder };
}

test("a later run takes over an install, without the earlier run's caches, until its inputs change", {
  tags: "sample",
}, async () => {
  const { nextRun, folder } = await projectWith(
    installing("cp schema node_modules/lib && mkdir ~/tool && touch ~/tool/own"),
  );
  const first = await nextRun();
  await first.work("check", "mkdir node_modules/.cache; echo CANARY | tee node_modules/.cache/a left");
  const home = join(folder, "check-1/home");
  writeFiles(home, { "tool/later": "CANARY" });

  const second = await nextRun({ "src/a.js": "edited" });
  expect(await second.work("check", "grep -r CANARY . || cat node_modules/lib/schema")).toBe("a");
  expect(second.installs()).toBe(0);
  expect(namesIn(join(home, "tool"))).toEqual(["own"]);

  const third = await nextRun({ schema: "b" });
  expect(await third.work("check", "cat node_modules/lib/schema")).toBe("b");
});

test.each([
  ["edited a dependency", "echo bad >node_modules/lib/schema"],
  ["deleted one", "rm node_modules/lib/schema"],
  ["left a folder among them", "mkdir node_modules/lib/notes"],
])("no later run gets the install of a builder that %s", async (_, script) => {
  const { nextRun } = await projectWith(installing("cp schema node_modules/lib"));
  await (await nextRun()).work("build", script);

  expect(await (await nextRun()).work("build", "ls node_modules/lib; cat node_modules/lib/schema")).toBe("schema\na");
});

test("a later run gets no install that saw another run's files, but keeps pnpm's downloads", async () => {
  const script =
    'mkdir -p "$PNPM_HOME" && echo x >>"$PNPM_HOME/store" && { test ! -e src/new.js || touch node_modules/lib/saw; }';
  const { nextRun } = await projectWith(installing(script));
  await (await nextRun({ "src/new.js": "" })).work("review", "test -e node_modules/lib/saw");

  const later = await nextRun({ "src/new.js": null });
  expect(await later.work("review", 'ls node_modules/lib; cat "$PNPM_HOME/store"')).toBe("x\nx");
});

test("a link in place of a package's folder leads the clearing nowhere", async () => {
  const { nextRun } = await projectWith(installing("mkdir src/node_modules && mkdir src/node_modules/.cache"));
  const outside = scratch();
  await (await nextRun()).work("build", `rm -r src; ln -s '${outside}' src`);
  writeFiles(outside, { "node_modules/.cache/mine": "" });
  await (await nextRun()).work("build", "true");

  expect(existsSync(join(outside, "node_modules/.cache/mine"))).toBe(true);
});

test("an install that takes its version from git is repeated for a check, but for no experiment or reviewer", async () => {
  const { nextRun } = await projectWith(
    installing("git describe --always --dirty >node_modules/lib/version && cp schema node_modules/lib"),
  );
  const { checker, installs, commit, work } = await nextRun();
  const experiment = async (changes, command = "true") => {
    const [{ run }] = await checker.runTests({ commit: await commit(changes), commands: [command] });
    expect(run.passed).toBe(true);
    return installs();
  };
  expect(await experiment({ "src/new.js": "" })).toBe(1);
  expect(await experiment({ "src/new.js": "mutant" })).toBe(1);
  expect(await experiment({ "src/new.js": null })).toBe(1);
  expect(await experiment({ schema: "b" }, "cmp schema node_modules/lib/schema")).toBe(2);
  expect(await experiment({ "src/other.js": "" })).toBe(3);

  const candidate = await commit({ "src/a.js": "candidate" });
  await work("check", "git describe --always | cmp - node_modules/lib/version", candidate);
  await work("review", "true", candidate);
  await work("review", "true", await commit({ "src/a.js": "fixed" }));
  expect(installs()).toBe(5);
});
