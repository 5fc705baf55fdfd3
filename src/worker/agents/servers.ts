import type { McpServer, Turn } from "./agent.ts";

/** How long one of the person's servers may take to start, since `npx` may first have to download it. */
export const SERVER_START_MS = 120_000;

/** Every MCP server that the agent may use in this turn. */
export function serversOf({ mcp, ownServers = [] }: Turn): McpServer[] {
  return [...(mcp ? [mcp] : []), ...ownServers];
}

/**
 * The names of the variables that any command of this turn gets, which leaves out the agent's login. Some agents pass
 * a server only those that are listed for it, and the person's servers need the proxy and what `sandbox.env` names.
 */
export async function variablesForServers(turn: Turn): Promise<string[]> {
  if (!turn.ownServers?.length) return [];
  const argv = ["awk", "BEGIN { for (name in ENVIRON) print name }"] as const;
  const { stdout } = await (await turn.launch({ argv: [...argv], signal: turn.signal })).exited;
  return stdout.split("\n").filter((name) => /^[a-z]\w*$/i.test(name));
}
