import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { Input } from "../core/events.ts";
import type { RunState } from "../core/state.ts";
import { partsOf } from "../core/tasks.ts";
import { messageOf } from "../errors.ts";
import { tick } from "../plan/tick.ts";

/**
 * No commit can tick a plan that git does not track. Its file is ticked once the work is merged, so that the next run
 * does not build it again. A failure is a notice, since the merge stands.
 */
export function tickUntrackedPlan({ run, source: { path, tracked }, tasks }: RunState): Input[] {
  if (!run.recipe.fromPlan || !path || tracked || !existsSync(path)) return [];
  const landed = tasks.filter((task) => task.end?.kind === "landed").flatMap(partsOf);
  try {
    const text = readFileSync(path, "utf8");
    const ticked = tick(text, path, landed);
    if (ticked !== text) writeFileSync(path, ticked);
    return [];
  } catch (error) {
    return [{ type: "notice", text: `The merged tasks could not be ticked in ${path}: ${messageOf(error)}` }];
  }
}
