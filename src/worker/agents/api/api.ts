import { inspect } from "node:util";
import { APICallError, type ToolResultPart } from "ai";
import { messageOf } from "../../../errors.ts";
import { addUsage, NO_USAGE, type Usage } from "../../../vocabulary.ts";
import { type Agent, type AgentContext, ALL_CAPABILITIES, type Turn, type TurnEnd } from "../agent.ts";
import { cannotStart, refusalOf } from "../failures.ts";
import { noteOutcome, recoverOutcome } from "../outcome.ts";
import { readInstructions, serversOf } from "../turn-setup.ts";
import { ask, type Call, Conversation } from "./conversation.ts";
import { connectMcp } from "./mcp.ts";
import { type Endpoint, endpointOf } from "./providers.ts";
import { builtInTools, shortened, type Tool } from "./tools.ts";

/**
 * A small agent for a provider's API. Its loop runs in this process, so the key never enters the sandbox;
 * its tools touch files and run commands only through `turn.launch`.
 */
export function apiAgent(spec: string, { env }: AgentContext): Agent {
  const endpoint = endpointOf(spec, env);
  return {
    capabilities: ALL_CAPABILITIES,
    secrets: endpoint.key ? [endpoint.key] : [],
    recover: recoverOutcome,

    async run(turn) {
      const said = { text: "" };
      const connected: Awaited<ReturnType<typeof connectMcp>>[] = [];
      try {
        const tools = new Map(builtInTools(turn));
        for (const server of serversOf(turn)) {
          const connection = await connectMcp(server, turn);
          connected.push(connection);
          for (const [name, tool] of connection.tools) {
            tools.set(tools.has(name) ? `${server.name}_${name}` : name, tool);
          }
        }
        return await work(turn, endpoint, tools, said);
      } catch (error) {
        return turn.signal.aborted ? { kind: "stopped", text: said.text } : endOfError(error, said.text, endpoint);
      } finally {
        await Promise.all(connected.map((connection) => connection.close()));
      }
    },
  };
}

/** Asks the model and carries out its calls, one at a time, until it makes none. `said` follows its latest message. */
async function work(
  turn: Turn,
  endpoint: Endpoint,
  tools: Map<string, Tool>,
  said: { text: string },
): Promise<TurnEnd> {
  const conversation = await Conversation.open(turn, () => systemPrompt(turn));
  let usage: Usage | undefined;

  while (true) {
    const reply = await ask(endpoint, conversation, tools, turn, said);
    if (reply.usage) {
      usage = addUsage(usage ?? NO_USAGE, reply.usage);
      turn.emit({ type: "usage", usage });
    }
    const truncated = await endIfTruncated(endpoint, conversation, turn.signal);
    if (truncated) return truncated;
    if (reply.text) turn.emit({ type: "text", text: reply.text });

    const results: ToolResultPart[] = [];
    for (const call of reply.calls) results.push(await carryOut(call, tools, turn));
    // Stored together, because providers refuse a conversation in which a call has no result.
    const answers = results.length > 0 ? [{ role: "tool" as const, content: results }] : [];
    conversation.add(...reply.messages, ...answers);
    turn.signal.throwIfAborted();
    if (results.length > 0) continue;

    if (reply.cutShort) return { kind: "failed", text: reply.text, message: reply.cutShort };
    await noteOutcome(turn.spool, { text: reply.text, usage, handle: conversation.handle });
    return { kind: "finished", text: reply.text };
  }
}

/** It names no path, so that every task of a role finds it in the provider's cache. */
async function systemPrompt(turn: Turn): Promise<string> {
  const role =
    "You are a software engineer. Use the tools, which start in your working folder, to do what you are asked. " +
    "No one watches as you work. A message without a tool call ends your turn, so send one only when you are done.";
  return [role, await readInstructions(turn), turn.preamble].filter(Boolean).join("\n\n");
}

/** Whatever goes wrong is told to the model, which can usually put it right. */
async function carryOut(call: Call, tools: Map<string, Tool>, turn: Turn): Promise<ToolResultPart> {
  const { toolCallId: id, toolName: name, input } = call;
  const tool = call.invalid ? undefined : tools.get(name);
  const writes = tool?.writes?.(input);
  turn.emit({ type: "tool-start", id, name, kind: tool?.kind ?? "other", input: JSON.stringify(input), writes });

  let output: string;
  let failed = false;
  try {
    if (!tool) throw call.error;
    if (turn.signal.aborted) throw new Error("The turn was stopped before this call.");
    output = await tool.run(input);
  } catch (error) {
    output = messageOf(error);
    failed = true;
  }
  output = shortened(output) || "(no output)";
  turn.emit({ type: "tool-end", id, failed, output });
  return {
    type: "tool-result",
    toolCallId: id,
    toolName: name,
    output: { type: failed ? "error-text" : "text", value: output },
  };
}

const CHARACTERS_PER_TOKEN = 4;
/** No real task fits in less. */
const SMALLEST_CONTEXT = 16_000;

/** A model that saw only part of the conversation must not be believed, least of all as a reviewer. */
async function endIfTruncated(
  endpoint: Endpoint,
  { system, messages }: Conversation,
  signal: AbortSignal,
): Promise<TurnEnd | undefined> {
  const kept = await endpoint.keptTokens?.(signal);
  if (!kept) return undefined;
  const message = `Ollama keeps only ${kept} tokens of a conversation with ${endpoint.name}, and drops the rest.
Start it with a larger context, as in: OLLAMA_CONTEXT_LENGTH=64000 ollama serve`;
  if (kept < SMALLEST_CONTEXT) return cannotStart(message);
  const sent = JSON.stringify([system, messages]).length / CHARACTERS_PER_TOKEN;
  return sent > kept ? { kind: "failed", text: "", message } : undefined;
}

/** How a turn ends when a request to the model, or anything around it, throws. */
function endOfError(error: unknown, text: string, endpoint: Endpoint): TurnEnd {
  const loginFix = `Set ${endpoint.keyVariable} to a valid key.`;
  if (!APICallError.isInstance(error)) {
    if (error instanceof Error) return { kind: "failed", text, message: messageOf(error) };
    // An error event in the middle of a stream arrives as the provider's own JSON.
    const body = JSON.stringify(error);
    const message = `${endpoint.name} broke off: ${body}`;
    return refusalOf({ body }, message, loginFix) ?? { kind: "failed", text, message };
  }

  const { statusCode: status, responseHeaders: headers, responseBody: body = "" } = error;
  const { origin } = new URL(endpoint.url);
  if (status === undefined || status < 300) {
    const message = `The connection to ${origin} failed: ${error.message}`;
    // Nothing listens there, and waiting will not change that.
    if (/ECONNREFUSED/.test(inspect(error.cause))) {
      return cannotStart(`${message}\nStart the server, or correct its address.`);
    }
    return { kind: "refused", cause: "overloaded", message };
  }
  const message = `${origin} answered ${status} for ${endpoint.name}: ${error.message}`;
  return refusalOf({ status, headers, body }, message, loginFix) ?? { kind: "failed", text, message };
}
