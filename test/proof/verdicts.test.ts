// @module-tag slow
import { expect, test } from "vitest";
import { verify } from "../../src/index.ts";
import { project } from "../support/project.ts";
import { commitFiles } from "../support/scratch.ts";

const testOf = (name, body, options = {}) =>
  `require("node:test")("${name}", ${JSON.stringify(options)}, () => require("assert")(${body}));\n`;
const ADDS = 'require("./lib.js").add(1, 2) === 3';
const FILES = {
  "lib.js": "exports.add = (a, b) => a + b;\n",
  "a.test.js": testOf("adds", ADDS) + testOf("loads", 'require("./lib.js")'),
  "run-tests.sh": "node a.test.js\n",
};

async function proofOf(edits, test = "node --test") {
  const { cwd } = project({ files: FILES });
  commitFiles(cwd, edits);
  return (await verify({ cwd, base: "HEAD~1", test, sandbox: { enabled: false } })).proof;
}

test("a test that is now skipped is a doubt", { tags: "sample" }, async () => {
  const edits = { "a.test.js": FILES["a.test.js"].replace("{}", '{ "skip": true }') };

  expect(await proofOf(edits)).toMatchObject({ verdict: "doubtful", doubts: [{ kind: "gone", files: ["a.test.js"] }] });
});

test("a test script that no longer fails with its tests is a doubt", async () => {
  const { doubts } = await proofOf({ "run-tests.sh": "node a.test.js || true\n" }, "sh run-tests.sh");

  expect(doubts).toMatchObject([{ kind: "settings", text: expect.stringContaining("passes although a test fails") }]);
});

test("a change with no test, or with one that only needs it to load, is not proven", async () => {
  const code = { "more.js": "exports.more = Math.abs;\n" };
  const loads = { "b.test.js": `require("./more.js");\n${testOf("loads", "true")}` };

  expect(await proofOf(code)).toMatchObject({ verdict: "unproven", reason: "no-test-changed" });
  expect(await proofOf({ ...code, ...loads })).toMatchObject({ verdict: "unproven", reason: "only-loads" });
});
