import type { Refusal } from "../../../vocabulary.ts";
import type { ToolKind, Turn, TurnEnd } from "../agent.ts";
import { refusalOf, refused } from "../failures.ts";
import type { Decoder } from "../stream/stream.ts";
import { type Block, eventSchema, type Result } from "./events.ts";
import { Meter } from "./meter.ts";

export const LOGIN_FIX = "Run `claude auth login`, or set ANTHROPIC_API_KEY.";

const KINDS = new Map<string, ToolKind>([
  ...["Read", "Grep", "Glob"].map((name) => [name, "read"] as const),
  ...["Edit", "Write", "NotebookEdit"].map((name) => [name, "edit"] as const),
  ...["Agent", "Task", "Workflow"].map((name) => [name, "spawn"] as const),
  ["Bash", "shell"],
]);

/** By the `error` of the CLI's notice, which is there even when no request was made or answered. */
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
    // Not from the first event: a session that is stopped that early was never saved, and cannot be resumed.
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
