import { z } from "zod";
import { addUsage, NO_USAGE, type Refusal, type ToolKind, type Usage } from "../../../vocabulary.ts";
import type { Turn, TurnEnd } from "../agent.ts";
import { refusalOf, refused } from "../failures.ts";
import { SessionLog } from "../stream/lines.ts";
import type { Decoder } from "../stream/stream.ts";
import { type Block, eventSchema, type Result, type Tokens } from "./events.ts";

export const LOGIN_FIX = "Run `claude auth login`, or set ANTHROPIC_API_KEY.";

const KINDS = new Map<string, ToolKind>([
  ...["Read", "Grep", "Glob"].map((name) => [name, "read"] as const),
  ...["Edit", "Write", "NotebookEdit"].map((name) => [name, "edit"] as const),
  ...["Agent", "Task", "Workflow"].map((name) => [name, "spawn"] as const),
  ["Bash", "shell"],
]);

/**
 * The refusal for each `error` in a notice of the CLI. Unlike an HTTP status, that is there even if no request was
 * answered.
 */
const REFUSALS = new Map<string | undefined, Refusal>([
  ["authentication_failed", "login"],
  ["oauth_org_not_allowed", "login"],
  ["billing_error", "usage-limit"],
  ["rate_limit", "rate-limit"],
  ["overloaded", "overloaded"],
  ["server_error", "overloaded"],
]);

export class ClaudeDecoder implements Decoder {
  text = "";
  readonly meter: Meter;
  private session: string | undefined;
  /** Text of the message that is still streaming. */
  private draft = "";
  private error: string | undefined;
  private limit: { resetsAt?: number } | undefined;
  private result: Result | undefined;

  constructor(private readonly turn: Pick<Turn, "home" | "resume" | "emit">) {
    this.session = turn.resume;
    this.meter = new Meter(turn.home);
  }

  read(line: unknown): boolean {
    const event = eventSchema.safeParse(line).data;
    // The schema leaves out the CLI's first event on purpose: a session that is stopped that early cannot be resumed.
    if (event && "session_id" in event && event.session_id !== this.session) {
      this.session = event.session_id;
      this.turn.emit({ type: "session", handle: this.session });
    }
    switch (event?.type) {
      case "assistant":
        this.error = event.error;
        if (event.error) break;
        this.draft = "";
        for (const block of event.message.content) this.show(block);
        this.turn.emit({ type: "usage", usage: this.meter.count(event.message.usage ?? {}, event.message.id) });
        break;
      case "user":
        for (const block of event.message.content) if (block?.type === "tool_result") this.show(block);
        break;
      case "stream_event": {
        const part = event.event;
        if (part.type === "message_start") this.meter.count(part.message.usage, part.message.id);
        else if (part.type === "message_delta") this.turn.emit({ type: "usage", usage: this.meter.count(part.usage) });
        else this.extendDraft(part.delta.text);
        break;
      }
      case "rate_limit_event":
        this.limit = event.rate_limit_info.status === "rejected" ? event.rate_limit_info : undefined;
        break;
      case "result":
        this.result = event;
    }
    return this.result !== undefined;
  }

  async conclude(): Promise<TurnEnd | undefined> {
    const { result } = this;
    this.turn.emit({ type: "usage", usage: await this.meter.total(result, this.session) });
    if (!result) return undefined;
    if (!result.is_error && result.subtype === "success") return { kind: "finished", text: result.result ?? this.text };

    const message = `Claude Code: ${result.result || result.errors?.join("\n") || result.subtype}`;
    const cause = REFUSALS.get(this.error);
    if (cause === "rate-limit" && this.limit) {
      return refused("usage-limit", message, LOGIN_FIX, (this.limit.resetsAt ?? 0) * 1000);
    }
    if (cause) return refused(cause, message, LOGIN_FIX);
    const status = result.api_error_status;
    const refusal = status ? refusalOf({ status, body: message }, message, LOGIN_FIX) : undefined;
    return refusal ?? { kind: "failed", text: this.text, message };
  }

  private extendDraft(text: string): void {
    this.draft += text;
    this.text = this.draft;
  }

  private show(block: Block): void {
    if (block?.type === "text") {
      this.text = block.text;
      this.turn.emit({ type: "text", text: block.text });
    } else if (block?.type === "tool_use") {
      const { id, name, input } = block;
      const kind = KINDS.get(name) ?? "other";
      const path = input.file_path ?? input.notebook_path;
      const writes = kind === "edit" && typeof path === "string" ? { writes: [path] } : {};
      const shown = kind === "shell" && typeof input.command === "string" ? input.command : JSON.stringify(input);
      this.turn.emit({ type: "tool-start", id, name, kind, input: shown, ...writes });
    } else if (block?.type === "tool_result") {
      const { content = "" } = block;
      const output = typeof content === "string" ? content : content.map((part) => part.text ?? "").join("\n");
      this.turn.emit({ type: "tool-end", id: block.tool_use_id, failed: block.is_error ?? false, output });
    }
  }
}

/** Saved when the CLI exits, even on SIGTERM. Its cost is the whole session's. */
const costState = z.object({
  type: z.literal("cost-state"),
  totalCostUSD: z.number(),
  hasUnknownModelCost: z.boolean().optional(),
});

/** What one turn used: from the stream while it runs, and from its result or the saved session when it is over. */
class Meter {
  private readonly log: SessionLog;
  private done: Usage = NO_USAGE;
  private request: { id: string; tokens: Tokens } | undefined;
  private costBefore: number | undefined;

  constructor(home: string) {
    this.log = new SessionLog(home, ".claude/projects", 1);
  }

  /**
   * Notes the session's cost so far. Call it before the turn starts, or a turn that gives no result will have no cost.
   */
  async start(session: string | undefined): Promise<void> {
    this.costBefore = (session && (await this.savedCost(session))) || 0;
  }

  /**
   * Returns the turn's usage so far. A request's counts are repeated as it streams, and only grow. Without `id` they
   * belong to the latest request.
   */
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
