// Finds how the person's own Codex logs in, and gives an agent that login and no other.
import { join } from "node:path";
import { parse } from "smol-toml";
import { z } from "zod";
import { hostsIn } from "../../sandbox/confine/hosts.ts";
import { type Login, readLogin } from "../login.ts";
import { readUserSettings, variablesMatching } from "../user-settings.ts";

/**
 * The settings that choose the provider and the model. Hooks, MCP servers, plugins and trusted projects do not carry
 * over.
 */
const CARRIED_OVER =
  /^(model|model_(provider|reasoning_\w+|verbosity|context_window|auto_compact_\w+)|service_tier|(openai|chatgpt)_base_url|forced_(login_method|chatgpt_workspace_id))$/;

const providerSchema = z.looseObject({
  base_url: z.string().optional(),
  env_key: z.string().optional(),
  env_http_headers: z.record(z.string(), z.string()).optional(),
  experimental_bearer_token: z.string().optional(),
  requires_openai_auth: z.boolean().optional(),
});

const configSchema = z.looseObject({
  model_provider: z.string().default("openai"),
  model_providers: z.record(z.string(), providerSchema).default({}),
  openai_base_url: z.string().optional(),
  chatgpt_base_url: z.string().optional(),
});

/** How the user's own Codex reaches its model. */
export interface Account {
  /** The part of the user's `config.toml` that carries over. */
  config: object;
  variables: Record<string, string>;
  secrets: string[];
  hosts: string[];
  login?: Login;
  hasLogin(): boolean;
  loginFix: string;
}

export function readAccount(env: NodeJS.ProcessEnv): Account {
  const folder = env.CODEX_HOME || join(env.HOME ?? "/", ".codex");
  const whole = readUserSettings(join(folder, "config.toml"), parse, configSchema);
  const config = Object.fromEntries(Object.entries(whole).filter(([key]) => CARRIED_OVER.test(key)));
  const provider = whole.model_providers[whole.model_provider];
  // One retry covers a dropped connection, and the engine handles longer waits. Codex lets us set this only for a
  // custom provider.
  if (provider) {
    config.model_providers = { [whole.model_provider]: { ...provider, request_max_retries: 1, stream_max_retries: 1 } };
  }

  const named = [provider?.env_key, ...Object.values(provider?.env_http_headers ?? {}), "CODEX_CA_CERTIFICATE"];
  const variables = variablesMatching(env, (name) => named.includes(name));
  const hosts = hostsIn(`${provider?.base_url ?? whole.openai_base_url} ${whole.chatgpt_base_url}`);
  const keyName = provider?.env_key;
  const secrets = [keyName && variables[keyName], provider?.experimental_bearer_token].flatMap(
    (secret) => secret || [],
  );
  const account = { config, variables, secrets, hosts };

  if (keyName || !(whole.model_provider === "openai" || provider?.requires_openai_auth)) {
    const loginFix = keyName
      ? `Set ${keyName} to a valid key.`
      : `Check the provider in ${join(folder, "config.toml")}.`;
    return { ...account, hasLogin: () => !keyName || keyName in variables, loginFix };
  }

  const login = { file: join(folder, "auth.json"), copy: ".codex/auth.json" };
  const loginFix = "Run `codex login -c cli_auth_credentials_store=file`, or set CODEX_API_KEY.";
  const key = env.CODEX_API_KEY || (readLogin(login) ? undefined : env.OPENAI_API_KEY);
  hosts.push(...(provider?.base_url || whole.openai_base_url ? [] : ["api.openai.com"]));
  if (key) {
    return {
      ...account,
      variables: { ...variables, CODEX_API_KEY: key },
      secrets: [...secrets, key],
      hasLogin: () => true,
      loginFix,
    };
  }
  hosts.push("auth.openai.com", ...(whole.chatgpt_base_url ? [] : ["chatgpt.com"]));
  return { ...account, login, hasLogin: () => readLogin(login) !== undefined, loginFix };
}
