import { z } from "zod";
import type { Refusal, Usage } from "../../../vocabulary.ts";
import { SessionLog } from "../stream/session-log.ts";

/** Always the whole session's. `input_tokens` includes both of the cache's shares. */
export const tokensSchema = z.object({
  input_tokens: z.number(),
  cached_input_tokens: z.number(),
  cache_write_input_tokens: z.number().default(0),
  output_tokens: z.number(),
});

type Tokens = z.infer<typeof tokensSchema>;

const errorInfo = z.union([z.string(), z.record(z.string(), z.object({ http_status_code: z.number().nullish() }))]);

const recordSchema = z.object({
  payload: z.union([
    z.object({ type: z.literal("task_started") }),
    z.object({ type: z.literal("task_complete"), error: z.object({ codex_error_info: errorInfo }) }),
    z.object({ type: z.literal("token_count"), info: z.object({ total_token_usage: tokensSchema }) }),
    z.object({ thread_token_usage: tokensSchema }),
  ]),
});

const NONE: Tokens = { input_tokens: 0, cached_input_tokens: 0, cache_write_input_tokens: 0, output_tokens: 0 };

const REFUSALS = new Map<string, Refusal>([
  ["unauthorized", "login"],
  ["rate_limit_exceeded", "rate-limit"],
  ["usage_limit_exceeded", "usage-limit"],
  ["api_key_spend_limit_exceeded", "usage-limit"],
  ["project_spend_limit_exceeded", "usage-limit"],
  ["organization_spend_limit_exceeded", "usage-limit"],
  ["server_overloaded", "overloaded"],
  ["internal_server_error", "overloaded"],
]);

/** Codex's saved session. The stream has no tokens until a turn completes, and its errors are only text. */
export class Rollout {
  /** Why the latest turn failed, where Codex names a cause or an HTTP status. */
  error: { cause?: Refusal; status?: number } = {};
  private readonly log: SessionLog;
  private before = NONE;
  private total = NONE;

  constructor(home: string) {
    this.log = new SessionLog(home, ".codex/sessions", 3);
  }

  async catchUp(session: string): Promise<void> {
    for await (const record of this.log.added(session)) {
      const payload = recordSchema.safeParse(record).data?.payload;
      if (!payload) continue;
      if (!("type" in payload)) this.count(payload.thread_token_usage);
      else if (payload.type === "token_count") this.count(payload.info.total_token_usage);
      else if (payload.type === "task_started") this.startTurn();
      else this.error = errorIn(payload.error.codex_error_info);
    }
  }

  startTurn(): void {
    this.before = this.total;
    this.error = {};
  }

  count(total: Tokens): void {
    if (total.input_tokens >= this.total.input_tokens) this.total = total;
  }

  /** The latest turn's. Codex reports no cost. */
  usage(): Usage {
    const used = (kind: keyof Tokens) => this.total[kind] - this.before[kind];
    const cacheRead = used("cached_input_tokens");
    const cacheWrite = used("cache_write_input_tokens");
    return {
      input: used("input_tokens") - cacheRead - cacheWrite,
      output: used("output_tokens"),
      cacheRead,
      cacheWrite,
    };
  }
}

function errorIn(info: z.infer<typeof errorInfo>): Rollout["error"] {
  if (typeof info === "string") return { cause: REFUSALS.get(info) };
  const status = Object.values(info)[0]?.http_status_code;
  // Without a status, the connection itself failed.
  return status === null ? { cause: "overloaded" } : { status };
}
