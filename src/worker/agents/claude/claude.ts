import { existsSync } from "node:fs";
import { join } from "node:path";
import { hostsIn } from "../../sandbox/confine/hosts.ts";
import { knownSecrets } from "../../sandbox/mask.ts";
import type { Command } from "../../sandbox/sandbox.ts";
import { type Agent, ALL_CAPABILITIES, type ProgramOptions, type Turn } from "../agent.ts";
import { installOf } from "../executable.ts";
import { writeInHome } from "../home.ts";
import { readLogin, returnLogin, secretsIn, withLogin, withSharedLogin } from "../login.ts";
import { replayTurn, streamTurn } from "../stream/stream.ts";
import {
  QUIET_NODE,
  readInstructions,
  SERVER_START_MS,
  serversOf,
  withheldVariables,
  withoutPreamble,
} from "../turn-setup.ts";
import { type Account, fetchKey, HANDLES_TOKENS, hasKey, readAccount, shareLogin } from "./account.ts";
import { ClaudeDecoder, LOGIN_FIX } from "./decoder.ts";

const VARIABLES = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: "1",
  // As long as the engine lets a test command run.
  BASH_DEFAULT_TIMEOUT_MS: "1200000",
  BASH_MAX_TIMEOUT_MS: "1200000",
  // Two retries cover a token's refresh or a dropped connection. The engine handles longer waits.
  CLAUDE_CODE_MAX_RETRIES: "2",
  MCP_TIMEOUT: String(SERVER_START_MS),
  ...QUIET_NODE,
};

/** Claude Code runs this before each shell command. */
const SHELL_START = "shell-start.sh";
const SYSTEM_PROMPT = "system-prompt.md";

/** Claude Code, through its JSON stream. */
export function claudeAgent({ executable, model, env }: ProgramOptions): Agent {
  const account = readAccount(env);
  const { login, variables } = account;
  const secrets = [...knownSecrets(variables), ...secretsIn(login.kind === "lent" && readLogin(login))];
  const hasFile = login.kind === "shared" || login.kind === "lent";
  const addresses = Object.entries(variables).flatMap(([name, value]) =>
    name.endsWith("_BASE_URL") ? hostsIn(value) : [],
  );
  const hosts = [
    ...(addresses.length > 0 ? addresses : ["api.anthropic.com"]),
    ...(hasFile ? ["platform.claude.com"] : []),
  ];

  return {
    capabilities: ALL_CAPABILITIES,
    secrets,
    notice: login.kind === "lent" || login.kind === "keychain" ? HANDLES_TOKENS : undefined,

    async run(turn) {
      const fetched = await fetchKey(account, env);
      secrets.push(...secretsIn(fetched).filter((key) => !secrets.includes(key)));
      const shared = login.kind === "shared" ? shareLogin(login.file, turn.confined) : undefined;
      const withheld = withheldVariables(turn, { ...variables, ...fetched });
      writeInHome(turn.home, SHELL_START, `unset ${["CLAUDE_ENV_FILE", ...withheld].join(" ")}\n`);
      const settings = { ...account.settings, claudeMdExcludes: await writeSystemPrompt(turn) };
      const decoder = new ClaudeDecoder(turn);
      await decoder.meter.start(turn.resume);
      // The effort is set through the variable, since the person's own value for it would outrank a flag.
      const effort = turn.effort && { CLAUDE_CODE_EFFORT_LEVEL: turn.effort };
      const shellStart = { CLAUDE_ENV_FILE: join(turn.home, SHELL_START) };
      const all = { ...variables, ...fetched, ...shared?.env, ...effort, ...VARIABLES, ...shellStart };
      const access = { ...shared, hosts, readable: installOf(executable), env: all };
      // A prompt that starts with a slash would run as one of the CLI's commands.
      const input = withoutPreamble(turn).replace(/^\//, "\n/");
      const argv: Command["argv"] = [executable, ...argumentsFor(turn, model, settings)];
      const run = () => streamTurn("Claude Code", turn, { argv, input, access }, decoder);
      if (login.kind === "shared") return withSharedLogin(login.file, run);
      return login.kind === "lent" ? withLogin(login, turn.home, run) : run();
    },

    async recover(turn) {
      if (login.kind === "lent") returnLogin(login, turn.home);
      return replayTurn(turn, (emit) => new ClaudeDecoder({ ...turn, emit }));
    },

    async login() {
      const found = hasKey(variables) || hasFile || hasKey(await fetchKey(account, env));
      return { found: Boolean(found), fix: LOGIN_FIX };
    },
  };
}

/** No sub-agents, skills or schedules, and no web search, which runs at the provider and so outside the sandbox. */
const TOOLS = ["Read", "Grep", "Glob", "Bash", "Edit", "Write", "NotebookEdit", "WebFetch"];
const EDITING = ["Edit", "Write", "NotebookEdit"];

/** A resumed session remembers none of these arguments, so every turn passes them all. */
function argumentsFor(turn: Turn, model: string | undefined, settings: Account["settings"]): string[] {
  const rules = (turn.allowedTools ?? TOOLS).filter(
    (rule) => TOOLS.includes(toolOf(rule)) && !(turn.readOnly && EDITING.includes(toolOf(rule))),
  );
  // Without a rule, Bash runs only the commands that Claude Code knows to be read-only.
  const approved = rules.filter((rule) => turn.confined || !turn.readOnly || toolOf(rule) !== "Bash");
  const servers = Object.fromEntries(
    serversOf(turn).map(({ name, argv: [command, ...args], timeoutMs }) => [
      name,
      { command, args, timeout: timeoutMs },
    ]),
  );
  const allow = [...approved, ...Object.keys(servers).map((name) => `mcp__${name}`)];
  const permissions = { ...settings.permissions, allow };
  const hooks = turn.confined && !turn.readOnly ? approvalOf(approved) : undefined;

  return [
    ...["--print", "--output-format=stream-json", "--verbose", "--include-partial-messages"],
    ...(turn.resume ? [`--resume=${turn.resume}`] : []),
    ...(model ? [`--model=${model}`] : []),
    ...[
      `--permission-mode=${hooks ? "default" : "dontAsk"}`,
      `--tools=${[...new Set(rules.map(toolOf))].join(",")}`,
      "--disable-slash-commands",
    ],
    // A settings file in the workspace or the scratch home could run hooks or widen what the agent may do.
    ...["--setting-sources=", `--settings=${JSON.stringify({ ...settings, permissions, hooks })}`],
    ...["--strict-mcp-config", `--mcp-config=${JSON.stringify({ mcpServers: servers })}`],
    // With the project's settings off, its rules load only from an added folder.
    ...[`--add-dir=${turn.cwd}`, `--append-system-prompt-file=${join(turn.home, SYSTEM_PROMPT)}`],
  ];
}

/**
 * Whatever the rules allow, Claude Code asks before it changes a file such as `.npmrc` or one in `.vscode/`. Where the
 * sandbox decides what can be written, this says yes for each tool that is allowed in full. Deny rules still hold.
 */
function approvalOf(rules: string[]): object {
  const yes = { hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } } };
  const matcher = `^(${rules.filter((rule) => TOOLS.includes(rule)).join("|")})$`;
  return { PermissionRequest: [{ matcher, hooks: [{ type: "command", command: `echo '${JSON.stringify(yes)}'` }] }] };
}

/**
 * Writes what is added to the system prompt, which other tasks find in the provider's cache. Claude Code would put
 * CLAUDE.md behind the workspace's path, where they do not, and would not load AGENTS.md at all. Resolves to the files
 * that it must not load again.
 */
async function writeSystemPrompt(turn: Turn): Promise<string[]> {
  const [own, nested, borrowed] = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"]
    .map((name) => join(turn.cwd, name))
    .map((path) => (existsSync(path) ? path : ""));
  const text = await readInstructions(turn, own || (nested ? "" : borrowed));
  // Only Claude Code itself follows the imports of a CLAUDE.md.
  const hasImports = own && /(^|\s)@\S/.test(text);
  writeInHome(turn.home, SYSTEM_PROMPT, `${hasImports ? "" : text}\n\n${turn.preamble ?? ""}`.trim());
  return own && !hasImports ? [own] : [];
}

/** `Bash(npm test)` is a rule for the tool `Bash`. */
function toolOf(rule: string): string {
  return rule.replace(/\(.*/s, "");
}
