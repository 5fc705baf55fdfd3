import { RECIPES } from "../../core/recipes.ts";
import { looseUnit } from "../../core/tasks.ts";
import { digestOf } from "../../digest.ts";
import { oneLine } from "../../text.ts";
import { dirtyNotice, settleBase } from "../base.ts";
import type { RunOptions } from "../options.ts";
import { readInput } from "../read-input.ts";
import type { Run } from "../run.ts";
import { setOut, start } from "../start.ts";

export async function draftPlan(goal: string, options: RunOptions = {}): Promise<Run> {
  const { text } = await readInput({ text: goal }, "goal");
  const outset = await setOut(RECIPES.plan, options);
  const { where, leftBehind } = await settleBase(outset);
  const title = oneLine(text, 72);
  return start(outset, {
    run: { ...where, title },
    source: { context: "", digest: digestOf(text), documents: [] },
    tasks: [{ unit: looseUnit({ id: "1", title, text }), role: "planner" }],
    notices: dirtyNotice(leftBehind, outset),
  });
}
