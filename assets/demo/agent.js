// The demo's scripted agent. It speaks the command agent's protocol, and no model is behind it.
// As a builder it makes three mistakes on purpose. The engine finds a test that asserts nothing, and its reviewer the rest.
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const { DEPUTANT_ROLE: role, DEPUTANT_TASK: task, DEPUTANT_TURN: turn } = process.env;
const prompt = readFileSync(0, "utf8");
const fixing = prompt.includes("# Open findings");

const doubted = prompt.includes("# What the engine doubts");

const testOf = (imports, ...lines) =>
  ['import assert from "node:assert/strict";', 'import { test } from "node:test";', imports, "", ...lines, ""].join(
    "\n",
  );

const builds = {
  1: () => ({
    "src/money.js": `export function parse(text) {
${fixing ? '  if (!/^\\d+(\\.\\d\\d?)?$/.test(text)) throw new Error("Not an amount: " + text);\n' : ""}  return Math.round(Number(text) * 100);
}

export function format(cents) {
  return (cents / 100).toFixed(2);
}
`,
    "test/money.test.js": testOf(
      'import { format, parse } from "../src/money.js";',
      'test("reads and prints an amount", () => assert.equal(format(parse("12.5")), "12.50"));',
      ...(fixing ? ['test("refuses other text", () => assert.throws(() => parse("lunch")));'] : []),
    ),
  }),
  2: () => ({
    "src/tip.js": `export function withTip(cents, percent) {
  const tip = Math.${/Decided by the person:.*\bdown\b/i.test(prompt) ? "floor" : "round"}((cents * percent) / 100);
  return cents + tip;
}
`,
    "test/tip.test.js": testOf(
      'import { withTip } from "../src/tip.js";',
      `test("adds the tip", () => ${doubted ? "assert.equal(withTip(1000, 15), 1150)" : "void withTip(1000, 15)"});`,
    ),
  }),
  3: () => ({
    "src/split.js": `export function split(cents, people) {
${fixing ? '  if (!Number.isInteger(people) || people < 1) throw new Error("At least one person has to pay.");\n' : ""}  const share = Math.floor(cents / people);
  return Array.from({ length: people }, (_, index) => share + (index < cents % people ? 1 : 0));
}
`,
    "test/split.test.js": testOf(
      'import { split } from "../src/split.js";',
      'test("loses no cent", () => assert.deepEqual(split(1000, 3), [334, 333, 333]));',
      ...(fixing ? ['test("needs someone to pay", () => assert.throws(() => split(1000, 0)));'] : []),
    ),
  }),
  4: () => ({
    "src/bill.js": `import { format, parse } from "./money.js";
import { split } from "./split.js";
import { sum } from "./sum.js";
import { withTip } from "./tip.js";

export function shares(prices, percent, people) {
  return split(withTip(sum(prices.map(parse)), percent), people).map(format);
}
`,
    "test/bill.test.js": testOf(
      'import { shares } from "../src/bill.js";',
      'test("splits a bill", () => assert.deepEqual(shares(["12.50", "7.50"], 10, 2), ["11.00", "11.00"]));',
    ),
  }),
  5: () => ({
    "cli.js": `import { shares } from "./src/bill.js";

const [people, percent, ...prices] = process.argv.slice(2);
console.log(shares(prices, Number(percent), Number(people)).join("\\n"));
`,
    "test/cli.test.js": testOf(
      'import { execFileSync } from "node:child_process";',
      'const output = execFileSync(process.execPath, ["cli.js", "2", "10", "20"], { encoding: "utf8" });',
      'test("prints a share a line", () => assert.equal(output, "11.00\\n11.00\\n"));',
    ),
  }),
};

const faults = {
  "spec 1": "parse() does not throw on text that is no amount.",
  "quality 3": "With 0 people, split() returns no shares and the bill vanishes. Refuse that.",
};

function build() {
  if (task === "2" && !prompt.includes("Decided by the person")) {
    return { status: "question", question: "A tip can come to half a cent. Round up or down?" };
  }
  const files = builds[task]();
  for (const [path, text] of Object.entries(files)) writeFileSync(path, text);
  const changedFiles = Object.keys(files).map((path) => ({ path, change: fixing || doubted ? "fixed" : "added" }));
  return { status: "done", summary: `Wrote ${changedFiles[0].path}, with its test.`, changedFiles };
}

function review() {
  const [file] = Object.keys(builds[task || 5]());
  const message = faults[`${role} ${task}`];
  if (message && !readFileSync(file, "utf8").includes("throw")) {
    return { verdict: "fail", findings: [{ severity: "important", file, line: 2, message }] };
  }
  return { verdict: "pass", evidence: [{ file, line: 1, note: "Does what the plan says, and has a test." }] };
}

await sleep(role === "builder" ? 600 : 300);
const acts = { builder: build, coordinator: () => ({ escalate: "The plan does not say how to round." }) };
const result = (acts[role] ?? review)();
console.log(["```json", JSON.stringify({ turn, ...result }), "```"].join("\n"));
