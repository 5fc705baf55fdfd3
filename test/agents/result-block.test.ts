import fc from "fast-check";
import { expect, test } from "vitest";
import { findBlock, reportSchema, reviewSchema } from "../../src/worker/agents/result-block.ts";

const TOKEN = "5e1f-token";
const block = (value) => `\`\`\`json\n${JSON.stringify(value)}\n\`\`\``;
const noise = fc
  .array(
    fc.oneof(
      fc.string(),
      fc.constantFrom("```", "```json\n", "\n", "\r\n", "{", "}", block({ turn: "other", verdict: "pass" })),
    ),
  )
  .map((parts) => parts.join(""));

test("the block with this turn's token is found, whatever surrounds it or is quoted in it", () => {
  const property = fc.property(noise, noise, noise, (before, summary, after) => {
    expect(findBlock(`${before}\n${block({ turn: TOKEN, summary })}\n${after}`, TOKEN)?.value).toEqual({
      turn: TOKEN,
      summary,
    });
    expect(findBlock(`${before}${after}`, TOKEN)).toBeUndefined();
  });
  fc.assert(property, { seed: 2027, numRuns: 500 });
});

test("the last block counts, and a broken last one does not bring back an earlier pass", () => {
  const pass = block({ turn: TOKEN, verdict: "pass" });

  expect(findBlock(`${pass}\n${block({ turn: TOKEN, verdict: "fail" })}`, TOKEN).value.verdict).toBe("fail");
  expect(findBlock(`${pass}\n\`\`\`json\n{"turn": "${TOKEN}", "verdict": "fa`, TOKEN)).toBeUndefined();
  expect(findBlock(block({ turn: "other", note: TOKEN, verdict: "pass" }), TOKEN)).toBeUndefined();
});

test("descriptions are read as models write them, and a finding of unknown weight blocks", () => {
  expect(
    reportSchema.parse({
      status: "Done",
      changedFiles: ["a.ts"],
      deviations: [{ what: "x" }],
      openIssues: "one",
      needs: null,
    }),
  ).toMatchObject({
    status: "done",
    changedFiles: [{ path: "a.ts" }],
    deviations: ['{"what":"x"}'],
    openIssues: ["one"],
  });
  expect(
    reviewSchema.parse({ verdict: "PASS", findings: [{ id: 2, severity: "major", line: "7", message: "x" }] }).findings,
  ).toMatchObject([{ id: "F2", severity: "important", line: 7 }]);
  expect(reviewSchema.safeParse({ verdict: "pass|fail" }).success).toBe(false);
});
