// An ACP or API agent talks to the engine's own process, so its answer is in no log that a resume could read. It is
// saved here as soon as it arrives, in case the engine dies before it has recorded the turn.
import { rmSync } from "node:fs";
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

/** Call it once the turn is recorded, since the saved text is not masked. */
export function forgetOutcome(spool: string): void {
  rmSync(join(spool, FILE), { force: true });
}
