import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { createMCPClient, type MCPTransport, validateJSONRPCMessage } from "@ai-sdk/mcp";
import { z } from "zod";
import type { Launched } from "../../sandbox/sandbox.ts";
import type { McpServer, Turn } from "../agent.ts";
import { failureOf } from "../failures.ts";
import type { Tool } from "./tools.ts";

const resultSchema = z.object({
  content: z.array(z.object({ text: z.string().optional() })).default([]),
  isError: z.boolean().optional(),
});

/** Starts an MCP server in the sandbox, and offers its tools under their own names. */
export async function connectMcp(
  server: McpServer,
  turn: Turn,
): Promise<{ tools: [string, Tool][]; close(): Promise<unknown> }> {
  const launched = await turn.launch({ argv: server.argv, interactive: true, signal: turn.signal });
  const offered = await createMCPClient({ transport: transportOver(launched), clientName: "deputant" })
    .then((client) => client.tools())
    .catch(async () => {
      throw new Error(failureOf(`The MCP server ${server.name}`, await launched.stop()));
    });

  const tools = Object.entries(offered).map(([name, { description = "", inputSchema, execute }]): [string, Tool] => {
    async function run(input: unknown): Promise<string> {
      const limit = AbortSignal.timeout(server.timeoutMs);
      const options = { toolCallId: name, messages: [], abortSignal: AbortSignal.any([turn.signal, limit]) };
      const answer = await Promise.resolve(execute(input, options)).catch((error: unknown) => {
        throw limit.aborted ? new Error(`${name} did not answer in ${server.timeoutMs / 1000} s.`) : error;
      });
      const result = resultSchema.parse(answer);
      const text = result.content.flatMap((part) => part.text ?? []).join("\n");
      if (result.isError) throw new Error(text);
      return text;
    }
    return [name, { description, inputSchema: inputSchema as Tool["inputSchema"], kind: "other", run }];
  });
  return { tools, close: () => launched.stop() };
}

/** The SDK's own stdio transport would start the server outside the sandbox. */
function transportOver(launched: Launched): MCPTransport {
  const transport: MCPTransport = {
    async start() {
      createInterface({ input: Readable.from(launched.stdout()) })
        .on("line", (line) => {
          try {
            transport.onmessage?.(validateJSONRPCMessage(JSON.parse(line)));
          } catch (error) {
            transport.onerror?.(error as Error);
          }
        })
        .on("close", () => transport.onclose?.());
    },
    async send(message) {
      launched.stdin.write(`${JSON.stringify(message)}\n`);
    },
    async close() {
      await launched.stop();
    },
  };
  return transport;
}
