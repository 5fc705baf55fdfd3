// The three ways to call deputant. Each opens for as long as `use` runs, and gives it a function that makes one call
// and waits for its end. A call is written once for each interface: `{ CLI, MCP, Library }`.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CLI, deputant, flagsFor } from "./deputant.js";
import { pathOf } from "./project.js";

export const INTERFACES = { CLI: withCli, MCP: withServer, Library: withLibrary };

const HOUR_MS = 3_600_000;

/** A call is the command's arguments. */
function withCli(project, use) {
  return use((call) => deputant(project, call.CLI));
}

/** A call is a tool's name and its input. */
async function withServer(project, use) {
  const { cwd, env } = project;
  const client = new Client({ name: "bench", version: "1" });
  const args = [CLI, "mcp", ...flagsFor(project)];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env }));

  async function callTool(name, input) {
    const { content, isError } = await client.callTool({ name, arguments: input }, { timeout: HOUR_MS });
    const text = content.map((part) => part.text).join("");
    const [, state, id] = /^\[delegate ([\w ]+)\]\nid: (\S+)/.exec(text) ?? [];
    if (state === "running") return callTool("TaskOutput", { id, wait: true });
    if (isError || state) throw new Error(text);
  }
  try {
    return await use((call) => callTool(...call.MCP));
  } finally {
    await client.close();
  }
}

/** A call is what library.js takes. It runs in a process of its own, so that the library has the project's home. */
async function withLibrary(project, use) {
  const host = project.run(process.execPath, [pathOf("library.js")], { ipc: true });
  try {
    await host.getOneMessage();
    return await use(async (call) => {
      await host.sendMessage(call.Library);
      await host.getOneMessage();
    });
  } finally {
    if (host.connected) host.disconnect();
    await host;
  }
}

/** The id of the project's latest run. */
export async function latestRun(project) {
  return JSON.parse((await deputant(project, ["list", "--json"])).stdout).runs[0].id;
}
