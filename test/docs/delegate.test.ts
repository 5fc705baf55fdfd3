// @module-tag slow
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runExamples } from "./examples.ts";

test("the examples of docs/delegate.md share the folder, and answer the same child", { tags: "sample" }, async () => {
  const { cwd, agent } = await runExamples("docs/delegate.md", {
    script: ({ prompt, sh }) => {
      if (prompt.includes("Older than 30 days.")) return "Archived 1 log.";
      if (prompt.includes("Archive")) return { status: "question", question: "What counts as old?" };
      sh("mkdir output && grep failed input/jobs.log > output/failed.log");
      return "1 of 3 jobs failed.";
    },
  });

  expect(readFileSync(join(cwd, "output/failed.log"), "utf8")).toBe("failed\n");
  const [, asked, answered] = agent.calls();
  expect(answered.session).toBe(asked.session);
});

test("the examples of docs/library.md run", async () => {
  const { outputs } = await runExamples("docs/library.md", { script: () => "It is a project." });

  expect(outputs).toEqual(["done It is a project.", "README.md", "It is a project."]);
});
