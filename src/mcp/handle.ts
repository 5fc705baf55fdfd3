import {
  acceptedContent,
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type InputRequiredResult,
  inputRequired,
  type McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { digestOf } from "../digest.ts";
import { messageOf } from "../errors.ts";
import type { Call, Tool } from "../tools/tool.ts";

/** Some hosts take a call that sends no progress for dead. */
const HEARTBEAT_MS = 10_000;

const consent = z.object({ agree: z.boolean().meta({ title: "Yes, do it" }) });

/** Ends a call that needs the person. The client asks them, and makes the call again with their answer. */
class Unasked extends Error {}

/** One tool call, with progress, cancellation and elicitation. */
export async function handle(
  run: (call: Call) => ReturnType<Tool["run"]>,
  server: McpServer,
  { mcpReq }: ServerContext,
): Promise<CallToolResult | InputRequiredResult> {
  const progressToken = mcpReq._meta?.progressToken;
  let count = 0;
  let latest = "Starting";
  const progress = (message = latest): void => {
    latest = message;
    if (progressToken === undefined) return;
    const params = { progressToken, progress: ++count, message };
    // A client that has gone away is noticed elsewhere.
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => undefined);
  };
  const heartbeat = setInterval(progress, HEARTBEAT_MS);

  const confirm = async (question: string): Promise<boolean> => {
    if (!mcpReq.inputResponses?.[keyOf(question)]) throw new Unasked(question);
    return acceptedContent(mcpReq.inputResponses, keyOf(question), consent)?.agree === true;
  };
  const envelope: Record<string, unknown> = mcpReq.envelope ?? {};
  const capabilities = envelope[CLIENT_CAPABILITIES_META_KEY] ?? server.server.getClientCapabilities();
  const canAsk = z.object({ elicitation: z.object({}) }).safeParse(capabilities).success;

  try {
    const { kind, id, text } = await run({ signal: mcpReq.signal, progress, confirm: canAsk ? confirm : undefined });
    return { content: [{ type: "text", text }], isError: kind === "aborted", _meta: { "deputant/id": id } };
  } catch (error) {
    const message = messageOf(error);
    if (!(error instanceof Unasked)) return { content: [{ type: "text", text: message }], isError: true };
    const request = inputRequired.elicit({ message, requestedSchema: consent });
    return inputRequired({ inputRequests: { [keyOf(message)]: request } });
  } finally {
    clearInterval(heartbeat);
  }
}

/** An answer counts only for the very question that the person saw. */
function keyOf(question: string): string {
  return digestOf(question).slice(0, 16);
}
