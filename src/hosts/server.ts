// How a host starts `deputant mcp`, whatever its own PATH and however it filters the environment.
import { realpathSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { findExecutable, packagePath } from "../files.ts";
import { AGENT_EXECUTABLES } from "../worker/agents/registry.ts";
import { isInherited } from "../worker/sandbox/keeper/environment.ts";
import type { Entry, Host, Server } from "./hosts.ts";

const MAIN = packagePath("dist/cli/main.js");
const PROGRAMS = ["node", "git", "gh", "bwrap", "socat", "rg", ...AGENT_EXECUTABLES];

/** The host is told to pass these on even if they are not set now, so that setting one later needs no new install. */
const USUAL = [
  ...[
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_BASE_URL",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CONFIG_DIR",
  ],
  ...["OPENAI_API_KEY", "OPENAI_BASE_URL", "CODEX_API_KEY", "CODEX_HOME", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
  ...["XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"],
];
const FOR_AGENTS =
  /^(ANTHROPIC|OPENAI|GEMINI|GOOGLE|OPENCODE|OLLAMA|CLAUDE_CODE_(USE|SKIP)|GIT_(AUTHOR|COMMITTER|CONFIG))_|_API_KEY$|^CODEX_CA_CERTIFICATE$/;

/** `flags` are those of `deputant mcp`, and `extra` the variables that the user's file lets into the sandbox. */
export function serverFor({ timeoutSeconds }: Host, flags: string[], extra: string[]): Server {
  const { env } = process;
  const node = stableNode();
  const folders = new Set([node, ...PROGRAMS.flatMap((name) => findExecutable(name, env) ?? [])].map(dirname));
  const callTimeout = `${timeoutSeconds - Math.min(60, timeoutSeconds / 10)}s`;
  return {
    command: node,
    args: [MAIN, "mcp", "--call-timeout", callTimeout, "--path", [...folders].join(delimiter), ...flags],
    variables: [...new Set([...USUAL, ...Object.keys(env).filter(isNeeded).sort(), ...extra])],
  };
}

/** Whether `install` wrote this entry, from whichever copy of deputant. */
export function isInstalled({ command, args = [] }: Entry): boolean {
  return /cli\/main\.js\nmcp\n--call-timeout\n/.test([command, args].flat().join("\n"));
}

/**
 * The server calls this as it starts, to add the folders that `install` found to its PATH. The host's own PATH stays
 * first, since it may name a project's toolchain.
 */
export function settleEnvironment(folders: string): void {
  const { env } = process;
  env.PATH = [...new Set(`${env.PATH ?? ""}${delimiter}${folders}`.split(delimiter).filter(Boolean))].join(delimiter);
  // A host may pass a variable that is not set as an empty one.
  for (const name of Object.keys(env)) {
    if (env[name] === "" && (USUAL.includes(name) || isNeeded(name))) delete env[name];
  }
}

function isNeeded(name: string): boolean {
  return FOR_AGENTS.test(name) || isInherited(name);
}

/**
 * The path of Node to write into the settings. A package manager's link is preferred, since it survives an upgrade of
 * Node. fnm's link is not, since it lasts only as long as its shell.
 */
function stableNode(): string {
  const link = findExecutable("node", process.env);
  return link && realpathSync(link) === process.execPath && !link.includes("fnm_multishells") ? link : process.execPath;
}
