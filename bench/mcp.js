import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CLI, flagsFor } from "./deputant.js";

/** Starts `deputant mcp` for as long as `use` runs, and gives it a function that calls a tool and returns its text. */
export async function withServer(project, use) {
  const { cwd, env } = project;
  const client = new Client({ name: "bench", version: "1" });
  const args = [CLI, "mcp", ...flagsFor(project)];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env }));
  try {
    return await use(async (name, input) => {
      const { content, isError } = await client.callTool({ name, arguments: input }, { timeout: 600_000 });
      const text = content.map((part) => part.text).join("");
      if (isError) throw new Error(text);
      return text;
    });
  } finally {
    await client.close();
  }
}
