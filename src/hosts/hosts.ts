// What each tool that can call deputant wants in its settings, and where.
import { homedir } from "node:os";
import { join } from "node:path";

export type Entry = Record<string, unknown>;

export interface Server {
  command: string;
  args: string[];
  /** The names of the variables that deputant needs from the host's environment. */
  variables: string[];
}

export interface Places {
  /** The names that its settings file may have. If none exists, the first is created. */
  settings: [string, ...string[]];
  skills: string;
}

export interface Host {
  title: string;
  format: "json" | "toml";
  /** The setting that holds its MCP servers by name. */
  key: string;
  user(env: NodeJS.ProcessEnv): Places;
  /** Relative to the project's root. */
  project: Places;
  /** After this long it gives up on a tool call. */
  timeoutSeconds: number;
  entry(server: Server): Entry;
  /** What the person still has to do before the host reads a project's entry. */
  projectStep?: string;
}

const HOUR = 3600;
/** Gemini CLI withholds a variable whose name looks secret, or whose value is a URL with a login. */
const REDACTED = /KEY|TOKEN|SECRET|PASSW|AUTH|CRED|PRIVATE|CERT|PROXY/i;

export const HOSTS = {
  claude: {
    title: "Claude Code",
    format: "json",
    key: "mcpServers",
    user: ({ CLAUDE_CONFIG_DIR: folder }) => ({
      settings: [join(folder || homedir(), ".claude.json")],
      skills: join(folder || join(homedir(), ".claude"), "skills"),
    }),
    project: { settings: [".mcp.json"], skills: ".claude/skills" },
    timeoutSeconds: HOUR,
    entry: ({ command, args }) => ({ type: "stdio", command, args, timeout: HOUR * 1000 }),
    projectStep: "Approve the server when it asks.",
  },
  codex: {
    title: "Codex",
    format: "toml",
    key: "mcp_servers",
    user: (env) => within(env.CODEX_HOME || join(homedir(), ".codex"), "config.toml"),
    project: within(".codex", "config.toml"),
    timeoutSeconds: HOUR,
    entry: ({ command, args, variables }) => ({ command, args, env_vars: variables, tool_timeout_sec: HOUR }),
    projectStep: "It reads the file only in a project that you trust.",
  },
  gemini: {
    title: "Gemini CLI",
    format: "json",
    key: "mcpServers",
    user: (env) => within(join(env.GEMINI_CLI_HOME || homedir(), ".gemini"), "settings.json"),
    project: within(".gemini", "settings.json"),
    timeoutSeconds: HOUR,
    entry: ({ command, args, variables }) => ({
      command,
      args,
      env: Object.fromEntries(variables.filter((name) => REDACTED.test(name)).map((name) => [name, `$${name}`])),
      timeout: HOUR * 1000,
    }),
    projectStep: "It reads the file only in a folder that you trust.",
  },
  opencode: {
    title: "opencode",
    format: "json",
    key: "mcp",
    user: (env) =>
      within(join(env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode"), "opencode.json", "opencode.jsonc"),
    project: { settings: ["opencode.json", "opencode.jsonc"], skills: ".opencode/skills" },
    timeoutSeconds: HOUR,
    entry: ({ command, args }) => ({ type: "local", command: [command, ...args], timeout: HOUR * 1000 }),
  },
  antigravity: {
    title: "Antigravity",
    format: "json",
    key: "mcpServers",
    user: () => within(join(homedir(), ".gemini", "config"), "mcp_config.json"),
    project: within(".agents", "mcp_config.json"),
    // No setting is known to raise it.
    timeoutSeconds: 180,
    entry: ({ command, args }) => ({ command, args }),
  },
} satisfies Record<string, Host>;

export type HostName = keyof typeof HOSTS;

function within(folder: string, usual: string, ...others: string[]): Places {
  return {
    settings: [join(folder, usual), ...others.map((name) => join(folder, name))],
    skills: join(folder, "skills"),
  };
}
