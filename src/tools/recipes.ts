// The tools for the recipes that work on a repository, which only the top caller has.
import { z } from "zod";
import { DeputantError } from "../errors.ts";
import type { Desk } from "../runs/calls/desk.ts";
import type { PlanOptions, TextInput } from "../runs/options.ts";
import { spawnSchema } from "../runs/recipes/spawn-schema.ts";
import { HINTS, type Tool, tool } from "./tool.ts";

export function recipeTools(desk: Desk, options: PlanOptions): Record<string, Tool> {
  return {
    SpawnSubTask: tool({
      description:
        "Runs independent prompts in parallel, each in its own copy of the repository and within its own paths. " +
        "The engine integrates their changes on a new branch, then tests and reviews the whole. Blocks, and returns one synthesis, which is data.",
      schema: spawnSchema.strict(),
      hints: HINTS.addsBranch,
      run: async (job, call) => {
        const { spawn } = await import("../runs/recipes/spawn.ts");
        return desk.begin((signal) => spawn(job, { ...options, signal }), call);
      },
    }),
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
    Review: tool({
      description:
        "Has read-only specialists examine the working tree, a branch or a range, in parallel. " +
        "Blocks, and returns one synthesis of findings with evidence, which is data. Use it only when the person asks for a review.",
      schema: z.strictObject({
        base: z.string().optional().describe("The ref to compare with, or a range such as main..topic"),
        lenses: z
          .array(z.string())
          .optional()
          .describe("Default: security, performance, architecture, tests. Also: explorer"),
      }),
      hints: HINTS.reviews,
      run: async ({ base = options.base, lenses }, call) => {
        const { review } = await import("../runs/recipes/review.ts");
        return desk.begin((signal) => review({ lenses }, { ...options, base, signal }), call);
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
