// @module-tag slow
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { projectWith } from "../safety/in-process.ts";
import { planOf } from "../support/project.ts";
import { commitFiles, scratch, writeFiles } from "../support/scratch.ts";

test("with known failures, a merge that breaks another test is refused", { tags: "sample" }, async () => {
  const suite = `const test = require("node:test"), { existsSync } = require("fs");
    test("broken", () => { throw 1; });
    test("apart", () => { if (existsSync("1.txt") && existsSync("theirs.txt")) throw 1; });`;
  const p = projectWith(undefined, { files: { "a.test.js": suite } });
  const { run } = await p.run({ test: "node --test", knownFailures: true });
  commitFiles(p.cwd, { "theirs.txt": "x\n" }, "Theirs");

  await expect(run.finish("merge")).rejects.toThrow(/nothing was merged.*apart/s);
  p.git("mv", "theirs.txt", "harmless.txt");
  p.git("commit", "-qm", "Move it");
  await run.finish("merge");
  expect(p.filesOn("main")).toContain("1.txt");
});

test("what the person told a task still reaches its builder after it has joined another task", async () => {
  const p = projectWith(
    ({ role, task, n, says }) =>
      role === "builder" && task === "1" && n === 1 ? says({ status: "needs", summary: "", needs: ["2"] }) : undefined,
    { plan: planOf("Approval: required", "Depends on: 1") },
  );
  const { run } = await p.run();
  run.request({ type: "tell", task: "2", text: "Use base 36." });
  run.request({ type: "approve", task: "1" });
  await p.resume(run);

  expect(p.calls("builder", "2")[0].prompt).toContain("Use base 36.");
  expect(p.calls("spec")[0].prompt).toContain("Use base 36.");
});

test("a cancel ends a landing that waits for a signature", async () => {
  const folder = scratch();
  // It signs the trial at the start, and then waits as for a passphrase, until the git above it is gone.
  writeFiles(folder, {
    gpg: `#!/bin/sh
      if grep -q "Try signing"; then printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature; exit; fi
      touch '${folder}/asked'
      while kill -0 $PPID; do sleep 0.1; done`,
  });
  chmodSync(join(folder, "gpg"), 0o755);
  const p = projectWith();
  p.git("config", "gpg.program", join(folder, "gpg"));
  p.git("config", "commit.gpgsign", "true");
  const run = await p.start();
  await vi.waitUntil(() => existsSync(join(folder, "asked")), { timeout: 60_000 });

  expect((await run.cancel()).status).toBe("cancelled");
});

test("the diff of an open point is refused as that of any unknown task is", async () => {
  const { run } = await projectWith(undefined, { plan: planOf("Approval: required\n\nThe limit is TBD.") }).run();

  expect(run.view().notices.join()).toContain("Q1");
  await expect(run.diff("Q1")).rejects.toThrow("The run has no task Q1.");
});
