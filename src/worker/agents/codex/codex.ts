import { join } from "node:path";
import { stringify } from "smol-toml";
import type { Command } from "../../sandbox/sandbox.ts";
import { type Agent, ALL_CAPABILITIES, type ProgramOptions, type Turn } from "../agent.ts";
import { installOf } from "../executable.ts";
import { refused } from "../failures.ts";
import { writeInHome } from "../home.ts";
import { readLogin, returnLogin, secretsIn, withLogin } from "../login.ts";
import { replayTurn, streamTurn } from "../stream/stream.ts";
import { QUIET_NODE, SERVER_START_MS, serversOf, variablesForServers } from "../turn-setup.ts";
import { type Account, readAccount } from "./account.ts";
import { CodexDecoder } from "./decoder.ts";

/** Codex, through its JSON stream. */
export function codexAgent({ executable, model, env }: ProgramOptions): Agent {
  const account = readAccount(env);
  const { login, loginFix } = account;

  return {
    capabilities: { ...ALL_CAPABILITIES, toolAllowList: false },
    secrets: [...account.secrets, ...secretsIn(login && readLogin(login))],

    async run(turn) {
      if (!account.hasLogin()) return refused("login", "Codex has no login.", loginFix);
      writeInHome(turn.home, ".codex/config.toml", configFor(turn, account, await variablesForServers(turn)));
      const decoder = new CodexDecoder(turn, loginFix);
      await decoder.start();
      const access = {
        hosts: account.hosts,
        readable: [...installOf(executable), ...(env.CODEX_CA_CERTIFICATE ? [env.CODEX_CA_CERTIFICATE] : [])],
        env: { ...account.variables, ...QUIET_NODE },
      };
      const argv: Command["argv"] = [executable, ...argumentsFor(turn, model)];
      const run = () => streamTurn("Codex", turn, { argv, input: turn.prompt, access }, decoder);
      return login ? withLogin(login, turn.home, run) : run();
    },

    async recover(turn) {
      if (login) returnLogin(login, turn.home);
      return replayTurn(turn, (emit) => new CodexDecoder({ ...turn, emit }, loginFix));
    },

    login: async () => ({ found: account.hasLogin(), fix: loginFix }),
  };
}

/** A resumed session remembers none of these arguments, so every turn passes them all. */
function argumentsFor(turn: Turn, model: string | undefined): string[] {
  const ownSandbox = turn.readOnly ? "read-only" : "workspace-write";
  return [
    ...["exec", "--json", "--skip-git-repo-check", "--ignore-rules"],
    `--sandbox=${turn.confined ? "danger-full-access" : ownSandbox}`,
    ...(model ? [`--model=${model}`] : []),
    ...(turn.resume ? ["resume", turn.resume] : []),
    "-",
  ];
}

/** Each of these reaches beyond the turn: to other services, to the user's desktop, or into later turns. */
const FEATURES_OFF = [
  "apps",
  "browser_use",
  "computer_use",
  "daemon_auto_start",
  "goals",
  "hooks",
  "image_generation",
  "memories",
  "multi_agent",
  "plugins",
  "shell_snapshot",
  "unbounded_connection_retries",
];

/** Codex starts an MCP server with only the variables that are listed for it. */
const FOR_THE_SERVER = ["ROLE", "TASK", "SESSION", "TURN", "MARKS"].map((name) => `DEPUTANT_${name}`);

/** The `config.toml` for one turn. It trusts no project, so a repository's own `.codex/` has no effect. */
function configFor(turn: Turn, account: Account, forServers: string[]): string {
  return stringify({
    ...account.config,
    ...(turn.effort && { model_reasoning_effort: turn.effort }),
    approval_policy: "never",
    cli_auth_credentials_store: "file",
    check_for_update_on_startup: false,
    // A login shell would replace the user's PATH with the system's.
    allow_login_shell: false,
    // It runs at the provider, and so outside the sandbox.
    web_search: "disabled",
    project_doc_fallback_filenames: ["CLAUDE.md"],
    analytics: { enabled: false },
    agents: { enabled: false },
    features: Object.fromEntries(FEATURES_OFF.map((feature) => [feature, false])),
    shell_environment_policy: {
      inherit: "all",
      ignore_default_excludes: true,
      exclude: Object.keys(account.variables),
    },
    sandbox_workspace_write: {
      // Codex protects `.git` unless it is named, and builders commit.
      writable_roots: [join(turn.cwd, ".git"), turn.home],
      network_access: true,
      exclude_slash_tmp: true,
    },
    mcp_servers: Object.fromEntries(
      serversOf(turn).map(({ name, argv: [command, ...args], timeoutMs }) => [
        name,
        {
          command,
          args,
          env_vars: [...new Set([...FOR_THE_SERVER, ...forServers])],
          startup_timeout_sec: SERVER_START_MS / 1000,
          tool_timeout_sec: Math.ceil(timeoutMs / 1000),
          default_tools_approval_mode: "approve",
          required: true,
        },
      ]),
    ),
  });
}
