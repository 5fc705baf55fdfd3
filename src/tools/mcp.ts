// ServeOptions the tools over MCP.
import {
  acceptedContent,
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type InputRequiredResult,
  inputRequired,
  McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { duration, toMs } from "../config/schema.ts";
import { DeputantError, messageOf } from "../errors.ts";
import { digestOf } from "../files.ts";
import type { Call, Tool } from "./tools.ts";

interface ServeOptions {
  version: string;
  /** How long the host lets a call take, such as `60s`. */
  callTimeout: string;
  signal: AbortSignal;
}

/** Some hosts take a call that sends no progress for dead. */
const HEARTBEAT_MS = 10_000;

const consent = z.object({ agree: z.boolean().meta({ title: "Yes, do it" }) });

/**
 * Thrown to end a call that needs the person's consent. The client asks them, and repeats the call with their answer.
 */
class NeedsConsent extends Error {}

/** Serves the tools on stdio, until the client goes away or the signal ends it. */
export async function serve(
  tools: Record<string, Tool>,
  { version, callTimeout, signal }: ServeOptions,
): Promise<void> {
  const callTimeoutMs = timeoutOf(callTimeout);
  // A call returns its id a little before the host would give up on it.
  const patienceMs = callTimeoutMs - Math.min(callTimeoutMs / 6, 30_000);
  const connection = serveStdio(
    () => {
      const server = new McpServer({ name: "deputant", version });
      for (const [name, tool] of Object.entries(tools)) {
        const { description, schema, hints } = tool;
        server.registerTool(name, { description, inputSchema: schema, annotations: hints }, (input, context) =>
          handle((call) => tool.run(input, { ...call, patienceMs }), server, context),
        );
      }
      return server;
    },
    { transport: new StdioServerTransport(), onerror: ({ message }) => process.stderr.write(`${message}\n`) },
  );
  await new Promise((resolve) => {
    process.stdin.once("end", resolve).once("close", resolve).once("pause", resolve);
    signal.addEventListener("abort", resolve);
  });
  await connection.close();
}

/** One tool call, with progress, cancellation and elicitation. */
async function handle(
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
    if (!mcpReq.inputResponses?.[keyOf(question)]) throw new NeedsConsent(question);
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
    if (!(error instanceof NeedsConsent)) return { content: [{ type: "text", text: message }], isError: true };
    const request = inputRequired.elicit({ message, requestedSchema: consent });
    return inputRequired({ inputRequests: { [keyOf(message)]: request } });
  } finally {
    clearInterval(heartbeat);
  }
}

/** An answer is filed under a digest of its question, so that it counts only for the very text that the person saw. */
function keyOf(question: string): string {
  return digestOf(question).slice(0, 16);
}

/** A host's timeout, in milliseconds. */
function timeoutOf(time: string): number {
  const { error } = duration.safeParse(time);
  if (error) throw new DeputantError("bad-setting", `--call-timeout ${error.issues[0]?.message}.`);
  return toMs(time);
}
