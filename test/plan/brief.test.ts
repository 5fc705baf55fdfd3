import { expect, test } from "vitest";
import { briefFields, isTrivial } from "../../src/plan/brief.ts";

test("a brief's fields count under any heading, but not inside a code block", () => {
  const brief =
    "## 1. Goal\n\n```\nVerify: `npm run a`\n```\n\n## 2. Constraints\n\nAllowed paths:\n- src/**\n- docs\n";

  expect(briefFields(brief, "brief.md")).toEqual({ allowedPaths: ["src/**", "docs"] });
});

test("one task's limits do not bind a whole plan that serves as a brief", () => {
  const plan = (second) =>
    `## Task 1: A\n\nAllowed paths: a\nBudget: 5 min\nVerify: \`npm run a\`\n\n## Task 2: B\n\n${second}\n`;

  expect(briefFields(plan("Do it."), "plan.md")).toEqual({ verify: ["npm run a"] });
  expect(briefFields(plan("Allowed paths: b"), "plan.md").allowedPaths).toEqual(["a", "b"]);
});

test("a short brief is trivial only if its change is", () => {
  expect(
    ["Fix the typo in the title", "README.md の誤字を直す", "Set the port to 80 in config.js"].every(isTrivial),
  ).toBe(true);
  expect(["Add login with OAuth", "Move parse from lib/a.js to lib/b.js"].some(isTrivial)).toBe(false);
});
