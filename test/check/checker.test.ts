import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createChecker } from "../../src/worker/check/checker.ts";
import { listWorkspaces } from "../../src/worker/workspace/pool.ts";
import { gitIn, writeFiles } from "../support/scratch.ts";
import { scratchPool } from "../support/workspaces.ts";

async function scratchChecker(files, options = {}) {
  const world = await scratchPool(files);
  const logFolder = join(world.state, "logs");
  const checker = createChecker({ ...world, runId: "run", timeoutMs: 60_000, concurrency: 2, logFolder, ...options });
  const start = { commit: world.base, tree: gitIn(world.root, "rev-parse", "HEAD^{tree}"), verify: [] };
  return { ...world, checker, start };
}
const kinds = ({ runs }) => runs.map(({ kind }) => kind);

test("set-up, the tests and the verify commands run in order, up to the first failure", async () => {
  const { checker, start } = await scratchChecker({}, { setup: "touch made", test: 'test -f made && echo "CI=$CI"' });
  const failing = String.raw`printf '\033[31mbad\033[0m %s\n' "$PWD/a.js" >&2; exit 4`;
  const result = await checker.check({ ...start, verify: [failing, "true"] });

  expect(result).toMatchObject({
    passed: false,
    tested: true,
    runs: [
      { kind: "setup", passed: true },
      { kind: "test", passed: true, output: "CI=1" },
      { kind: "verify", passed: false, output: "bad a.js\n[Exit code 4]" },
    ],
  });
  expect(readFileSync(result.runs[2].log, "utf8")).toContain("bad");
});

test("a project with no commands passes untested, in no workspace, until a commit brings tests", async () => {
  const { checker, start, folder, commit } = await scratchChecker({ "a.txt": "" });
  expect(await checker.check(start)).toEqual({ passed: true, tested: false, runs: [] });
  expect(await listWorkspaces(folder)).toEqual([]);

  const withTests = await commit({ Makefile: "test:\n\tfalse\n" });
  expect(await checker.check(withTests)).toMatchObject({ passed: false, runs: [{ command: "make test" }] });
});

test("a candidate cannot switch the base's test command off", async () => {
  const { checker, commit } = await scratchChecker({ Makefile: "test:\n\ttrue\n" });
  expect(await checker.check(await commit({ Makefile: "all:\n" }))).toMatchObject({ passed: false, tested: true });
});

test("tests that the base's command would pass over are run too", async () => {
  const { checker, commit } = await scratchChecker({ Makefile: "test:\n\ttrue\n" });
  const failing = "import unittest\nclass A(unittest.TestCase):\n  def test_a(self): self.fail()\n";
  expect(await checker.check(await commit({ "test_a.py": failing }))).toMatchObject({
    passed: false,
    runs: [{ command: "make test" }, { command: "python3 -m unittest" }],
  });
});

test("nothing that an earlier check left behind helps a later one", async () => {
  const test = 'ls out/left "$HOME/left" 2>/dev/null; touch out/left "$HOME/left"';
  const { checker, start, commit } = await scratchChecker(
    { ".gitignore": "out\n" },
    { setup: "mkdir out; touch out/made", test },
  );
  await checker.check(start);

  expect((await checker.check(await commit({ a: "" }))).runs.at(-1)).toMatchObject({ kind: "test", output: "" });
});

test("a dependency that a test has edited is installed afresh, and a cache beside it is not a reason to", async () => {
  const setup = "mkdir -p node_modules/.cache && echo good > node_modules/lib";
  const test =
    "cat node_modules/lib; touch node_modules/.cache/a; if [ -s edit ]; then echo bad > node_modules/lib; fi";
  const { checker, start, commit } = await scratchChecker({ edit: "" }, { setup, test });
  await checker.check(start);

  expect(kinds(await checker.check(await commit({ edit: "1" })))).toEqual(["test"]);
  expect((await checker.check(await commit({ edit: "2" }))).runs).toMatchObject([
    { kind: "setup" },
    { output: "good" },
  ]);
});

test("what the person's own set-up builds follows the source", async () => {
  const setup = "mkdir node_modules dist && cp source dist/built";
  const { checker, start, commit } = await scratchChecker({ source: "good" }, { setup, test: "grep good dist/built" });
  expect((await checker.check(start)).passed).toBe(true);

  expect((await checker.check(await commit({ source: "broken" }))).runs).toMatchObject([
    { kind: "setup", passed: true },
    { kind: "test", passed: false },
  ]);
});

test("a pass is run once for a tree, a failure each time, and requests at the same time share a run", async () => {
  const { checker, start } = await scratchChecker({}, { test: "true" });
  const failing = { ...start, verify: ["false"] };
  const [first, shared, other] = await Promise.all([failing, failing, start].map((request) => checker.check(request)));
  const again = await checker.check(failing);

  expect(shared).toEqual(first);
  expect([other.runs[0].log, again.runs[0].log]).toEqual([first.runs[0].log, first.runs[0].log]);
  expect(again.runs[1].log).not.toBe(first.runs[1].log);
});

test("cancelling one request does not cancel another for the same tree", async () => {
  const { checker, start } = await scratchChecker({}, { test: "true" });
  const stop = new AbortController();
  const [cancelled, kept] = [checker.check(start, stop.signal), checker.check(start)];
  stop.abort();

  await expect(cancelled).rejects.toThrow();
  expect((await kept).passed).toBe(true);
});

test("no more workspaces are used than checks may run at once", async () => {
  const { checker, start, commit, folder } = await scratchChecker({}, { test: "true" });
  const requests = [start, await commit({ a: "" }), await commit({ b: "" })];
  const results = await Promise.all(requests.map((request) => checker.check(request)));

  expect(results.map(({ passed }) => passed)).toEqual([true, true, true]);
  expect(await listWorkspaces(folder)).toHaveLength(2);
});

test("a command that hangs is stopped, and fails", async () => {
  const { checker, start } = await scratchChecker({}, { test: "sleep 600", timeoutMs: 200 });
  expect((await checker.check(start)).runs).toMatchObject([
    { passed: false, timedOut: true, output: expect.stringContaining("time limit of 0.2 s") },
  ]);
});

test("set-up runs again for a changed manifest, and what the old one made is gone", async () => {
  const setup = 'mkdir -p node_modules && touch "node_modules/$(cat app/requirements.txt)"';
  const { checker, start, commit } = await scratchChecker(
    { "app/requirements.txt": "old", a: "" },
    { setup, test: "ls node_modules" },
  );
  expect(kinds(await checker.check(start))).toEqual(["setup", "test"]);
  expect(kinds(await checker.check(await commit({ a: "1" })))).toEqual(["test"]);

  const changed = await checker.check(await commit({ "app/requirements.txt": "new" }));
  expect(changed.runs).toMatchObject([{ kind: "setup" }, { output: "new" }]);
});

test("what set-up made stays out of a builder's snapshot, and the builder's files beside it go in", async () => {
  const { checker, ready, base, filesOf, agent } = await scratchChecker(
    {},
    { setup: "mkdir -p lib && touch lib/made" },
  );
  const workspace = await ready();
  expect(await checker.prepare(workspace, base)).toMatchObject({ passed: true });
  expect(await checker.prepare(workspace, base)).toBeUndefined();
  workspace.expireSetUp();
  expect(await checker.prepare(workspace, base)).toMatchObject({ passed: true });
  writeFiles(workspace.path, { "lib/mine.js": "" });

  expect(await agent(workspace, "git status --porcelain -uall")).toBe("?? lib/mine.js");
  expect(await filesOf((await workspace.snapshot()).tree)).toEqual(["lib/mine.js"]);
  rmSync(join(workspace.path, "lib/made"));
  expect(await checker.prepare(workspace, base)).toMatchObject({ passed: true });
  expect(existsSync(join(workspace.path, "lib/mine.js"))).toBe(true);
});

test("what an interrupted set-up made stays out of the snapshot too", async () => {
  const { checker, ready, base, filesOf } = await scratchChecker(
    {},
    { setup: "test -f half || { touch half; sleep 600; }" },
  );
  const workspace = await ready();
  const stop = new AbortController();
  const interrupted = checker.prepare(workspace, base, stop.signal);
  await expect.poll(() => existsSync(join(workspace.path, "half")), { timeout: 60_000 }).toBe(true);
  stop.abort();
  await expect(interrupted).rejects.toThrow();

  expect(await checker.prepare(workspace, base)).toMatchObject({ passed: true });
  expect(await filesOf((await workspace.snapshot()).tree)).toEqual([]);
});

test("what a package builds when it is installed is built again for each tree", async () => {
  const manifest = {
    dependencies: { local: "file:local" },
    scripts: { prepare: "mkdir -p dist && cp source dist/built" },
  };
  const files = {
    "package.json": JSON.stringify(manifest),
    "local/package.json": "{}",
    source: "old",
    ".npmrc": "offline=true\nupdate-notifier=false",
  };
  const { checker, start, commit } = await scratchChecker(files, {
    test: "cat dist/built; test ! -e package-lock.json",
  });
  expect((await checker.check(start)).passed).toBe(true);

  const { runs } = await checker.check(await commit({ source: "new" }));
  expect(runs).toMatchObject([{ kind: "setup" }, { output: "new", passed: true }]);
});
