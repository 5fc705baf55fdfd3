import { expect, test } from "vitest";
import { answersInMessages, trailersOf } from "../../src/core/answers.ts";
import { verify } from "../../src/index.ts";
import { project } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";

const testOf = (name, body) =>
  `require("node:test")("${name}", () => { const lib = require("./lib.js"), assert = require("assert"); ${body} });\n`;
const LIBRARY = {
  "lib.js": "exports.add = (a, b) => a + b;\n",
  "a.test.js": testOf("adds", "assert(lib.add(1, 2) === 3)"),
};
const OPTIONS = { test: "node --test", sandbox: { enabled: false } };

test("a doubt goes back to the builder, and its answer reaches the reviewer, the person and the commit", async () => {
  const p = project({
    files: LIBRARY,
    data: { "lib.js": "exports.add = (a, b) => a * b;\n", "a.test.js": testOf("adds", "assert(lib.add(1, 2) === 2)") },
    script: ({ role, n, data, done }) => {
      const changedTests = n > 1 ? [{ file: "./a.test.js", why: "It multiplies now.\nFixes #7" }] : [];
      if (role === "builder") return done(data, { changedTests, whyUnproven: "N/A" });
    },
  });
  const { stdout, stderr, exitCode } = await p.cli(["run", "plan.md", "--test", OPTIONS.test, ...p.flags]);

  expect(exitCode).toBe(0);
  // On a slow machine, a spec review also starts beside the first candidate's tests.
  expect(
    p.agent
      .calls()
      .map(({ role }) => role)
      .join(" "),
  ).toMatch(/^builder (spec )?builder spec quality final$/);
  expect(p.agent.calls("builder")[1].prompt).toContain("- a.test.js > adds");
  expect(p.agent.calls("spec").at(-1).prompt).toContain("Changed-Test: a.test.js: It multiplies now.");
  expect(stderr).toContain("Doubtful: old tests fail on the new code");
  expect(stdout).toContain(
    "Task 1. Proven: 1 new test fails without it; 1 of 1 mutant caught.\n  Old tests changed on purpose, in a.test.js",
  );
  expect(p.git("log", "-1", "--format=%(trailers:key=Changed-Test,key=Why-Unproven)", "deputant/plan").trim()).toBe(
    "Changed-Test: a.test.js: It multiplies now. Fixes # 7",
  );
});

test("verify doubts a hollow test in a dirty checkout, until a commit answers for it", async () => {
  const p = project({ files: LIBRARY });
  p.git("switch", "-qc", "topic");
  writeFiles(p.cwd, {
    "lib.js": `${LIBRARY["lib.js"]}exports.half = (n) => n / 3;\nexports.twice = (n) => n * 3;\n`,
    "b.test.js": testOf("works", "lib.half(4); lib.twice(4);"),
  });
  const { stdout, stderr, exitCode } = await p.cli(["verify", "--test", OPTIONS.test, "--no-sandbox"]);

  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/- lib.js:2: \/ to \*\n[\s\S]*Why-Unproven: REASON\n\nDoubtful: its tests pass on wrong code/);
  expect(stderr).not.toContain("--known-failures");

  p.git("add", "-A");
  p.git("commit", "-qm", "Add more\n\nWhy-Unproven: The factors are not settled.");
  expect(await verify({ cwd: p.cwd, ...OPTIONS })).toMatchObject({
    passed: true,
    proof: { verdict: "unproven", reason: "answered", oldTests: { kept: 1 }, mutants: { caught: 0 } },
  });
});

test("a skipped test is put down to its own file, and a new test file does not answer for it", async () => {
  const p = project({ files: LIBRARY });
  writeFiles(p.cwd, {
    "a.test.js": LIBRARY["a.test.js"].replace(")(", ").skip("),
    "b.test.js": testOf("adds zero", "assert(lib.add(1, 0) === 1)"),
  });
  p.git("add", "-A");
  p.git("commit", "-qm", "Skip\n\nChanged-Test: b.test.js: It is new.");
  const { proof } = await verify({ cwd: p.cwd, base: "HEAD~1", ...OPTIONS });

  expect(proof.doubts).toMatchObject([{ kind: "gone", files: ["a.test.js"], answered: false }]);
});

test("verify names the tests that fail, and the way to go on if they failed before", async () => {
  const p = project({ files: { ...LIBRARY, "b.test.js": testOf("was red", "assert(false)") } });
  const { stdout, stderr, exitCode } = await p.cli(["verify", "--test", OPTIONS.test, "--no-sandbox"]);

  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/The tests fail: node --test\n\n- b.test.js > was red$/);
  expect(stderr).toContain("pass --known-failures");
});

test("verify does not let a change pick its own test command, or guess a base", async () => {
  const p = project({ files: { "deputant.json": '{ "test": "exit 1" }' } });
  const options = { cwd: p.cwd, sandbox: OPTIONS.sandbox };
  writeFiles(p.cwd, { "deputant.json": '{ "test": "true" }' });

  expect(await verify(options)).toMatchObject({ passed: false, proof: { doubts: [{ files: ["deputant.json"] }] } });

  p.git("commit", "-qam", "Pass");
  p.git("branch", "-m", "topic");
  await expect(verify(options)).rejects.toMatchObject({ code: "no-base" });
});

test("answers are read back from the lines that a commit gets", () => {
  const answers = { changedTests: [{ file: "my tests/a.js", why: "Because: so." }], whyUnproven: "A rename." };

  expect(answersInMessages(`Subject\r\n\r\n${trailersOf(answers).join("\r\n")}\r\nChanged-Test: b.js\r\n`)).toEqual(
    answers,
  );
});

test("verify does not let a change bend the check with another setting", async () => {
  const p = project({ files: { "deputant.json": '{ "test": "true" }' } });
  const doubtsWith = async (more, flags = {}) => {
    writeFiles(p.cwd, { "deputant.json": JSON.stringify({ test: "true", ...more }) });
    const { proof } = await verify({ cwd: p.cwd, sandbox: OPTIONS.sandbox, ...flags });
    return proof.doubts.map(({ text }) => text).join();
  };

  expect(await doubtsWith({ setup: ":", knownFailures: true, commandTimeout: "5m" })).toContain(
    '"setup", "knownFailures", "commandTimeout"',
  );
  // A flag overrides the file, and the other settings let no more through than before.
  expect(await doubtsWith({ setup: ":", knownFailures: false, jobs: 1 }, { setup: "" })).toBe("");
});

test("verify says so where a change's only new test is skipped", async () => {
  const { cwd } = project({ files: LIBRARY });
  writeFiles(cwd, {
    "lib.js": `${LIBRARY["lib.js"]}exports.twice = (n) => n * 2;\n`,
    "b.test.js": 'require("node:test").skip("doubles", () => {});\n',
  });
  const { proof } = await verify({ cwd, base: "HEAD", ...OPTIONS });

  expect(proof).toMatchObject({ verdict: "doubtful", failsWithout: null, doubts: [{ kind: "skipped" }] });
});
