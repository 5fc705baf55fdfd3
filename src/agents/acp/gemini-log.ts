import { createReadStream } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { z } from "zod";
import type { Usage } from "../../vocabulary.ts";
import { fileInHome } from "../home.ts";
import { addUsage, NO_USAGE } from "../usage.ts";

const FOLDER = ".gemini/tmp";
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

/** The tokens of the replies that Gemini CLI has logged in this home since a moment. It logs a reply at each change. */
export async function loggedUsage(home: string, since: Date): Promise<Usage | undefined> {
  const replies = new Map<string, Usage>();
  for (const project of await namesIn(join(home, FOLDER))) {
    for (const name of await namesIn(join(home, FOLDER, project, "chats"))) {
      const file = fileInHome(home, join(FOLDER, project, "chats", name));
      if (!file) continue;
      for await (const line of createInterface({ input: createReadStream(file) })) {
        const reply = replyOf(line);
        if (reply && reply.timestamp >= since) replies.set(reply.id, geminiUsage(reply.tokens));
      }
    }
  }
  return replies.size > 0 ? [...replies.values()].reduce(addUsage, NO_USAGE) : undefined;
}

function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch(() => []);
}

function replyOf(line: string): z.infer<typeof replySchema> | undefined {
  try {
    return replySchema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
