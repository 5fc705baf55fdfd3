import { z } from "zod";
import { addUsage, NO_USAGE } from "../../usage.ts";
import type { Usage } from "../../vocabulary.ts";
import { SessionLog } from "../stream/session-log.ts";

const count = z.number().nonnegative();
const replySchema = z.object({
  id: z.string(),
  timestamp: z.coerce.date(),
  tokens: z.object({ input: count, output: count, cached: count, thoughts: count }),
});

/** Gemini's input includes the cache's share, and its output leaves out thinking. */
export function geminiUsage({ input, output, cached, thoughts }: z.infer<typeof replySchema>["tokens"]): Usage {
  return { input: input - cached, output: output + thoughts, cacheRead: cached, cacheWrite: 0 };
}

/** The tokens of the replies that Gemini CLI has logged since a moment. It logs a reply again at each change. */
export async function loggedUsage(home: string, session: string, since: Date): Promise<Usage | undefined> {
  const replies = new Map<string, Usage>();
  for await (const record of new SessionLog(home, ".gemini/tmp", 2).added(session.slice(0, 8))) {
    const { data: reply } = replySchema.safeParse(record);
    if (reply && reply.timestamp >= since) replies.set(reply.id, geminiUsage(reply.tokens));
  }
  return replies.size > 0 ? [...replies.values()].reduce(addUsage, NO_USAGE) : undefined;
}
