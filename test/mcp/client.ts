import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { CLI } from "../support/project.ts";

/** The official client, on a real `deputant mcp`. `person` answers elicitations. */
export async function connect(
  { cwd, flags },
  { program = CLI, args = [], person = undefined, client: settings = {} } = {},
) {
  const client = new Client(
    { name: "test", version: "1" },
    { capabilities: person ? { elicitation: {} } : {}, ...settings },
  );
  if (person) client.setRequestHandler("elicitation/create", ({ params }) => person(params.message));
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [program, "mcp", ...flags, ...args],
    cwd,
    env: { ...process.env },
  });
  await client.connect(transport);
  onTestFinished(() => client.close());

  const call = async (name, input, options = undefined) => {
    const { content, isError } = await client.callTool({ name, arguments: input }, options);
    const text = content.map((part) => part.text).join("");
    return { text, isError, id: /^id: (\S+)$/m.exec(text)?.[1] };
  };
  const delegate = (prompt, options = undefined) => call("Delegate", { description: "A job", prompt }, options);
  return { client, call, delegate, pid: transport.pid };
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
