import { hostsIn } from "../../sandbox/confine/hosts.ts";
import { knownSecrets } from "../../sandbox/mask.ts";
import { type Agent, ALL_CAPABILITIES, type ProgramOptions } from "../agent.ts";
import { installOf, QUIET_NODE } from "../executable.ts";
import { readLogin, returnLogin, secretsIn, withLogin, withSharedLogin } from "../login.ts";
import { replayTurn, streamTurn } from "../stream/stream.ts";
import { fetchKey, HANDLES_TOKENS, hasKey, readAccount, shareLogin } from "./account.ts";
import { argumentsFor } from "./arguments.ts";
import { ClaudeDecoder, LOGIN_FIX } from "./decoder.ts";

const VARIABLES = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: "1",
  // As long as the engine lets a test command run.
  BASH_DEFAULT_TIMEOUT_MS: "1200000",
  BASH_MAX_TIMEOUT_MS: "1200000",
  // Enough to refresh a token or ride out a dropped connection. Longer waits are the engine's.
  CLAUDE_CODE_MAX_RETRIES: "2",
  ...QUIET_NODE,
};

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
      const decoder = new ClaudeDecoder(turn);
      await decoder.meter.start(turn.resume);
      const run = () =>
        streamTurn(
          "Claude Code",
          turn,
          {
            argv: [executable, ...argumentsFor(turn, model, account.settings)],
            // A prompt that starts with a slash would run as one of the CLI's commands.
            input: turn.prompt.replace(/^\//, "\n/"),
            access: {
              ...shared,
              hosts,
              readable: installOf(executable),
              env: { ...variables, ...fetched, ...shared?.env, ...VARIABLES },
            },
          },
          decoder,
        );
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
