import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import {
  type ClientContext,
  type ContentBlock,
  type McpServer,
  methods,
  type NewSessionRequest,
  PROTOCOL_VERSION,
  type PromptResponse,
} from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { Turn } from "../agent.ts";
import { instructionsFile } from "../instructions.ts";
import type { Preset } from "./preset.ts";

/** How long an agent gets to store its session once it has been told to stop. */
const CANCEL_MS = 1500;

/** The protocol reports a session's cost so far, so the handle remembers what earlier turns have accounted for. */
const handleSchema = z.object({ id: z.string(), cost: z.number() });

/** The requests of one turn, in their order. */
export class Session {
  private resumable = false;
  id = "";
  private cost = 0;

  constructor(
    private readonly agent: ClientContext,
    private readonly turn: Turn,
    private readonly preset: Preset,
  ) {}

  get handle(): string | undefined {
    return this.resumable ? JSON.stringify({ id: this.id, cost: this.cost }) : undefined;
  }

  async open(): Promise<void> {
    const { agent, turn, preset } = this;
    // With no file or terminal capability, the agent does everything itself, inside the sandbox.
    const offer = await agent.request(methods.agent.initialize, { protocolVersion: PROTOCOL_VERSION });
    if (offer.protocolVersion !== PROTOCOL_VERSION) {
      throw new Error(`It speaks version ${offer.protocolVersion} of ACP, and deputant speaks ${PROTOCOL_VERSION}.`);
    }
    this.resumable = offer.agentCapabilities?.loadSession === true;

    const place: NewSessionRequest = { cwd: turn.cwd, mcpServers: preset.configures ? [] : serversOf(turn) };
    if (turn.resume) {
      if (!this.resumable) throw new Error("It can no longer continue a session.");
      ({ id: this.id, cost: this.cost } = handleSchema.parse(JSON.parse(turn.resume)));
      await agent.request(methods.agent.session.load, { ...place, sessionId: this.id });
    } else {
      this.id = (await agent.request(methods.agent.session.new, place)).sessionId;
    }
    if (preset.model) {
      const choice = { sessionId: this.id, configId: "model", value: preset.model };
      await agent.request(methods.agent.session.setConfigOption, choice);
    }
    this.announce();
  }

  async prompt(signal: AbortSignal): Promise<PromptResponse> {
    signal.throwIfAborted();
    // Agents take a leading slash or dollar sign for a command of their own.
    const text = this.turn.prompt.replace(/^\s*(?=[/$])/, "Task: ");
    const prompt: ContentBlock[] = [{ type: "text", text }];
    const file = this.preset.configures || this.turn.resume ? undefined : instructionsFile(this.turn.cwd);
    if (file) prompt.push({ type: "resource_link", name: basename(file), uri: pathToFileURL(file).href });
    return this.agent.request(methods.agent.session.prompt, { sessionId: this.id, prompt });
  }

  /** Tells the agent to stop, and waits a while for `conversation` to end. */
  async cancel(conversation: Promise<unknown>): Promise<undefined> {
    if (!this.id) return;
    void this.agent.notify(methods.agent.session.cancel, { sessionId: this.id }).catch(() => {});
    await Promise.race([conversation, sleep(CANCEL_MS, undefined, { ref: false })]);
  }

  /** Takes the session's cost so far, and returns what is new in it. */
  charge(total: number): number {
    // An agent that counts from zero in each process reports less than it did before.
    const added = total < this.cost ? total : total - this.cost;
    this.cost = total;
    if (added > 0) this.announce();
    return added;
  }

  private announce(): void {
    if (this.handle) this.turn.emit({ type: "session", handle: this.handle });
  }
}

function serversOf({ mcp }: Turn): McpServer[] {
  return mcp ? [{ name: mcp.name, command: mcp.argv[0], args: mcp.argv.slice(1), env: [] }] : [];
}
