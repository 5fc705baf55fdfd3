import { expect, test } from "vitest";
import { resultText } from "../../src/index.ts";

test.each(["report", "synthesis"])("a Japanese %s says in Japanese why the engine refused the work", (returns) => {
  const scope = { passed: false, problems: ["a.txt is outside the allowed paths. Undo that change."] };
  const task = { id: "1", title: "A", status: "pending", standing: "pending", verdicts: { scope } };
  const lists = { files: [], reports: [], findings: [], facts: [] };
  const run = { returns, lang: "ja", title: "A", status: "cancelled", standing: "cancelled", elapsed: 0, notices: [] };

  const text = resultText({
    ...run,
    tasks: [{ ...task, ...lists }],
    whole: { findings: [], verdicts: {} },
    usage: { cost: 0, knownCost: 0 },
  });

  expect(text).toContain("a.txt は許可されたパスの外にあります。");
});
