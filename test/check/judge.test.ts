import { join } from "node:path";
import { expect, test } from "vitest";
import { createChecker } from "../../src/worker/check/checker.ts";
import { gitIn, scratch, writeFiles } from "../support/scratch.ts";
import { scratchPool } from "../support/workspaces.ts";

async function scratchChecker(files, options) {
  const world = await scratchPool(files, { confined: false });
  const logFolder = join(world.state, "logs");
  const open = () =>
    createChecker({
      ...world,
      runId: "run",
      timeoutMs: 60_000,
      concurrency: 1,
      logFolder,
      test: "sh test",
      ...options,
    });
  const start = { commit: world.base, tree: gitIn(world.root, "rev-parse", "HEAD^{tree}"), verify: [] };
  const check = async (changes, verify = []) =>
    open().check({ ...(await world.commit(changes)), base: world.base, verify });
  return { ...world, open, check, baseline: () => open().check(start) };
}
const suite = (tests) =>
  Object.entries(tests)
    .map(([name, body]) => `require("node:test")("${name}", () => { ${body} });`)
    .join("\n");
const FAIL = "throw 1";
/** Fails the first time, by a mark that outlasts checkouts. */
const failsOnce = (mark = join(scratch(), "mark")) =>
  `const fs = require("fs"), mark = ${JSON.stringify(mark)};
   if (!fs.existsSync(mark)) { fs.writeFileSync(mark, ""); throw 1; }`;

test("known failures are borne, and neither a new failure nor a failed lint step hides behind them", async () => {
  const files = { test: "node a.js && test ! -e lint-error", "a.js": suite({ good: "", broken: FAIL }) };
  const { check } = await scratchChecker(files, { knownFailures: true });

  expect(await check({ b: "" })).toMatchObject({
    passed: true,
    counts: { passed: 1, failed: 1, skipped: 0 },
    known: ["a.js > broken"],
  });
  expect(await check({ "lint-error": "" })).toMatchObject({ passed: false, failed: undefined });
  expect(await check({ "a.js": suite({ good: FAIL, broken: FAIL }) })).toMatchObject({
    passed: false,
    failed: ["a.js > good"],
  });
});

test("a flaky old test passes, on the baseline too, and a flaky new one fails", async () => {
  const old = { old: failsOnce() };
  const { check, baseline } = await scratchChecker({ test: "node a.js", "a.js": suite(old) });

  expect(await baseline()).toMatchObject({ passed: true, flaky: ["a.js > old"] });
  expect(await check({ "a.js": suite({ old: failsOnce() }) })).toMatchObject({
    passed: true,
    flaky: ["a.js > old"],
  });
  expect(await check({ "a.js": suite({ ...old, added: failsOnce() }) })).toMatchObject({
    passed: false,
    failed: ["a.js > added"],
  });
});

test("without the flag, a test that failed on the base still fails a change", async () => {
  const { check } = await scratchChecker({ test: "node a.js", "a.js": suite({ broken: FAIL }) });
  expect(await check({ b: "" })).toMatchObject({ passed: false, failed: ["a.js > broken"] });
});

test("known failures excuse neither a lost report nor a tree that passed only as a baseline", async () => {
  const files = { test: "node a.js", "a.js": suite({ good: "" }) };
  const { open, commit, base, check } = await scratchChecker(files, { knownFailures: true });
  const broken = { ...(await commit({ "a.js": suite({ good: FAIL }) })), verify: [] };

  expect((await open().check(broken)).passed).toBe(true);
  expect((await open().check({ ...broken, base })).passed).toBe(false);
  const lose = `for report in "$DEPUTANT_REPORTS"/*; do : >"$report"; done`;
  expect(
    await check({ test: `node a.js; ${lose}; node b.js`, "a.js": suite({ bad: FAIL }), "b.js": suite({ good: "" }) }),
  ).toMatchObject({ passed: false });
});

test("what a failed try leaves behind does not help the next", async () => {
  const { baseline } = await scratchChecker({ test: "test -e left || { touch left; exit 1; }" });
  expect(await baseline()).toMatchObject({ passed: false, unreported: ["sh test"] });
});

test("a command that runs no test where the base ran some has failed", async () => {
  const { check } = await scratchChecker({ test: "node a.js", "a.js": suite({ good: "" }) });
  expect(await check({ test: "echo ok" })).toMatchObject({
    passed: false,
    runs: [{ output: expect.stringContaining("ran no test") }],
  });
});

test("a runner that a test starts is not the project's suite", async () => {
  const starts = 'require("child_process").spawnSync("node", ["inner.js"])';
  const { baseline } = await scratchChecker({
    test: "node a.js",
    "a.js": suite({ starts }),
    "inner.js": suite({ inner: FAIL }),
  });
  expect(await baseline()).toMatchObject({ passed: true, counts: { passed: 1, failed: 0 } });
});

test("a Verify command may use bash, keeps its colours, and a pipe hides no failure", async () => {
  const { check } = await scratchChecker({ test: "" });
  const { runs } = await check({ a: "" }, ['[[ -z "$NO_COLOR" ]]', "false | cat"]);
  expect(runs.map(({ passed }) => passed)).toEqual([true, true, false]);
});

test("a failed baseline names the .env that it lacked", async () => {
  const { baseline, root } = await scratchChecker({ test: "cat .env" });
  writeFiles(root, { ".env": "A=1" });
  expect((await baseline()).runs[0].output).toMatch(/has \.env, which is not committed.*sandbox\.files/);
});

test("a crash does not hide behind a known failure in its file", async () => {
  const files = { test: "node --test a.js", "a.js": suite({ broken: FAIL, later: "" }) };
  const { check } = await scratchChecker(files, { knownFailures: true });
  const crash = "return new Promise(() => setTimeout(() => process.exit(3), 100))";

  expect(await check({ "a.js": suite({ broken: FAIL, later: crash }) })).toMatchObject({ passed: false });
});

test("a secret in a test's name is masked", async () => {
  const files = { test: "node a.js", "a.js": suite({ "uses hunter2-hunter2": FAIL }) };
  const { baseline } = await scratchChecker(files, { secrets: ["hunter2-hunter2"] });
  expect((await baseline()).failed).toEqual(["a.js > uses [masked]"]);
});
