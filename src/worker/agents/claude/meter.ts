import { z } from "zod";
import { addUsage, NO_USAGE, type Usage } from "../../../vocabulary.ts";
import { SessionLog } from "../stream/session-log.ts";
import type { Result, Tokens } from "./events.ts";

/** Saved when the CLI exits, even on SIGTERM. Its cost is the whole session's. */
const costState = z.object({
  type: z.literal("cost-state"),
  totalCostUSD: z.number(),
  hasUnknownModelCost: z.boolean().optional(),
});

/** What one turn used: from the stream while it runs, and from its result or the saved session when it is over. */
export class Meter {
  private readonly log: SessionLog;
  private done: Usage = NO_USAGE;
  private request: { id: string; tokens: Tokens } | undefined;
  private costBefore: number | undefined;

  constructor(home: string) {
    this.log = new SessionLog(home, ".claude/projects", 1);
  }

  /** Call before the turn starts. Without it, only a result can give a cost. */
  async start(session: string | undefined): Promise<void> {
    this.costBefore = (session && (await this.savedCost(session))) || 0;
  }

  /** A request's counts are repeated as it streams, and only grow. Without `id` they belong to the latest. */
  count(tokens: Tokens, id = this.request?.id ?? ""): Usage {
    if (id !== this.request?.id) {
      this.done = this.streamed();
      this.request = { id, tokens: {} };
    }
    const seen = this.request.tokens;
    for (const kind of Object.keys(tokens) as (keyof Tokens)[]) {
      seen[kind] = Math.max(seen[kind] ?? 0, tokens[kind] ?? 0);
    }
    return this.streamed();
  }

  async total(result: Result | undefined, session: string | undefined): Promise<Usage> {
    const models = result?.model_usage_since_last_result && Object.values(result.model_usage_since_last_result);
    if (models) {
      const { cost = 0, ...tokens } = models
        .map((model) => ({
          input: model.inputTokens,
          output: model.outputTokens,
          cacheRead: model.cacheReadInputTokens,
          cacheWrite: model.cacheCreationInputTokens,
          cost: model.costUSD,
        }))
        .reduce(addUsage, NO_USAGE);
      // For a model that it does not know, the CLI makes a price up.
      return models.some((model) => model.costBasis === "unknown") ? tokens : { ...tokens, cost };
    }
    const usage = result?.usage ? usageOf(result.usage) : this.streamed();
    const after = session === undefined ? undefined : await this.savedCost(session);
    const before = this.costBefore;
    return after !== undefined && before !== undefined && after >= before ? { ...usage, cost: after - before } : usage;
  }

  private streamed(): Usage {
    return addUsage(this.done, usageOf(this.request?.tokens ?? {}));
  }

  private async savedCost(session: string): Promise<number | undefined> {
    let cost: number | undefined;
    for await (const record of this.log.added(session)) {
      const state = costState.safeParse(record).data;
      if (state) cost = state.hasUnknownModelCost ? undefined : state.totalCostUSD;
    }
    return cost;
  }
}

function usageOf(tokens: Tokens): Usage {
  return {
    input: tokens.input_tokens ?? 0,
    output: tokens.output_tokens ?? 0,
    cacheRead: tokens.cache_read_input_tokens ?? 0,
    cacheWrite: tokens.cache_creation_input_tokens ?? 0,
  };
}
