import { expect, test } from "vitest";
import { synthesise } from "../../src/views/written/synthesis.ts";

const claim = (message, line = 10, severity = "important") => ({ severity, file: "a.js", line, message });
const fails = (...findings) => ({ verdict: "fail", findings, evidence: [] });
const passes = (note) => ({ verdict: "pass", findings: [], evidence: [{ file: "a.js", line: 10, note }] });
const of = (...reviews) =>
  synthesise({
    recipe: "review",
    whole: { findings: [] },
    tasks: reviews.map((review, index) => ({ id: "xyz"[index], title: "xyz"[index], review, reports: [], files: [] })),
  });

test("one fault that two agents find is listed once, at its gravest, and no wording is lost", () => {
  const { findings, contradictions } = of(
    fails(claim("The query is built by concatenating user input.")),
    fails(claim("User input is concatenated into the SQL query.", 11, "critical")),
  );

  expect(findings).toMatchObject([
    { severity: "critical", by: ["y", "x"], also: ["The query is built by concatenating user input."] },
  ]);
  expect(contradictions).toEqual([]);
  expect(of(fails(claim("入力を検証していない")), fails(claim("入力値を検証していない"))).findings).toHaveLength(1);
});

test("other faults on a line, and the same fault on other lines, stay apart", () => {
  expect(of(fails(claim("SQL injection.")), fails(claim("A query runs for each row."))).findings).toHaveLength(2);
  expect(of(fails(claim("Unchecked."), claim("Unchecked.", 11)), fails(claim("Unchecked.", 50))).findings).toHaveLength(
    3,
  );
});

test.each([
  [fails(claim("Add a cache here.")), fails(claim("Remove the cache here."))],
  [fails(claim("The input is escaped.")), fails(claim("The input is not escaped."))],
  [fails(claim("The token is logged.", 10, "critical")), fails(claim("The token is logged.", 10, "minor"))],
  [fails(claim("SQL injection.")), passes("This query is safe.")],
])("agents that disagree are flagged (%#)", (first, second) => {
  expect(of(first, second).contradictions).toMatchObject([
    { file: "a.js", line: 10, sides: [{ by: "x" }, { by: "y" }] },
  ]);
});

test("a pass on another subject contradicts nothing", () => {
  expect(of(fails(claim("SQL injection.")), passes("Runs in constant time.")).contradictions).toEqual([]);
});
