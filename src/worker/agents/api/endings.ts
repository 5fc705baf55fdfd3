import { inspect } from "node:util";
import { APICallError } from "ai";
import { messageOf } from "../../../errors.ts";
import type { TurnEnd } from "../agent.ts";
import { cannotStart, refusalOf } from "../failures.ts";
import type { Conversation } from "./conversation.ts";
import type { Endpoint } from "./providers.ts";

const CHARACTERS_PER_TOKEN = 4;
/** No real task fits in less. */
const SMALLEST_CONTEXT = 16_000;

/** A model that saw only part of the conversation must not be believed, least of all as a reviewer. */
export async function endIfTruncated(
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
export function endOfError(error: unknown, text: string, endpoint: Endpoint): TurnEnd {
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
