import { expect, test } from "vitest";
import { acceptDraft } from "../../src/plan/drafted.ts";

const PLAN = "# Title\n\nThe goal.\n\n## Task 1: One\n\n- [ ] Run:\n\n```sh\nnpm test\n```\n\nKeep it small.\n";

test.for([
  PLAN,
  `I read the code. Here is the plan:\n\n${PLAN}\nLet me know if you want changes.`,
  `Here it is.\n\n---\n\n${PLAN}\n---\n\nShall I go on?`,
  `Here it is:\n\n\`\`\`markdown\n${PLAN}\`\`\`\n\nIt has one task.`,
  `\`\`\`\`\n${PLAN}\`\`\`\``,
])("chat around a plan is no part of it: %#", (message) => {
  expect(acceptDraft(message, "")).toBe(PLAN);
});

test("a line of the document that is being split is never taken for chat", () => {
  const plan = `Owner: the API team\n\n${PLAN}\nIf you change the schema, tell us.\n`;

  expect(acceptDraft(plan, "Owner: the API team\n\nIf you change the schema, tell us.\n")).toBe(plan);
});
