import fc from "fast-check";
import { expect, test } from "vitest";
import { findResult } from "../../src/worker/agents/find-result.ts";
import { reportSchema, reviewSchema } from "../../src/worker/agents/result-block.ts";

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
    expect(findResult(`${before}\n${block({ turn: TOKEN, summary })}\n${after}`, TOKEN)?.value).toEqual({
      turn: TOKEN,
      summary,
    });
    expect(findResult(`${before}${after}`, TOKEN)).toBeUndefined();
  });
  fc.assert(property, { seed: 2027, numRuns: 500 });
});

test("the last block counts, and a broken last one does not bring back an earlier pass", () => {
  const pass = block({ turn: TOKEN, verdict: "pass" });

  expect(findResult(`${pass}\n${block({ turn: TOKEN, verdict: "fail" })}`, TOKEN).value.verdict).toBe("fail");
  expect(findResult(`${pass}\n\`\`\`json\n{"turn": "${TOKEN}", "verdict": "fa`, TOKEN)).toBeUndefined();
  expect(findResult(block({ turn: "other", note: TOKEN, verdict: "pass" }), TOKEN)).toBeUndefined();
});

test("descriptions are read as models write them, and a finding of unknown weight blocks", () => {
  expect(
    reportSchema.parse({
      status: "Done",
      changedFiles: ["a.ts"],
      deviations: [{ what: "x" }],
      openIssues: "one",
      needs: null,
      changedTests: [{ path: "a.test.ts", reason: "Renamed." }, { file: "b.test.ts", why: "N/A" }, "c.test.ts"],
    }),
  ).toMatchObject({
    status: "done",
    changedFiles: [{ path: "a.ts" }],
    deviations: ['{"what":"x"}'],
    openIssues: ["one"],
    changedTests: [{ file: "a.test.ts", why: "Renamed." }],
  });
  expect(
    reviewSchema.parse({ verdict: "PASS", findings: [{ id: 2, severity: "major", line: "7", message: "x" }] }).findings,
  ).toMatchObject([{ id: "F2", severity: "important", line: 7 }]);
  expect(reviewSchema.safeParse({ verdict: "pass|fail" }).success).toBe(false);
});

const TURN = `"turn": "${TOKEN}"`;

test.for([
  ["no fence", `Looks fine. {${TURN}, "summary": "a"} Thanks!`, "a"],
  ["an untagged fence", `\`\`\`\n{${TURN}, "summary": "a"}\n\`\`\``, "a"],
  ["the token last", `{"findings": [{"x": "{ y: 1"}], "summary": "a",\n ${TURN}}`, "a"],
  ["a result quoted in it", `{"summary": "{summary: 'b', x: ", ${TURN}}`, "{summary: 'b', x: "],
  ["a raw line break", `{${TURN}, "summary": "a\nb"}`, "a\nb"],
  ["a lone backslash", `{${TURN}, "summary": "\\d+ in C:\\Users"}`, "\\d+ in C:\\Users"],
  ["bare quotes", `{${TURN}, "summary": "it says "no" twice"}`, 'it says "no" twice'],
  ["comments and a last comma", `{\n  // it's mine\n  ${TURN}, "summary": "a",\n}`, "a"],
  ["single quotes", `{'turn': '${TOKEN}', 'summary': 'a', 'x': None}`, "a"],
  ["a remark on the token after it", `{${TURN}, "summary": "a"}\nI wrote \`${TURN}\` as asked.`, "a"],
])("a result with %s is read", ([, text, summary]) => {
  expect(findResult(text, TOKEN)?.value.summary).toBe(summary);
});

test("a result that is cut off anywhere is never completed", () => {
  const findings = [{ severity: "critical", message: 'It prints "}" and {a: [1]}.' }];
  for (const indent of [0, 2]) {
    const whole = JSON.stringify({ turn: TOKEN, verdict: "pass", evidence: [{ file: "a" }], findings }, null, indent);
    for (let length = 0; length < whole.length; length++) {
      expect(findResult(`\`\`\`json\n${whole.slice(0, length)}\n\`\`\``, TOKEN)).toBeUndefined();
    }
  }
});

test("a flood of open braces gives no result", () => {
  expect(findResult(`${'{"a":'.repeat(200_000)}1, ${TURN}`, TOKEN)).toBeUndefined();
});

test("ranges, nits and places in a file's name are read", () => {
  const review = reviewSchema.parse({
    verdict: "Approved",
    findings: [
      { severity: "Nit", file: "a.js", line: "12-15", description: "x" },
      { severity: "low", file: "a.js:7-9", message: "y" },
    ],
    closed: [1, "f2"],
    evidence: ["src/a.js:3 checks it", { path: "b.js", lines: [4, 6] }],
  });

  expect(review).toMatchObject({
    verdict: "pass",
    findings: [
      { severity: "minor", line: 12, message: "x" },
      { severity: "minor", line: 7 },
    ],
    closed: ["F1", "F2"],
    evidence: [
      { file: "src/a.js:3", line: 3 },
      { file: "b.js", line: 4 },
    ],
  });
});
