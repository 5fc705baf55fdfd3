import fc from "fast-check";
import { expect, test } from "vitest";
import { topological } from "../../src/plan/graph.ts";
import { needsSequencer, resequence } from "../../src/plan/sequence.ts";
import { toUnits } from "../../src/plan/units.ts";
import { ancestors, fixture, order, read } from "./plans.ts";

const unitsOf = (text, { batch = false, leftOut = [] } = {}) =>
  toUnits(read(text).tasks, { batch, leftOut: new Set(leftOut) });
const stages = (units) =>
  units.map((unit) => unit.stages.map((stage) => stage.map((task) => task.id).join("+")).join(">")).join(" ");
const sections = (...tasks) => tasks.map((task, at) => `## Task ${at + 1}: ${task}`).join("\n");
const said = (id, ...dependsOn) => ({ id, dependsOn, files: [`${id}.js`] });

test("failing tests land with the rest of their phase", () => {
  expect(stages(unitsOf(fixture("spec-kit.md")))).toBe("T001 T002>T003 T004 T005");
});

test.each([
  [sections("Write failing tests", "Implement", "Document"), "1>2 3"],
  [sections("Write failing tests", "Add a type", "Parse\nMake the tests pass.", "Document"), "1>2>3 4"],
  [sections("Write failing tests", "Aside\nDepends on: none", "Implement\nDepends on: 1"), "1>3 2"],
  [sections("Implement", "Write failing tests"), "1 2"],
  [sections("Fix the failing tests", "Document"), "1 2"],
  [sections("Write a failing test", "A", "B", "Verify the test now passes", "C"), "1>2>3 4 5"],
  [fixture("superpowers.md"), "1 2 3"],
  [
    "- [ ] 1. Write a failing test\n- [ ] 2. Write more tests\n- [ ] 3. Fix\n- [ ] 3.1 A\n- [ ] 3.2 B\n- [ ] 4. C",
    "1>2>3.1>3.2 4",
  ],
])("%j lands as %s", (text, expected) => {
  expect(stages(unitsOf(text))).toBe(expected);
});

test("a person's task between tests and their code comes first; one that is left out comes after", () => {
  const text = (middle) => sections("Set up", "Write failing tests", middle, "Implement\nDepends on: 2, 3");

  expect(order(unitsOf(text("Get a key (manual)")))).toBe("1 2<1,3 3<1");
  expect(order(unitsOf(text("Extra"), { leftOut: ["3"] }))).toBe("1 2<1 3<2");
});

test("a batch holds a few tiny neighbours of one phase", () => {
  const text = `## One\n${"- [ ] a\n".repeat(6)}## Two\n- [ ] b\n- [ ] c\n  - Approval: required\n- [ ] d\n- [ ] e`;

  expect(stages(unitsOf(text, { batch: true }))).toBe("1+2+3+4+5 6 7 8 9+10");
});

test("the sequencer is needed only where it could allow overlap", () => {
  expect(needsSequencer(unitsOf(sections("A\nFiles: a.js", "B\nFiles: b.js")))).toBe(true);
  expect(needsSequencer(unitsOf(sections("A", "B\nDepends on: none")))).toBe(true);
  expect(needsSequencer(unitsOf(sections("A", "B\nDepends on: 1")))).toBe(false);
  expect(needsSequencer(unitsOf(sections("A\nFiles: a.js", "B\nFiles: a.js")))).toBe(false);
  expect(needsSequencer(unitsOf(sections("A", "B\nFiles: b.js", "C\nFiles: c.js\nDepends on: 1")).slice(1))).toBe(
    false,
  );
});

test("the sequencer lifts the default order, but no stated or shared-file edge", () => {
  const units = unitsOf(sections("A", "B", "C\nDepends on: 1", "D", "E"));
  const answer = [said("1"), said("2"), said("3"), { ...said("4"), files: ["2.js"] }, said("5", "3")];

  expect(order(resequence(units, answer))).toBe("1 2 3<1 4<2 5<3");
});

test("a task that the sequencer omits still follows all earlier ones", () => {
  expect(order(resequence(unitsOf(sections("A", "B", "C")), [said("1"), said("2")]))).toBe("1 2 3<1,2");
});

test("an answer with a cycle or an unknown task is refused", () => {
  const units = unitsOf(sections("A", "B\nDepends on: 1"));

  expect(resequence(units, [said("1", "2")])).toBeUndefined();
  expect(resequence(units, [said("2", "9")])).toBeUndefined();
});

test("units hold every task once, form no cycle, and keep the order of what is built", () => {
  const title = fc.constantFrom("Build", "Build", "Write failing tests", "Sign (manual)", "Final verification");
  const task = fc.record({ title, on: fc.option(fc.nat(), { freq: 2 }), leftOut: fc.nat(4), covered: fc.boolean() });
  const property = fc.property(fc.array(task, { minLength: 1, maxLength: 10 }), fc.boolean(), (specs, batch) => {
    const lines = specs.map(({ title, on }, at) =>
      on === null ? title : `${title}\nDepends on: ${on % (at + 1) || "none"}`,
    );
    const { tasks } = read(sections(...lines));
    const leftOut = new Set(tasks.filter((_, at) => specs[at].leftOut === 0).map(({ id }) => id));
    const units = toUnits(tasks, { batch, leftOut });
    const unitOf = (id) => units.find((unit) => unit.stages.flat().some((each) => each.id === id));

    expect(units.flatMap((unit) => unit.stages.flat()).sort((a, b) => a.line - b.line)).toEqual(tasks);
    expect(topological(units)).toBeDefined();
    const built = tasks.filter(({ id, kind }) => !leftOut.has(id) && kind !== "manual");
    for (const { id } of built) {
      const waitsFor = ancestors(units, unitOf(id).id).add(unitOf(id).id);
      for (const earlier of ancestors(tasks, id)) {
        if (!leftOut.has(earlier)) expect(waitsFor).toContain(unitOf(earlier).id);
      }
    }

    const answer = tasks.filter((_, at) => specs[at].covered).map(({ id }) => said(id));
    const placed = resequence(units, answer);
    for (const { id } of units.filter((unit) => !answer.some((entry) => entry.id === unit.id))) {
      expect([...ancestors(placed, id)]).toEqual(expect.arrayContaining([...ancestors(units, id)]));
    }
  });

  fc.assert(property, { seed: 1, numRuns: 1000 });
});
