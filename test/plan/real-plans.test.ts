import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readPlan } from "../../src/plan/read.ts";
import { sameTask, tick } from "../../src/plan/tick.ts";
import { ancestors, lostLines, lostValues } from "./plans.ts";

// Plans from public repositories. They keep their own licences, so they are not part of this one.
const shared = join(import.meta.dirname, "../../../shared/plans");
const key = existsSync(shared)
  ? JSON.parse(readFileSync(join(shared, "key.json"), "utf8")).map((entry) => [entry.file, entry])
  : [];

describe.skipIf(!key.length)("real plans (skipped without ../shared/plans)", () => {
  test.each(key)("%s", (file, { ambiguous, tasks, mustPrecede = [] }) => {
    const text = readFileSync(join(shared, file), "utf8");
    const plan = readPlan(text, file);
    const state = (list) => list.map(({ id, done }) => ({ id, done }));

    if (!ambiguous) expect(state(plan.tasks)).toEqual(state(tasks));
    const lost = file.endsWith(".md") && plan.dialect !== "cursor" ? lostLines : lostValues;
    expect(lost(text, plan)).toEqual([]);
    // The pairs are positions among the key's tasks.
    for (const [first, second] of plan.tasks.length === tasks.length ? mustPrecede : []) {
      expect(ancestors(plan.tasks, plan.tasks[second - 1].id)).toContain(plan.tasks[first - 1].id);
    }
    const ticked = readPlan(tick(text, file, plan.tasks), file).tasks;
    expect(ticked.map((task, at) => sameTask(task, plan.tasks[at]))).toEqual(plan.tasks.map(() => true));
  });

  test("the key lists them", () => {
    expect(key.length).toBeGreaterThan(0);
  });
});
