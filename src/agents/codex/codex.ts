import { type Agent, ALL_CAPABILITIES, type ProgramOptions, type Turn } from "../agent.ts";
import { installOf, QUIET_NODE } from "../executable.ts";
import { writeInHome } from "../home.ts";
import { readLogin, returnLogin, secretsIn, withLogin } from "../login.ts";
import { replayTurn, streamTurn } from "../stream/stream.ts";
import { readAccount } from "./account.ts";
import { configFor } from "./config.ts";
import { CodexDecoder } from "./decoder.ts";

/** Codex, through its JSON stream. */
export function codexAgent({ executable, model, env }: ProgramOptions): Agent {
  const account = readAccount(env);
  const { login, loginFix } = account;

  return {
    capabilities: { ...ALL_CAPABILITIES, toolAllowList: false },
    secrets: [...account.secrets, ...secretsIn(login && readLogin(login))],

    async run(turn) {
      if (!account.hasLogin()) return { kind: "refused", cause: "login", message: `Codex has no login.\n${loginFix}` };
      writeInHome(turn.home, ".codex/config.toml", configFor(turn, account));
      const decoder = new CodexDecoder(turn, loginFix);
      await decoder.start();
      const access = {
        hosts: account.hosts,
        readable: [...installOf(executable), ...(env.CODEX_CA_CERTIFICATE ? [env.CODEX_CA_CERTIFICATE] : [])],
        env: { ...account.variables, ...QUIET_NODE },
      };
      const run = () =>
        streamTurn(
          "Codex",
          turn,
          { argv: [executable, ...argumentsFor(turn, model)], input: turn.prompt, access },
          decoder,
        );
      return login ? withLogin(login, turn.home, run) : run();
    },

    async recover(turn) {
      if (login) returnLogin(login, turn.home);
      return replayTurn(turn, (emit) => new CodexDecoder({ ...turn, emit }, loginFix));
    },

    login: async () => ({ found: account.hasLogin(), fix: loginFix }),
  };
}

/** Nothing here survives a resume, so every turn passes all of it. */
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
