import { expect, test } from "vitest";
import { briefFields, isTrivial } from "../../src/plan/brief.ts";

test("a brief's fields count under any heading, but not inside a code block", () => {
  const brief =
    "## 1. Goal\n\n```\nVerify: `npm run a`\n```\n\n## 2. Constraints\n\nAllowed paths:\n- src/**\n- docs\n";

  expect(briefFields(brief, "brief.md")).toEqual({ allowedPaths: ["src/**", "docs"] });
});

test("one task's limits do not bind a whole plan that serves as a brief, and no restriction is dropped", () => {
  const plan = (second) =>
    `## Task 1: A\n\nAllowed paths: a\nBudget: 5 min\nVerify: \`npm run a\`\n\n## Task 2: B\n\n${second}\n`;

  expect(briefFields(plan("Allowed paths: b"), "plan.md")).toEqual({ allowedPaths: ["a", "b"], verify: ["npm run a"] });
  expect(() => briefFields(plan("Do it."), "plan.md")).toThrow(/plan.md:3: "allowed paths" cannot bind one task/);
  expect(() => briefFields(plan("Allowed paths: b\nAllowed tools: Read"), "plan.md")).toThrow(/:10: "allowed tools"/);
});

test("a short brief is trivial only if its change is", () => {
  expect(
    ["Fix the typo in the title", "README.md の誤字を直す", "Set the port to 80 in config.js"].every(isTrivial),
  ).toBe(true);
  expect(["Add login with OAuth", "Move parse from lib/a.js to lib/b.js"].some(isTrivial)).toBe(false);
});
