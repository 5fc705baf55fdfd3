import { z } from "zod";

const MAX_TASKS = 50;

const text = z.string("must be text").regex(/\S/, "must not be empty");

const task = z.strictObject(
  {
    description: text.describe("A short label."),
    prompt: text.describe("All that the agent needs to know."),
    allowedPaths: z
      .array(text, "must be a list of globs")
      .optional()
      .describe("Globs from the repository's root. The task may change nothing else."),
    readOnly: z.boolean("must be true or false").optional().describe("It only reads, and cites evidence."),
    specialist: text.optional().describe("A specialist's name, such as security."),
  },
  "must be an object",
);

/** The arguments of `spawn`, which are also those of the `SpawnSubTask` tool and the content of a spawn file. */
export const spawnSchema = z.strictObject(
  {
    tasks: z
      .array(task, "must be a list of tasks")
      .min(1, "must hold a task")
      .max(MAX_TASKS, `may hold at most ${MAX_TASKS} tasks; write a plan for more`),
  },
  'must be an object such as {"tasks": [{"description": "…", "prompt": "…"}]}',
);

export type SpawnJob = z.infer<typeof spawnSchema>;
