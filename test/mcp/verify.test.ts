// @module-tag slow
import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";
import { connect } from "./client.ts";

const TEST = 'require("node:test")("adds", () => require("assert")(1 + 1 === 2));\n';

test("Verify needs no agent, reports progress, and takes its base from the call or else from the server", async () => {
  const p = project({ files: { "a.test.js": TEST, "b.test.js": TEST } });
  writeFiles(p.cwd, { "a.test.js": TEST.replace(")(", ").skip(") });
  p.git("commit", "-qam", "Skip it");
  const { call } = await connect({ cwd: p.cwd, flags: ["--no-sandbox", "--test", "node --test", "--base", "HEAD~1"] });
  const progress = [];

  const { text } = await call("Verify", {}, { onprogress: ({ message }) => progress.push(message) });

  expect(text).toMatch(/- a\.test\.js > adds\n[\s\S]*\nDoubtful: old tests no longer run.*$/);
  expect(progress).toContain("Tests: node --test");
  expect(await call("Verify", { base: "nowhere" })).toMatchObject({
    isError: true,
    text: expect.stringContaining('"nowhere" names no commit'),
  });
});
