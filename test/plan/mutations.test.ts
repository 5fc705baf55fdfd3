import fc from "fast-check";
import { expect, test } from "vitest";
import { DeputantError } from "../../src/errors.ts";
import { advise } from "../../src/plan/advice.ts";
import { topological } from "../../src/plan/graph.ts";
import { drawOrder } from "../../src/plan/picture.ts";
import { readPlan } from "../../src/plan/read.ts";
import { sameTask, tick } from "../../src/plan/tick.ts";
import { fixture, fixtureNames, lostLines } from "./plans.ts";

const settings = { seed: 1, numRuns: 1000 };
const foreignLine = fc.constantFrom(...fixtureNames.flatMap((name) => fixture(name).split("\n")));
const fragment = fc.oneof(
  foreignLine.map((line) => `\n${line}\n`),
  fc.constantFrom(
    "\n```\n",
    "\n```md\n",
    "\n---\n",
    "<!--",
    "-->",
    "\r",
    "\n",
    "  ",
    "**",
    "`",
    "[",
    "：",
    "\nDepends on: 2\n",
    "",
  ),
  fc.string({ unit: "grapheme", maxLength: 3 }),
);
const edits = fc.array(fc.record({ at: fc.nat(1000), cut: fc.constantFrom(0, 0, 1, 30), fragment }), { maxLength: 5 });

/** Runs the check on mutated fixtures. One that cannot be read must be refused as bad input, with its place. */
function forMutatedPlans(check) {
  const property = fc.property(fc.constantFrom(...fixtureNames), edits, (name, changes) => {
    const text = changes.reduce((now, { at, cut, fragment }) => {
      const start = at % (now.length + 1);
      return now.slice(0, start) + fragment + now.slice(start + cut);
    }, fixture(name));
    try {
      check(readPlan(text, name), text, name);
    } catch (error) {
      if (!(error instanceof DeputantError)) throw error;
      expect(error.message).toMatch(/^[\w.-]+:\d+: /);
    }
  });
  fc.assert(property, settings);
}

test("a mutated plan is refused, or read with no line lost and no cycle", () => {
  forMutatedPlans((plan, text, name) => {
    const byLine = name.endsWith(".md") && !["cursor", "backlog", "table"].includes(plan.dialect);
    if (byLine) expect(lostLines(text, plan)).toEqual([]);
    expect(topological(plan.tasks)).toHaveLength(plan.tasks.length);
    expect(advise(plan).reasons).not.toEqual([]);
    expect(drawOrder(plan, "terminal").split("\n")).toHaveLength(plan.tasks.length);
  });
});

test("ticking changes nothing but ticks", () => {
  const withoutState = (text) =>
    text
      .replace(/\[ ?[^\]]? ?\]| status="[^"]*"/gu, "")
      .replace(/((?:status|passes|completed)"?\s*:\s*)[^\n}]*/g, "$1");
  forMutatedPlans((plan, text, name) => {
    const ticked = tick(text, name, plan.tasks);

    if (!/\.yaml|cursor|table/.test(name)) expect(withoutState(ticked)).toBe(withoutState(text));
    expect(tick(ticked, name, plan.tasks)).toBe(ticked);
    const reread = () => readPlan(ticked, name).tasks.map((task, at) => sameTask(task, plan.tasks[at]));
    expect(reread).not.toThrow();
    expect(reread()).toEqual(plan.tasks.map(() => true));
  });
});
