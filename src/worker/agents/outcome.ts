import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { textIn } from "../../files.ts";
import { parseAs } from "../../json.ts";
import type { Agent } from "./agent.ts";

const FILE = "outcome.json";

export const usageSchema = z.object({
  input: z.number().nonnegative(),
  output: z.number().nonnegative(),
  cacheRead: z.number().nonnegative(),
  cacheWrite: z.number().nonnegative(),
  cost: z.number().nonnegative().optional(),
});

const outcomeSchema = z.object({
  text: z.string(),
  handle: z.string().optional(),
  usage: usageSchema.optional().catch(undefined),
});

/** For agents that cannot go on without the engine: notes a finished turn, so that a crash just then loses nothing. */
export async function noteOutcome(spool: string, outcome: z.infer<typeof outcomeSchema>): Promise<void> {
  await writeFile(join(spool, FILE), JSON.stringify(outcome), { mode: 0o600 });
}

export const recoverOutcome: NonNullable<Agent["recover"]> = async ({ spool, emit }) => {
  const outcome = parseAs(outcomeSchema, textIn(join(spool, FILE)));
  if (!outcome) return undefined;
  if (outcome.handle) emit({ type: "session", handle: outcome.handle });
  if (outcome.usage) emit({ type: "usage", usage: outcome.usage });
  return { kind: "finished", text: outcome.text };
};
