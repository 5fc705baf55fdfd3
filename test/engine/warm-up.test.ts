import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { scratch } from "../support/scratch.ts";

test("the first builder's workspace is set up while the baseline is tested, and only once", async () => {
  const log = join(scratch(), "set-ups");
  appendFileSync(log, "");
  const { status } = await project().run({
    setup: `basename "$(dirname "$PWD")" >>'${log}'`,
    test: `until grep -q build '${log}'; do sleep 0.05; done`,
    commandTimeout: "30s",
  });

  expect(status).toBe("done");
  expect(
    readFileSync(log, "utf8")
      .trim()
      .split("\n")
      .filter((name) => name !== "check-1")
      .sort(),
  ).toEqual(["build-1", "review-1"]);
});

test("a reviewer's copy is set up while the candidate is tested", async () => {
  const log = join(scratch(), "set-ups");
  appendFileSync(log, "");
  const { status } = await project().run({
    setup: `basename "$(dirname "$PWD")" >>'${log}'`,
    test: `test ! -e 1.txt || until grep -q review '${log}'; do sleep 0.05; done`,
    commandTimeout: "30s",
  });

  expect(status).toBe("done");
});
