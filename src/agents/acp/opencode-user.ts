import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { DeputantError } from "../../errors.ts";
import { type Login, readLogin, tokensOf } from "../login.ts";
import { hostOf, parseSettings, readSettings, textOf } from "./user-settings.ts";

export const OPENCODE_LOGIN_FIX = "Run `opencode auth login`, or set the provider's API key.";

/** The usual providers. The model list that opencode caches knows the rest, but not the hosts that logins use. */
const PROVIDERS: Record<string, { env: string[]; hosts: string[] }> = {
  anthropic: { env: ["ANTHROPIC_API_KEY"], hosts: ["api.anthropic.com"] },
  openai: { env: ["OPENAI_API_KEY"], hosts: ["api.openai.com", "chatgpt.com", "auth.openai.com"] },
  google: { env: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"], hosts: ["generativelanguage.googleapis.com"] },
  "github-copilot": { env: [], hosts: ["api.githubcopilot.com"] },
  openrouter: { env: ["OPENROUTER_API_KEY"], hosts: ["openrouter.ai"] },
  xai: { env: ["XAI_API_KEY"], hosts: ["api.x.ai", "auth.x.ai"] },
  groq: { env: ["GROQ_API_KEY"], hosts: ["api.groq.com"] },
  mistral: { env: ["MISTRAL_API_KEY"], hosts: ["api.mistral.ai"] },
  opencode: { env: ["OPENCODE_API_KEY"], hosts: ["opencode.ai"] },
};

const providerSchema = z.looseObject({
  env: z.array(z.string()).optional(),
  api: z.string().optional(),
  npm: z.string().optional(),
  options: z.looseObject({ baseURL: z.string().optional() }).optional(),
});
const configSchema = z.object({
  model: z.string().optional(),
  provider: z.record(z.string(), providerSchema).optional(),
});
const recentSchema = z.object({
  recent: z.array(z.object({ providerID: z.string(), modelID: z.string() })).default([]),
});

/** How the user reaches one provider through opencode. Nothing of their other providers is in it. */
export interface OpencodeUser {
  model: string | undefined;
  config: object;
  env: Record<string, string>;
  hosts: string[];
  readable: string[];
  login: Login;
  secrets: string[];
  loggedIn: boolean;
}

export function opencodeUser(userEnv: NodeJS.ProcessEnv, chosen: string | undefined): OpencodeUser {
  const place = (variable: string, usual: string, file: string) =>
    join(userEnv[variable] || join(userEnv.HOME ?? "/", usual), "opencode", file);
  const config = readConfig(place("XDG_CONFIG_HOME", ".config", ""), userEnv);
  const logins = { file: place("XDG_DATA_HOME", ".local/share", "auth.json"), copy: ".local/share/opencode/auth.json" };
  const [recent] = readSettings(place("XDG_STATE_HOME", ".local/state", "model.json"), recentSchema).recent;
  const model = chosen ?? config.model ?? (recent && `${recent.providerID}/${recent.modelID}`);
  if (model && !model.includes("/")) {
    throw new DeputantError(
      "unknown-model",
      `opencode needs PROVIDER/MODEL, not "${model}". \`opencode models\` lists them.`,
    );
  }
  const withKeys = Object.keys(PROVIDERS).filter((name) => PROVIDERS[name]?.env.some((variable) => userEnv[variable]));
  const [id = "opencode"] = model?.split("/") ?? [
    ...Object.keys({ ...config.provider, ...readLogin(logins) }),
    ...withKeys,
  ];

  const list = userEnv.OPENCODE_MODELS_PATH ?? place("XDG_CACHE_HOME", ".cache", "models.json");
  const listed = readSettings(list, z.object({ [id]: providerSchema.optional() }))[id];
  const own = config.provider?.[id];
  const env: Record<string, string> = {};
  const urlVariable = `${id.toUpperCase()}_BASE_URL`;
  for (const name of [PROVIDERS[id]?.env, listed?.env, own?.env, urlVariable].flat()) {
    if (name && userEnv[name]) env[name] = userEnv[name];
  }
  const address = own?.options?.baseURL ?? own?.api ?? env[urlVariable];
  const hosts = address ? undefined : PROVIDERS[id]?.hosts;
  const login = { ...logins, key: id };
  const secrets = tokensOf([env, own?.options].map((part) => ({ ...part })));
  const stored = Object.values(readLogin(login)?.[id] ?? {}).length > 0;
  return {
    model,
    config: { enabled_providers: [id], model, provider: own && { [id]: own } },
    env: {
      ...env,
      ...(existsSync(list) && { OPENCODE_MODELS_PATH: list }),
      DEPUTANT_PROVIDER_PACKAGE: own?.npm ?? listed?.npm ?? "@ai-sdk/",
    },
    hosts: hosts ?? [address ?? listed?.api ?? []].flat().map((url) => hostOf(url, `opencode's address for ${id}`)),
    readable: existsSync(list) ? [list] : [],
    login,
    secrets: [...secrets, ...tokensOf(readLogin(login))],
    loggedIn: stored || secrets.length > 0 || own !== undefined || id === "opencode",
  };
}

/** The user's settings, later sources over earlier ones, with `{env:…}` and `{file:…}` filled in. */
function readConfig(folder: string, env: NodeJS.ProcessEnv): z.infer<typeof configSchema> {
  const files = ["config.json", "opencode.json", "opencode.jsonc"].map((name) => join(folder, name));
  const sources = [...files, env.OPENCODE_CONFIG ?? []].flat().map((path) => ({ path, text: textOf(path) }));
  sources.push({ path: "OPENCODE_CONFIG_CONTENT", text: env.OPENCODE_CONFIG_CONTENT });

  const config: z.infer<typeof configSchema> = {};
  for (const { path, text = "" } of sources) {
    const filled = text.replace(/\{(env|file):([^}]+)\}/g, (_, kind: string, name: string) => {
      const value =
        kind === "env" ? env[name] : textOf(resolve(dirname(path), name.replace(/^~(?=\/)/, env.HOME ?? "~")));
      return JSON.stringify(value?.trim() ?? "").slice(1, -1);
    });
    const { model, provider } = parseSettings(filled, path, configSchema);
    config.model = model || config.model;
    config.provider = { ...config.provider, ...provider };
  }
  return config;
}
