// What every adapter has to give its agent for a turn: its abilities, its MCP servers and the project's instructions.

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { INSTRUCTION_FILES, isWriter } from "../../vocabulary.ts";
import type { McpServer, Turn } from "./agent.ts";

export type Ability = "read" | "search" | "edit" | "shell" | "web";

const NAMES_IN_PLANS: Record<Ability, string[]> = {
  read: ["read"],
  search: ["grep", "glob", "ls", "search"],
  edit: ["edit", "write", "multiedit"],
  shell: ["bash", "shell"],
  web: ["webfetch", "websearch"],
};

/**
 * The variables of an agent's login that its commands must not get. Only a writer's commands keep them: a reviewer runs
 * code that has not passed review.
 */
export function withheldVariables({ role }: Pick<Turn, "role">, login: Record<string, string>): string[] {
  return isWriter(role) ? [] : Object.keys(login);
}

/**
 * What a turn may do, for agents whose tools are not named as in plans. A name that narrows a tool, such as
 * `Bash(npm test)`, cannot be enforced and so grants nothing. Only the sandbox can keep a shell from writing.
 */
export function abilitiesOf(turn: Pick<Turn, "readOnly" | "confined" | "allowedTools">): Ability[] {
  const allowed = turn.allowedTools?.map((name) => name.toLowerCase());
  const withheld: Ability[] = turn.readOnly ? (turn.confined ? ["edit"] : ["edit", "shell"]) : [];
  return (Object.keys(NAMES_IN_PLANS) as Ability[]).filter(
    (ability) =>
      !withheld.includes(ability) && (allowed?.some((name) => NAMES_IN_PLANS[ability].includes(name)) ?? true),
  );
}

/**
 * Turns off Node's own use of the proxy, for a CLI that finds the proxy by itself. Left on, it makes Node 22 print a
 * warning in every test that the CLI runs.
 */
export const QUIET_NODE = { NODE_USE_ENV_PROXY: "0" };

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

const LARGEST_BYTES = 64 * 1024;

/** The project's instructions for agents. It may be a link to anywhere, so it is read only inside the sandbox. */
export function instructionsFile(folder: string): string | undefined {
  return INSTRUCTION_FILES.map((name) => join(folder, name)).find((path) => existsSync(path));
}

/** That file's text under a line that names it, for a system prompt. Empty if there is none to read. */
export async function readInstructions(turn: Turn, file = instructionsFile(turn.cwd)): Promise<string> {
  if (!file) return "";
  const launched = await turn.launch({ argv: ["head", "-c", String(LARGEST_BYTES), file], signal: turn.signal });
  const { code, stdout } = await launched.exited;
  if (code !== 0) return "";
  const rest = Buffer.byteLength(stdout) >= LARGEST_BYTES ? "\n[The rest is in that file.]" : "";
  return `The project's own instructions, from ${basename(file)}:\n\n${stdout}${rest}`;
}

/** The prompt for an agent that has the preamble in its system prompt. */
export function withoutPreamble({ prompt, preamble = "" }: Turn): string {
  return prompt.startsWith(preamble) ? prompt.slice(preamble.length) : prompt;
}
