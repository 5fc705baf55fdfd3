// @module-tag slow
import { expect, test } from "vitest";
import { spawn, verify } from "../../src/index.ts";
import { sharedSettingsOf } from "../../src/kinds/test-settings.ts";
import { project } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";

/** Its tests give only an exit code. */
const SHELL = {
  "greet.sh": "echo hello\n",
  "tests/run.sh": "set -e\nfor each in tests/test_*.sh; do sh $each; done\n",
  "tests/test_greet.sh": '[ "$(sh greet.sh)" = "$(cat tests/fixtures/greeting)" ]\n',
  "tests/test_quiet.sh": '[ -z "$(sh greet.sh 2>&1 >/dev/null)" ]\n',
  "tests/fixtures/greeting": "hello\n",
};
const TEST = "sh tests/run.sh";

async function proofOf(edits, { files = SHELL, removed = [], message = "Change", ...options } = {}) {
  const { cwd, git } = project({ files });
  writeFiles(cwd, edits);
  for (const path of removed) git("rm", "-q", path);
  git("add", "-A");
  git("commit", "-qm", message);
  return (await verify({ cwd, base: "HEAD~1", test: TEST, sandbox: { enabled: false }, ...options })).proof;
}

test("a declared fixture covers the tests that use it, and no others", async () => {
  const message = "Say hi\n\nChanged-Test: tests/fixtures: It says hi now.";
  const edits = { "greet.sh": "echo hi\n", "tests/fixtures/greeting": "hi\n" };
  const hidden = { "greet.sh": "echo hi; echo noise >&2\n", "tests/test_quiet.sh": "true\n" };

  expect(await proofOf(edits, { message })).toMatchObject({ verdict: "proven", oldTests: { broken: [TEST] } });
  expect(await proofOf({ ...edits, ...hidden }, { message })).toMatchObject({
    verdict: "doubtful",
    doubts: [{ kind: "broken", files: ["tests/test_quiet.sh"] }],
  });
});

test("with exit codes alone, a narrowed runner, a deleted test and a test that never runs are doubts", {
  tags: "sample",
}, async () => {
  const { doubts } = await proofOf({ "tests/run.sh": "sh tests/test_greet.sh\n", "tests/new.test.js": "assert(0);\n" });
  const deleted = await proofOf({}, { removed: ["tests/test_quiet.sh"] });

  expect(doubts.map(({ kind, files }) => [kind, ...files])).toEqual([
    ["never-run", "tests/new.test.js"],
    ["settings", "tests/run.sh"],
  ]);
  expect(deleted).toMatchObject({ verdict: "doubtful", oldTests: { gone: ["tests/test_quiet.sh"] } });
});

test("a test that a Makefile gains is no doubt", async () => {
  const files = { ...SHELL, Makefile: "test:\n\tsh tests/test_greet.sh\n" };
  const edits = {
    "bye.sh": "",
    "tests/test_bye.sh": "sh bye.sh\n",
    Makefile: `${files.Makefile}\tsh tests/test_bye.sh\n`,
  };

  expect(await proofOf(edits, { files, test: "sed -n 's/^\t//p' Makefile | sh -e" })).toMatchObject({ doubts: [] });
});

test("an experiment whose set-up fails blocks nothing", async () => {
  const edits = { "bye.sh": "echo bye\n", "tests/test_bye.sh": "true\n" };
  const setup = "[ -f bye.sh ] || [ ! -f tests/test_bye.sh ]";

  expect(await proofOf(edits, { setup })).toMatchObject({
    verdict: "unproven",
    detail: `set-up failed: ${setup}`,
    failsWithout: null,
  });
});

test("a mutant that hangs is stopped and caught", async () => {
  const edits = {
    "wait.js": "const ready = true;\nif (!ready) setInterval(Date, 1000);\n",
    "tests/test_wait.sh": `'${process.execPath}' wait.js\n`,
  };

  expect(await proofOf(edits)).toMatchObject({ verdict: "proven", mutants: { caught: 1, survived: [] } });
});

test("spawn proves the whole, and a fix task may answer without a change", async () => {
  const p = project({
    files: SHELL,
    script: ({ role, task, done }) => {
      if (role !== "builder") return;
      if (task === "fix-1") return done({}, { whyUnproven: "It is a refactoring." });
      return done({ "greet.sh": 'echo "hello"\n', "tests/test_more.sh": "sh greet.sh\n" });
    },
  });
  const run = await spawn({ tasks: [{ description: "Quote", prompt: "Quote it." }] }, { ...p.options, test: TEST });

  expect(await run.result()).toMatchObject({ status: "done", proof: { reason: "answered", failsWithout: false } });
  expect(p.agent.calls("builder", "fix-1")[0].prompt).toContain("also pass on the old code");
  expect(p.agent.calls("final")[0].prompt).toContain("Why-Unproven: It is a refactoring.");
});

test("a manifest gets its old test settings back, and keeps its new dependencies", { tags: "sample" }, () => {
  const old = JSON.stringify({ scripts: { test: "npm run unit", unit: "jest" } });
  const now = { scripts: { pretest: "x", test: "true", unit: "true", start: "y" }, jest: {}, dependencies: { a: "2" } };
  const project = "[project]\ndependencies = ['a']\n";

  expect(JSON.parse(sharedSettingsOf("web/package.json").restore(old, JSON.stringify(now)))).toEqual({
    scripts: { test: "npm run unit", unit: "jest", start: "y" },
    dependencies: { a: "2" },
  });
  expect(sharedSettingsOf("pyproject.toml").restore("", `${project}[tool.pytest.ini_options]\naddopts = "-k x"`)).toBe(
    project,
  );
});
