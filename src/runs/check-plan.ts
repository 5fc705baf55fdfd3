import { readPlan } from "../plan/read.ts";
import { type PlanView, planView } from "../report/plan-view.ts";
import type { Place, TextInput } from "./options.ts";
import { readInput } from "./read-input.ts";

export async function checkPlan(input: TextInput, { cwd }: Place = {}): Promise<PlanView> {
  const { text, name } = await readInput(input, "plan", cwd);
  return planView(readPlan(text, name));
}
