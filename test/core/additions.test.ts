import fc from "fast-check";
import { expect, test } from "vitest";
import { runStatus, taskStatus } from "../../src/core/status.ts";
import { scenario, simulate } from "./simulation.ts";

const numRuns = Number(process.env.DEPUTANT_TEST_RUNS ?? 150);

test("amendments and syncs, at any moment, land in order and leave no run stuck", async () => {
  let merges = 0;
  const property = fc.asyncProperty(scenario, async (input) => {
    const { history, state } = await simulate({ ...input, adding: true });
    const mergedWith = new Map();
    const synced = ["base"];
    for (const { event, before, after } of history) {
      if (event.step?.kind === "merge") mergedWith.set(event.step.task, event.step.onto);
      if (event.type === "sync") synced.push(event.merge.commit);
      if (event.step?.kind === "land" && event.step.tasks.some((id) => mergedWith.has(id))) {
        expect([event.step.tasks.length, mergedWith.get(event.step.tasks[0])]).toEqual([1, before.head]);
      }
      if (event.type !== "task-landed") continue;
      expect(synced.indexOf(after.run.base)).toBeGreaterThanOrEqual(synced.indexOf(before.run.base));
      const { merge, candidate } = after.tasks.find(({ id }) => id === event.task);
      if (!merge) continue;
      merges++;
      const isClean = !candidate.conflicted && candidate.files.length === 0;
      const owed = after.run.recipe.gates.filter(({ kind }) => kind === "command" || !isClean);
      expect(owed.filter(({ name }) => !candidate.verdicts[name]?.passed)).toEqual([]);
      expect(after.run.base).toBe(merge.commit);
    }

    const open = state.tasks.filter((task) => !task.end).map((task) => taskStatus(state, task).need.kind);
    if (open.length > 0) expect(open).not.toEqual(open.map(() => "nothing"));
    if (runStatus(state, false) === "done" && state.head !== "base") {
      const reviews = state.run.recipe.finalGates.filter(({ kind }) => kind === "review");
      for (const { name } of reviews) {
        expect(state.final.reviewed[name]).toMatchObject({ base: state.run.base, commit: state.head });
      }
    }
  });
  await fc.assert(property, { seed: 2027, numRuns });
  expect(merges).toBeGreaterThan(20);
});
