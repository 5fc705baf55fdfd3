import { z } from "zod";
import type { Refusal, Usage } from "../../../vocabulary.ts";
import type { AgentEvent, Turn, TurnEnd } from "../agent.ts";
import { cannotStart, refusalOf, refused } from "../failures.ts";
import { SessionLog } from "../stream/lines.ts";
import type { Decoder } from "../stream/stream.ts";

/** Codex counts tokens for the whole session, never for one turn. `input_tokens` includes cache reads and writes. */
const tokensSchema = z.object({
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
class Rollout {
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

  /** The latest turn's tokens. Codex reports no cost. */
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

/** Codex has no code for a connection that it lost, or for the requests before a turn that fail in an outage. */
const OUTAGE =
  /(stream disconnected|workspace routing discovery (failed|timed out)|Failed to load cloud config bundle).*/;
/** Codex says only on stderr that its tools did not start, and the model then carries on without them. */
const NO_TOOLS = /failed to spawn code-mode host.*/;

const call = { id: z.string(), status: z.string().optional() };

const itemSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agent_message"), text: z.string() }),
  z.object({
    type: z.literal("command_execution"),
    ...call,
    command: z.string(),
    aggregated_output: z.string().optional(),
  }),
  z.object({ type: z.literal("file_change"), ...call, changes: z.array(z.object({ path: z.string() })) }),
  z.object({
    type: z.literal("mcp_tool_call"),
    ...call,
    server: z.string(),
    tool: z.string(),
    arguments: z.unknown().optional(),
  }),
  z.object({ type: z.literal("collab_tool_call"), ...call, tool: z.string() }),
]);

/** The parts of `codex exec --json` that the adapter uses. */
const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: z.string() }),
  z.object({ type: z.enum(["item.started", "item.completed"]), item: itemSchema }),
  z.object({ type: z.literal("turn.completed"), usage: tokensSchema }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
]);

type Item = z.infer<typeof itemSchema>;
type Ending = Extract<z.infer<typeof eventSchema>, { type: "turn.completed" | "turn.failed" }>;

export class CodexDecoder implements Decoder {
  text = "";
  private readonly rollout: Rollout;
  private readonly running = new Set<string>();
  private session: string | undefined;
  private usedTools = false;
  private announced: boolean;
  private ending: Ending | undefined;

  constructor(
    private readonly turn: Pick<Turn, "home" | "resume" | "emit">,
    private readonly loginFix: string,
  ) {
    this.rollout = new Rollout(turn.home);
    this.session = turn.resume;
    this.announced = turn.resume !== undefined;
  }

  /** Call before the turn starts, so that one which dies at once is not taken for the turn before it. */
  async start(): Promise<void> {
    if (this.session) await this.rollout.catchUp(this.session);
    this.rollout.startTurn();
  }

  async read(line: unknown): Promise<boolean> {
    const event = eventSchema.safeParse(line).data;
    if (!event) return false;
    if (event.type === "thread.started") {
      this.announced &&= event.thread_id === this.session;
      this.session = event.thread_id;
      return false;
    }
    // The handle is emitted only at the second event, since a session that is stopped at the first cannot be resumed.
    if (this.session && !this.announced) this.turn.emit({ type: "session", handle: this.session });
    this.announced = true;

    if ("item" in event) {
      this.show(event.item, event.type === "item.completed");
      if (event.type === "item.completed") await this.reportUsage();
    } else this.ending = event;
    return this.ending !== undefined;
  }

  async conclude(stderr = ""): Promise<TurnEnd | undefined> {
    const { ending, text } = this;
    await this.reportUsage();
    const noTools = NO_TOOLS.exec(stderr)?.[0];
    if (noTools && !this.usedTools) return cannotStart(`Codex cannot use its tools: ${noTools}`);
    if (!ending) {
      const outage = OUTAGE.exec(stderr)?.[0];
      return outage ? refused("overloaded", `Codex: ${outage}`, this.loginFix) : undefined;
    }
    if (ending.type === "turn.completed") return { kind: "finished", text };

    const message = `Codex: ${ending.error.message}`;
    const lost = OUTAGE.test(ending.error.message) ? "overloaded" : undefined;
    const { cause = lost, status } = this.rollout.error;
    if (!cause) {
      return refusalOf({ status, body: message }, message, this.loginFix) ?? { kind: "failed", text, message };
    }
    const resetsAt = cause === "usage-limit" ? resetIn(message, new Date()) : undefined;
    return refused(cause, message, this.loginFix, resetsAt);
  }

  private async reportUsage(): Promise<void> {
    if (this.session) await this.rollout.catchUp(this.session);
    if (this.ending?.type === "turn.completed") this.rollout.count(this.ending.usage);
    this.turn.emit({ type: "usage", usage: this.rollout.usage() });
  }

  private show(item: Item, completed: boolean): void {
    if (item.type === "agent_message") {
      this.text = item.text;
      if (completed) this.turn.emit({ type: "text", text: item.text });
      return;
    }
    const { id } = item;
    this.usedTools = true;
    if (!this.running.has(id)) this.turn.emit({ type: "tool-start", id, ...describe(item) });
    this.running.add(id);
    if (!completed) return;
    this.running.delete(id);
    const output = item.type === "command_execution" ? { output: item.aggregated_output } : {};
    this.turn.emit({ type: "tool-end", id, failed: item.status !== "completed", ...output });
  }
}

function describe(
  item: Exclude<Item, { type: "agent_message" }>,
): Omit<Extract<AgentEvent, { type: "tool-start" }>, "type" | "id"> {
  switch (item.type) {
    case "command_execution":
      return { name: "shell", kind: "shell", input: item.command };
    case "file_change": {
      const writes = item.changes.map((change) => change.path);
      return { name: "apply_patch", kind: "edit", input: writes.join(" "), writes };
    }
    case "mcp_tool_call":
      return { name: `mcp__${item.server}__${item.tool}`, kind: "other", input: JSON.stringify(item.arguments ?? {}) };
    case "collab_tool_call":
      return { name: item.tool, kind: "spawn", input: "" };
  }
}

/** Codex gives a limit's end only in words, to the minute, in local time: `9:04 AM` or `Jan 3rd, 2027 9:04 AM`. */
export function resetIn(message: string, now: Date): number | undefined {
  const [, day, time] = /try again at (?:(\w{3} \d+\w*, \d{4}) )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  const minute = Date.parse(`${day?.replace(/(?<=\d)(st|nd|rd|th)/, "") ?? now.toDateString()} ${time}`);
  return time && !Number.isNaN(minute) ? minute + 60_000 : undefined;
}
