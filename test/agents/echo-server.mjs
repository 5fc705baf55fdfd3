// An MCP server whose one tool repeats its input, after a wait if asked.
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const server = new McpServer({ name: "echo", version: "1.0.0" });
const inputSchema = z.object({ text: z.string(), waitMs: z.number().optional() });
server.registerTool("Echo", { description: "Repeats the text.", inputSchema }, async ({ text, waitMs = 0 }) => {
  await sleep(waitMs);
  return { content: [{ type: "text", text: `echo: ${text}` }] };
});
await server.connect(new StdioServerTransport());
