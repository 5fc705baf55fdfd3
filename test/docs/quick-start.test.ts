// @module-tag slow
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf } from "../support/project.ts";
import { runExamples } from "./examples.ts";

test("the README's commands take its plan to a merge", { tags: "sample" }, async () => {
  const { git } = await runExamples("README.md");

  expect(git("ls-tree", "--name-only", "main").split("\n")).toEqual(["1.txt", "2.txt", "README.md"]);
});

test("the Japanese README's plan goes to a merge too", async () => {
  const { git } = await runExamples("README.ja.md");

  expect(git("ls-tree", "--name-only", "main").split("\n")).toEqual(["1.txt", "2.txt", "README.md"]);
});

test("the manual's commands for CI leave the run as JSON, and its report", async () => {
  const { cwd } = await runExamples("docs/integrations.md", { heading: "In CI", files: { "plan.md": planOf("") } });
  const read = (name) => readFileSync(join(cwd, name), "utf8");

  expect(JSON.parse(read("run.json"))).toMatchObject({ status: "done", tasks: [{ id: "1", status: "landed" }] });
  expect(read("report.md")).toContain("## Evidence");
});

test("the plan of docs/plans.md has its two tasks", async () => {
  const { outputs } = await runExamples("docs/plans.md");

  expect(outputs[0]).toMatch(/Add the greeting[\s\S]*Add the farewell/);
});
