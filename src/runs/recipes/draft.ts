import { RECIPES } from "../../core/recipes.ts";
import { looseUnit } from "../../core/tasks.ts";
import { digestOf } from "../../files.ts";
import { splitGoal } from "../../plan/drafted.ts";
import { oneLine } from "../../text.ts";
import type { RunOptions, TextInput } from "../options.ts";
import type { Run } from "../run.ts";
import { dirtyNotice, settleBase } from "../start/base.ts";
import { readInput } from "../start/read-input.ts";
import { prepareStart, start } from "../start/start.ts";

export interface DraftOptions extends RunOptions {
  /** A document to split into tasks. The goal, which may then be empty, says how. */
  from?: TextInput;
}

export async function draftPlan(goal: string, { from, ...options }: DraftOptions = {}): Promise<Run> {
  const document = from && (await readInput(from, "document", options.cwd));
  const { text } = await readInput({ text: document ? splitGoal(document.text, document.name, goal) : goal }, "goal");
  const context = await prepareStart(RECIPES.plan, options);
  const { where, leftBehind } = await settleBase(context);
  const title = oneLine(document ? `Split ${document.name} into tasks` : text, 72);
  return start(context, {
    run: { ...where, title },
    source: { context: document?.text ?? "", digest: digestOf(text), documents: [] },
    tasks: [{ unit: looseUnit({ id: "1", title, text }), role: "planner" }],
    notices: dirtyNotice(leftBehind, context),
  });
}
