// @module-tag slow
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runExamples } from "./examples.ts";

test("the manual's examples of delegate share the folder, and answer the same child", { tags: "sample" }, async () => {
  const { cwd, agent } = await runExamples("docs/delegating.md", {
    heading: "Delegate",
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

test("the manual's examples of the library run", async () => {
  const { outputs } = await runExamples("docs/integrations.md", {
    heading: "The library",
    script: () => "It is a project.",
  });

  expect(outputs).toEqual(["done It is a project.", "README.md", "It is a project."]);
});
