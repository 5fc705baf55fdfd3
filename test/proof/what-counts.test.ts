// Which changed files the proof looks at.
import { expect, test } from "vitest";
import { describeVerification, verify } from "../../src/index.ts";
import { proofsOf } from "../../src/views/proof.ts";
import { project } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";

function verifyChange(files, edits) {
  const { cwd } = project({ files });
  writeFiles(cwd, edits);
  return verify({ cwd, test: "true", setup: "", sandbox: { enabled: false } });
}

test("a change to docs alone has nothing to prove, and a run's summary says nothing of it", async () => {
  const result = await verifyChange({}, { "README.md": "Hello.\n", "docs/logo.svg": "<svg/>\n" });

  expect(result).toMatchObject({ passed: true, proof: { verdict: "unproven", reason: "no-code" } });
  expect(describeVerification(result)).toBe("Nothing to prove: no code changed.");
  expect(proofsOf({ tasks: [{ id: "1", proof: result.proof }] })).toEqual([]);
});

test("code that changes beside the docs is unproven, also where it lies among them", async () => {
  const result = await verifyChange({}, { "README.md": "Hello.\n", "docs/build.js": "build();\n" });

  expect(describeVerification(result)).toBe("Unproven: no test was added or changed.");
});

test("a new test script is a doubt, also in a package.json that starts with a byte-order mark", async () => {
  const manifest = (script) => ({ "package.json": `\ufeff${JSON.stringify({ scripts: { test: script } })}` });

  const { proof } = await verifyChange(manifest("mocha"), manifest("mocha one.js"));

  expect(proof.doubts).toMatchObject([{ kind: "settings", files: ["package.json"] }]);
});
