import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import {
  type ClientContext,
  type ContentBlock,
  methods,
  type NewSessionRequest,
  PROTOCOL_VERSION,
  type PromptResponse,
  type SessionConfigOption,
  type SetSessionConfigOptionRequest,
} from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { Turn } from "../agent.ts";
import { instructionsFile, serversOf } from "../turn-setup.ts";
import type { Preset } from "./preset.ts";

/** How long an agent gets to store its session once it has been told to stop. */
const CANCEL_MS = 1500;

/** The protocol reports a session's cost so far, so the handle remembers what earlier turns have accounted for. */
const handleSchema = z.object({ id: z.string(), cost: z.number() });

/** The requests that one turn sends to an ACP agent: open or load a session, prompt, and cancel. */
export class AcpSession {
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

    const servers = serversOf(turn).map(({ name, argv: [command, ...args] }) => ({ name, command, args, env: [] }));
    const place: NewSessionRequest = { cwd: turn.cwd, mcpServers: preset.configures ? [] : servers };
    let options: SessionConfigOption[] | null | undefined;
    if (turn.resume) {
      if (!this.resumable) throw new Error("It can no longer continue a session.");
      ({ id: this.id, cost: this.cost } = handleSchema.parse(JSON.parse(turn.resume)));
      options = (await agent.request(methods.agent.session.load, { ...place, sessionId: this.id }))?.configOptions;
    } else {
      ({ sessionId: this.id, configOptions: options } = await agent.request(methods.agent.session.new, place));
    }
    if (preset.model) {
      const choice: SetSessionConfigOptionRequest = { sessionId: this.id, configId: "model", value: preset.model };
      options = (await agent.request(methods.agent.session.setConfigOption, choice))?.configOptions;
    }
    if (turn.effort && !preset.setsEffort) await this.chooseEffort(turn.effort, options ?? []);
    this.announce();
  }

  /** The levels on offer depend on the model. */
  private async chooseEffort(value: string, options: SessionConfigOption[]): Promise<void> {
    const option = options.find(({ category }) => category === "thought_level");
    const offered =
      option?.type === "select" ? option.options.flatMap((each) => ("options" in each ? each.options : each)) : [];
    if (option && offered.some((each) => each.value === value)) {
      await this.agent.request(methods.agent.session.setConfigOption, {
        sessionId: this.id,
        configId: option.id,
        value,
      });
    } else {
      this.turn.emit({
        type: "notice",
        text: `${this.preset.name} offers no effort "${value}" for its model, and uses its own.`,
      });
    }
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
