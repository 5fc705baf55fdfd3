import { textIn } from "../files.ts";
import type { Plan } from "../plan/plan.ts";
import { readPlan, stateFileOf } from "../plan/read.ts";
import { type PlanView, planView } from "../report/plan-view.ts";
import type { Place, TextInput } from "./options.ts";
import { readInput, type Text } from "./read-input.ts";

export async function checkPlan(input: TextInput, { cwd }: Place = {}): Promise<PlanView> {
  return planView(planFrom(await readInput(input, "plan", cwd)));
}

/** Reads a plan together with the state that its own tool keeps beside it. */
export function planFrom({ text, name, path }: Text): Plan {
  const stateFile = path && stateFileOf(path);
  return readPlan(text, name, stateFile && textIn(stateFile));
}
