import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { type FinishReason, type LanguageModelUsage, type ModelMessage, modelMessageSchema, streamText } from "ai";
import { z } from "zod";
import { digestOf, writeWhole } from "../../../files.ts";
import type { Usage } from "../../../vocabulary.ts";
import type { Turn } from "../agent.ts";
import { withoutPreamble } from "../turn-setup.ts";
import type { Endpoint } from "./providers.ts";
import type { Tool } from "./tools.ts";

const storedSchema = z.object({ system: z.string(), messages: z.array(modelMessageSchema) });

/**
 * A session's messages. They are kept in the latest turn's spool, out of reach of the agent's commands, and the
 * handle is that file. The system prompt stays as it was at the start, which keeps the provider's cache valid.
 */
export class Conversation {
  private constructor(
    readonly handle: string,
    readonly system: string,
    readonly messages: ModelMessage[],
  ) {}

  /** The session so far, followed by this turn's prompt. */
  static async open(turn: Turn, systemPrompt: () => Promise<string>): Promise<Conversation> {
    const { system, messages } = turn.resume
      ? storedSchema.parse(JSON.parse(await readFile(turn.resume, "utf8")))
      : { system: await systemPrompt(), messages: [] };
    const conversation = new Conversation(join(turn.spool, "conversation.json"), system, messages);
    await mkdir(turn.spool, { recursive: true });
    conversation.add({ role: "user", content: turn.resume ? turn.prompt : withoutPreamble(turn) });
    turn.emit({ type: "session", handle: conversation.handle });
    return conversation;
  }

  add(...messages: ModelMessage[]): void {
    this.messages.push(...messages);
    writeWhole(this.handle, JSON.stringify({ system: this.system, messages: this.messages }));
  }
}

// The SDK would print its warnings on stdout, which belongs to `--json` and to the MCP server.
globalThis.AI_SDK_LOG_WARNINGS ??= false;

const CUT_SHORT: Partial<Record<FinishReason, string>> = {
  length: "The model's reply was cut off at its limit of tokens.",
  "content-filter": "The provider's content filter stopped the reply.",
  error: "The provider ended the reply with an error.",
  other: "The provider's reply ended before the model had finished.",
};

export interface Call {
  toolCallId: string;
  toolName: string;
  input: unknown;
  /** The tool does not exist or the input does not fit it, as `error` says. */
  invalid?: boolean;
  error?: unknown;
}

interface Reply {
  text: string;
  calls: Call[];
  /** What the reply adds to the conversation, with the reasoning that a provider wants back. */
  messages: ModelMessage[];
  usage: Usage | undefined;
  /** Why the reply is incomplete, if it is. */
  cutShort: string | undefined;
}

/** One request to the model. It is never retried here: the engine owns pauses and back-off. */
export async function ask(
  endpoint: Endpoint,
  { system, messages }: Conversation,
  tools: Map<string, Tool>,
  turn: Turn,
  said: { text: string },
): Promise<Reply> {
  const providerOptions = endpoint.options(digestOf(system).slice(0, 32), turn.effort);
  const result = streamText({
    model: await endpoint.open(),
    // The system prompt gets its own cache mark, so that other sessions can read it from the provider's cache.
    system: { role: "system", content: system, providerOptions },
    messages,
    tools: Object.fromEntries(
      [...tools].map(([name, { description, inputSchema }]) => [name, { description, inputSchema }]),
    ),
    providerOptions,
    maxOutputTokens: endpoint.maxOutputTokens,
    abortSignal: turn.signal,
    maxRetries: 0,
    // Errors also arrive in the stream, and the default prints them.
    onError() {},
  });

  let text = "";
  for await (const part of result.fullStream) {
    if (part.type === "error") throw part.error;
    if (part.type === "text-delta") {
      text += part.text;
      said.text = text;
    }
    turn.emit({ type: "activity" });
  }
  return {
    text,
    calls: await result.toolCalls,
    messages: (await result.response).messages.filter(({ role }) => role === "assistant"),
    usage: usageOf(await result.usage),
    cutShort: CUT_SHORT[await result.finishReason],
  };
}

function usageOf({ inputTokens, inputTokenDetails, outputTokens = 0 }: LanguageModelUsage): Usage | undefined {
  if (inputTokens === undefined) return undefined;
  const { cacheReadTokens: cacheRead = 0, cacheWriteTokens: cacheWrite = 0 } = inputTokenDetails;
  return { input: inputTokens - cacheRead - cacheWrite, output: outputTokens, cacheRead, cacheWrite };
}
