// What passes between the page and the server, besides the view models.
import { z } from "zod";
import type { RunNode } from "../views/run-list.ts";

export type { TurnText } from "../vocabulary.ts";

const about = { task: z.string(), questionId: z.number().optional() };
export const decisionSchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("answer"), ...about, text: z.string() }),
  z.strictObject({ type: z.literal("tell"), ...about, text: z.string() }),
  z.strictObject({ type: z.enum(["approve", "retry", "skip"]), ...about }),
  z.strictObject({ type: z.literal("amend"), text: z.string() }),
  z.strictObject({ type: z.literal("cancel") }),
  z.strictObject({ type: z.literal("resume") }),
  z.strictObject({
    type: z.literal("finish"),
    how: z.enum(["merge", "pr", "keep", "discard"]),
    confirm: z.string().optional(),
    unfinished: z.boolean().optional(),
  }),
]);

export type Decision = z.infer<typeof decisionSchema>;

export type Scope = "project" | "all";

export interface RunList {
  scope: Scope;
  runs: RunNode[];
  /** How many older runs are left out. */
  older: number;
  /** Why some could not be read. */
  problems: string[];
}

export interface Patch {
  text: string;
  /** For each file that is too large to send, the lines that name it. */
  omitted: string[];
}

/** Some lines of a file. */
export interface Excerpt {
  first: number;
  lines: string[];
}
