import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { addUsage, type Effort, isWriter, NO_USAGE, type Usage } from "../../../vocabulary.ts";
import { type Agent, ALL_CAPABILITIES, type ProgramOptions, type Turn } from "../agent.ts";
import { installOf } from "../executable.ts";
import { writeInHome } from "../home.ts";
import { SessionLog } from "../stream/lines.ts";
import { THINKING_BUDGETS, THINKING_LEVELS } from "../thinking.ts";
import {
  type Ability,
  abilitiesOf,
  readInstructions,
  serversOf,
  variablesForServers,
  withheldVariables,
} from "../turn-setup.ts";
import { acpAgent } from "./acp.ts";
import { GEMINI_LOGIN_FIX, geminiUser } from "./gemini-user.ts";

const TOOLS: Record<Ability, string[]> = {
  read: ["read_file", "read_many_files"],
  search: ["glob", "grep_search", "list_directory"],
  edit: ["write_file", "replace"],
  shell: ["run_shell_command"],
  // Its web tools run on Google's servers, past the sandbox's list of hosts.
  web: [],
};
const POLICY = ".gemini/deputant-policy.toml";

/** Gemini CLI. */
export function geminiAgent(options: ProgramOptions): Agent {
  const user = geminiUser(options.env);
  const model = options.model ?? user.model;
  return acpAgent({
    name: "Gemini CLI",
    capabilities: ALL_CAPABILITIES,
    secrets: user.secrets,
    loginFix: GEMINI_LOGIN_FIX,
    loggedIn: user.loggedIn,
    loginExitCode: 41,
    loginFiles: user.files,
    configures: true,
    setsEffort: true,

    async prepare(given) {
      const turn = withoutUnsafeServers(given);
      const settings = settingsFor(
        turn,
        user.authType,
        withheldVariables(turn, user.env),
        await variablesForServers(turn),
      );
      writeInHome(turn.home, ".gemini/settings.json", JSON.stringify(settings));
      writeInHome(turn.home, ".gemini/GEMINI.md", await readInstructions(turn));
      writeInHome(turn.home, POLICY, policyFor(turn));
      const servers = serversOf(turn).map(({ name }) => name);
      const flags = [
        ["--policy", join(turn.home, POLICY)],
        ["--allowed-mcp-server-names", servers.join() || "none"],
        // A long diff is saved in the home, which its file tools reach only with this flag. A shell needs no flag.
        abilitiesOf(turn).includes("shell") ? [] : ["--include-directories", turn.home],
        ...[turn.documents ?? [], turn.skillFolders ?? []].flat().map((folder) => ["--include-directories", folder]),
        model ? ["--model", model] : [],
        // MCP servers need a trusted folder. Otherwise it gets no trust, which would let the repository's hooks rewrite
        // a verdict.
        servers.length > 0 ? ["--skip-trust"] : [],
      ];
      return {
        argv: [options.executable, "--acp", ...flags.flat()],
        access: {
          hosts: user.hosts,
          readable: installOf(options.executable),
          env: { ...user.env, GEMINI_CLI_NO_RELAUNCH: "true", NO_BROWSER: "true" },
        },
      };
    },

    usageOf: ({ inputTokens: input, outputTokens: output, cachedReadTokens, thoughtTokens }) =>
      geminiUsage({ input, output, cached: cachedReadTokens ?? 0, thoughts: thoughtTokens ?? 0 }),
    loggedUsage,
  });
}

/**
 * Gemini CLI starts MCP servers only in a trusted folder, and then also obeys that folder's `.gemini/` settings. A
 * change's set-up command could write those to steer its reviewer, so a reviewer that finds any gets no servers.
 */
function withoutUnsafeServers(turn: Turn): Turn {
  const hasSettings = ["settings.json", ".env"].some((name) => existsSync(join(turn.cwd, ".gemini", name)));
  if (!hasSettings || !turn.ownServers?.length || isWriter(turn.role)) return turn;
  const text = `Gemini CLI works as ${turn.role} without your MCP servers, since with them it would obey the project's .gemini/ settings.`;
  turn.emit({ type: "notice", text });
  return { ...turn, ownServers: [] };
}

function settingsFor(turn: Turn, authType: string, blocked: string[], forServers: string[]): object {
  // It withholds a secret-looking variable from a server unless the settings name it.
  const env = Object.fromEntries(forServers.map((name) => [name, `$${name}`]));
  return {
    security: {
      auth: { selectedType: authType },
      environmentVariableRedaction: { enabled: blocked.length > 0, blocked },
    },
    general: { maxAttempts: 1, enableAutoUpdate: false, plan: { enabled: false } },
    experimental: { enableAgents: false },
    hooksConfig: { enabled: false },
    privacy: { usageStatisticsEnabled: false },
    advanced: { ignoreLocalEnv: true },
    // The engine owns the time limit, and a quiet test suite can outlast the default of five minutes.
    tools: { shell: { enableInteractiveShell: false, inactivityTimeout: 3600 } },
    mcpServers: Object.fromEntries(
      serversOf(turn).map(({ name, argv: [command, ...args], timeoutMs }) => [
        name,
        { command, args, env, timeout: timeoutMs },
      ]),
    ),
    modelConfigs: turn.effort && { customOverrides: thinkingFor(turn.effort) },
  };
}

/** Each of its models takes its settings from one of these two aliases. */
function thinkingFor(effort: Effort): object[] {
  const byAlias = {
    "chat-base-3": { thinkingLevel: THINKING_LEVELS[effort].toUpperCase() },
    "chat-base-2.5": { thinkingBudget: THINKING_BUDGETS[effort] },
  };
  return Object.entries(byAlias).map(([model, thinkingConfig]) => ({
    match: { model },
    modelConfig: { generateContentConfig: { thinkingConfig } },
  }));
}

/** Denies every tool but this turn's. That also removes sub-agents, and the plan mode whose exit allows writes. */
function policyFor(turn: Turn): string {
  const tools = abilitiesOf(turn).flatMap((ability) => TOOLS[ability]);
  const rule = (match: string, decision: string, priority: number) =>
    `[[rule]]\n${match}\ndecision = "${decision}"\npriority = ${priority}\n`;
  return [
    rule('toolName = "*"', "deny", 998),
    ...tools.map((tool) => rule(`toolName = "${tool}"`, "allow", 999)),
    // Over ACP, a rule that names the server matches none of its calls. The command line allows no other server.
    serversOf(turn).length > 0 ? rule('toolName = "*"\nmcpName = "*"', "allow", 999) : "",
  ].join("\n");
}

const count = z.number().nonnegative();
const replySchema = z.object({
  id: z.string(),
  timestamp: z.coerce.date(),
  tokens: z.object({ input: count, output: count, cached: count, thoughts: count }),
});

/** Gemini's input includes the cache's share, and its output leaves out thinking. */
function geminiUsage({ input, output, cached, thoughts }: z.infer<typeof replySchema>["tokens"]): Usage {
  return { input: input - cached, output: output + thoughts, cacheRead: cached, cacheWrite: 0 };
}

/** The tokens of the replies that Gemini CLI has logged since a moment. It logs a reply again at each change. */
async function loggedUsage(home: string, session: string, since: Date): Promise<Usage | undefined> {
  const replies = new Map<string, Usage>();
  for await (const record of new SessionLog(home, ".gemini/tmp", 2).added(session.slice(0, 8))) {
    const { data: reply } = replySchema.safeParse(record);
    if (reply && reply.timestamp >= since) replies.set(reply.id, geminiUsage(reply.tokens));
  }
  return replies.size > 0 ? [...replies.values()].reduce(addUsage, NO_USAGE) : undefined;
}
