// @module-tag slow
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { CLI } from "../support/project.ts";
import { scratchRepository, writeFiles } from "../support/scratch.ts";
import { patternOf, ROOT } from "./examples.ts";

const blockOf = (page, language) =>
  readFileSync(join(ROOT, page), "utf8").match(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\`$`, "m"))[1];

/** The files before (`-`) or after (`+`) the README's diff. */
function filesOf(sign) {
  const [, code, tests] = blockOf("README.md", "diff")
    .split(/^ \/\/.*\n/m)
    .map((part) => part.split("\n").flatMap((line) => (line.startsWith(sign) ? line.slice(1) : [])));
  return {
    "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }),
    "src/shipping.js": ["export function shipping(total, member) {", ...code, "}\n"].join("\n"),
    "test/shipping.test.js": [
      'import assert from "node:assert";',
      'import test from "node:test";',
      'import { shipping } from "../src/shipping.js";',
      'test("a small order pays $5", () => assert.equal(shipping(20), 5));',
      ...tests,
    ].join("\n"),
  };
}

test("verify prints what both READMEs show for their bent test", async () => {
  const cwd = scratchRepository(filesOf("-"));
  writeFiles(cwd, filesOf("+"));

  const { exitCode, stdout } = await execa(process.execPath, [CLI, "verify", "--no-sandbox"], { cwd, reject: false });

  expect(exitCode).toBe(1);
  expect(stdout).toMatch(patternOf(blockOf("README.md", "console").replace("$ deputant verify\n", "")));
  for (const language of ["diff", "console"]) {
    expect(blockOf("README.ja.md", language)).toBe(blockOf("README.md", language));
  }
});
