import type { z } from "zod";
import type { Call, Reply } from "../runs/calls/caller.ts";

export type { Call, Reply };

export interface Toolbox {
  tools: Record<string, Tool>;
  /** Stops all that the tools started, except plans. */
  close(): Promise<void>;
}

/** One tool, in no protocol's terms. `run` throws a `DeputantError` to refuse a call. */
export interface Tool<Schema extends z.ZodObject = z.ZodObject> {
  description: string;
  /** Strict, so that no argument can pass for an option. */
  schema: Schema;
  hints: Hints;
  run(input: z.infer<Schema>, call: Call): Promise<Omit<Reply, "id"> & { id?: string }>;
}

interface Hints {
  readOnlyHint: boolean;
  destructiveHint: boolean;
  idempotentHint: boolean;
  openWorldHint: boolean;
}

export const HINTS = {
  looks: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  stops: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
  // Agents reach their provider and the allowed hosts, so every tool that starts one is open to the world.
  reviews: { readOnlyHint: true, destructiveHint: false, idempotentHint: false, openWorldHint: true },
  addsBranch: { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: true },
  editsFolder: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
} satisfies Record<string, Hints>;

/** Infers the input's type from the schema. */
export function tool<Schema extends z.ZodObject>(definition: Tool<Schema>): Tool {
  return definition;
}
