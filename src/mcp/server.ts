import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Tool } from "../tools/tool.ts";
import { handle } from "./handle.ts";

interface Serving {
  version: string;
  /** How long the host lets a call take. */
  callTimeoutMs: number;
  signal: AbortSignal;
}

/** Serves the tools on stdio, until the client goes away or the signal ends it. */
export async function serve(tools: Record<string, Tool>, { version, callTimeoutMs, signal }: Serving): Promise<void> {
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
