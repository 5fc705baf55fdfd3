import { resolve } from "node:path";
import type {
  ToolKind as AcpToolKind,
  PromptResponse,
  SessionUpdate,
  ToolCallUpdate,
  UsageUpdate,
} from "@agentclientprotocol/sdk/unstable";
import { addUsage, NO_USAGE, type ToolKind, type Usage } from "../../../vocabulary.ts";
import type { Turn } from "../agent.ts";
import type { Preset } from "./preset.ts";
import type { AcpSession } from "./session.ts";

const KEPT_CHARACTERS = 1024 * 1024;
const KINDS: Partial<Record<AcpToolKind, ToolKind>> = {
  read: "read",
  search: "read",
  edit: "edit",
  delete: "edit",
  move: "edit",
  execute: "shell",
};

/** Turns an agent's updates into the engine's events, and keeps the turn's last message and its usage. */
export class Transcript {
  /** The latest message. A tool call ends a message. */
  text = "";
  private writing = false;
  private responded = false;
  private readonly started = new Date();
  private usage: Usage | undefined;
  private readonly calls = new Map<string, ToolCallUpdate & { started?: boolean }>();
  /** Updates count only while this is set: not while the agent replays the session's history, nor after the turn. */
  private session: AcpSession | undefined;

  constructor(
    private readonly turn: Turn,
    private readonly preset: Preset,
  ) {}

  begin(session: AcpSession): void {
    this.session = session;
  }

  update(update: SessionUpdate): void {
    if (!this.session) return;
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        // Gemini CLI sets `reset` when it starts a broken message again.
        if (update.content.type === "text") this.append(update.content.text, update._meta?.reset === true);
        break;
      case "tool_call":
      case "tool_call_update":
        this.follow(update);
        break;
      case "usage_update":
        this.count(update, this.session);
        break;
    }
    this.turn.emit({ type: "activity" });
  }

  /** A permission request may leave out what the call's earlier updates said. */
  kindOf(call: ToolCallUpdate): AcpToolKind {
    return call.kind ?? this.calls.get(call.toolCallId)?.kind ?? "other";
  }

  spend(usage: Usage): void {
    if (this.session) this.report(addUsage(this.usage ?? NO_USAGE, usage));
  }

  finish(response: PromptResponse): void {
    const tokens = response.usage && this.preset.usageOf(response.usage);
    if (!tokens || !this.session) return;
    this.responded = true;
    this.report({ ...this.usage, ...tokens });
  }

  async close(): Promise<{ text: string; usage: Usage | undefined }> {
    this.endMessage();
    const id = this.session?.id;
    this.session = undefined;
    const logged = id && !this.responded && (await this.preset.loggedUsage?.(this.turn.home, id, this.started));
    if (logged) this.report(logged);
    return { text: this.text, usage: this.usage };
  }

  private append(text: string, afresh: boolean): void {
    this.text = this.writing && !afresh ? this.text + text : text;
    if (this.text.length > 2 * KEPT_CHARACTERS) this.text = this.text.slice(-KEPT_CHARACTERS);
    this.writing = true;
  }

  private endMessage(): void {
    if (this.writing) this.turn.emit({ type: "text", text: this.text });
    this.writing = false;
  }

  private follow(update: ToolCallUpdate): void {
    const id = update.toolCallId;
    const earlier = this.calls.get(id);
    if (!earlier) this.endMessage();
    const call = { ...earlier, ...update };
    // With a preset that configures its tools, a pending call is one whose input the model is still writing.
    const awaitsInput = call.status === "pending" && this.preset.configures;
    if (!call.started && !awaitsInput) {
      call.started = true;
      const kind = KINDS[call.kind ?? "other"] ?? "other";
      const input = call.rawInput === undefined ? (call.title ?? "") : JSON.stringify(call.rawInput);
      this.turn.emit({
        type: "tool-start",
        id,
        name: call.name ?? (call.kind && call.kind !== "other" ? call.kind : (call.title ?? "tool")),
        kind,
        input,
        ...(kind === "edit" && { writes: (call.locations ?? []).map(({ path }) => resolve(this.turn.cwd, path)) }),
      });
    }
    this.calls.set(id, call);
    if (call.status !== "completed" && call.status !== "failed") return;

    this.calls.delete(id);
    const output = (call.content ?? []).flatMap((part) =>
      part.type === "content" && part.content.type === "text" ? part.content.text : [],
    );
    this.turn.emit({ type: "tool-end", id, failed: call.status === "failed", output: output.join("\n") });
  }

  private count({ used, cost }: UsageUpdate, session: AcpSession): void {
    // `used` is the last request's input and output together.
    if (this.preset.loggedUsage) this.spend({ ...NO_USAGE, input: used });
    if (this.preset.configures || cost?.currency !== "USD") return;
    const added = session.charge(cost.amount);
    if (added > 0) this.spend({ ...NO_USAGE, cost: added });
  }

  private report(usage: Usage): void {
    this.usage = usage;
    this.turn.emit({ type: "usage", usage });
  }
}
