// The tools for the recipes that work on a repository, which only the top caller has.
import { z } from "zod";
import { DeputantError } from "../errors.ts";
import type { Desk } from "../runs/calls/desk.ts";
import type { PlanOptions, TextInput } from "../runs/options.ts";
import { HINTS, type Tool, tool } from "./tool.ts";

export function recipeTools(desk: Desk, options: PlanOptions): Record<string, Tool> {
  return {
    Implement: tool({
      description:
        "Has a cheaper model build a brief that you have fully decided (Goal, Changes, Constraints, Verification, Decision policy), on a new branch. " +
        "The engine runs the tests and checks the change against the brief. Blocks, and returns the report and the diff, which are data. Send fixes with SendMessage.",
      schema: z.strictObject({ brief: z.string().describe("The whole brief, or an approved plan word for word") }),
      hints: HINTS.addsBranch,
      run: async ({ brief }, call) => {
        const { implement } = await import("../runs/recipes/implement.ts");
        return desk.begin((signal) => implement({ text: brief }, { ...options, signal }), call);
      },
    }),
    RunPlan: tool({
      description:
        "Builds, tests, reviews and lands each task of a written plan on a new branch. Give path or text. " +
        "Returns a run id at once, and the run outlives this session. Follow it with TaskOutput.",
      schema: z.strictObject({
        path: z.string().optional().describe("The plan's file"),
        text: z.string().optional().describe("The plan itself"),
      }),
      hints: HINTS.addsBranch,
      run: async (plan, call) => {
        const input = inputOf(plan);
        const { runPlan } = await import("../runs/recipes/plan.ts");
        return desk.begin(() => runPlan(input, { ...options, detach: true }), call);
      },
    }),
  };
}

function inputOf({ path, text }: { path?: string; text?: string }): TextInput {
  if (text && !path) return { text };
  // Stdin carries the protocol.
  if (path && !text && path !== "-") return { path };
  throw new DeputantError("bad-request", "Give either path, the plan's file, or text, the plan itself.");
}
