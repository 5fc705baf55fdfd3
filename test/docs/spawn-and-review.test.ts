// @module-tag slow
import { expect, test } from "vitest";
import { runExamples } from "./examples.ts";

test("the manual's example of spawn leaves both changes on one branch", { tags: "sample" }, async () => {
  const { git } = await runExamples("docs/delegating.md", {
    heading: "Spawn",
    script: ({ role, task, done }) =>
      role === "builder" ? done({ [task === "1" ? "api/health.js" : "web/badge.js"]: "// New.\n" }) : undefined,
  });

  expect(git("diff", "--name-only", "main", "deputant/health-endpoint")).toBe("api/health.js\nweb/badge.js");
});

test("in the manual's examples of review, the specialist that probes starts once, told of its target", async () => {
  const { agent } = await runExamples("docs/delegating.md", {
    heading: "Review",
    script: ({ task, fail }) =>
      task === "security" ? fail("Any caller can run code through eval.", { severity: "critical" }) : undefined,
  });

  expect(agent.calls("reviewer", "headers").map((call) => call.prompt)).toEqual([
    expect.stringContaining("Approved targets, and no others: staging.example.com"),
  ]);
});
