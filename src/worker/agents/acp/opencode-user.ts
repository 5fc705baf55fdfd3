import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { DeputantError } from "../../../errors.ts";
import { hostsIn } from "../../sandbox/confine/hosts.ts";
import { type Login, readLogin, secretsIn } from "../login.ts";
import { parseSettings, parseUserSettings, readUserSettings, textIfFile, variablesMatching } from "../user-settings.ts";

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
interface OpencodeUser {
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
  const model = chosen ?? config.model ?? lastModel(place("XDG_STATE_HOME", ".local/state", "model.json"));
  const id = providerOf(model, Object.keys({ ...config.provider, ...readLogin(logins) }), userEnv);

  const list = userEnv.OPENCODE_MODELS_PATH ?? place("XDG_CACHE_HOME", ".cache", "models.json");
  const listed = readUserSettings(list, JSON.parse, z.object({ [id]: providerSchema.optional() }))[id];
  const own = config.provider?.[id];
  const urlVariable = `${id.toUpperCase()}_BASE_URL`;
  const variables = [PROVIDERS[id]?.env, listed?.env, own?.env, urlVariable].flat();
  const env = variablesMatching(userEnv, (name) => variables.includes(name));
  const address = own?.options?.baseURL ?? own?.api ?? env[urlVariable];
  const hostsAt = (url = "") => hostsIn(url.replace(/\$\{(\w+)\}/g, (_, name: string) => env[name] ?? name));

  const login = { ...logins, key: id };
  const stored = readLogin(login);
  const keys = secretsIn([env, own?.options]);
  return {
    model,
    config: { enabled_providers: [id], model, provider: own && { [id]: own } },
    env: {
      ...env,
      ...(listed && { OPENCODE_MODELS_PATH: list }),
      DEPUTANT_PROVIDER_PACKAGE: own?.npm ?? listed?.npm ?? "@ai-sdk/",
    },
    hosts: address ? hostsAt(address) : (PROVIDERS[id]?.hosts ?? hostsAt(listed?.api)),
    readable: listed ? [list] : [],
    login,
    secrets: [...keys, ...secretsIn(stored)],
    // A server of the user's own may need no key, and opencode's own provider has free models.
    loggedIn: Boolean(stored ?? own) || keys.length > 0 || id === "opencode",
  };
}

function lastModel(file: string): string | undefined {
  const [last] = readUserSettings(file, JSON.parse, recentSchema).recent;
  return last && `${last.providerID}/${last.modelID}`;
}

/** With no model named, the first provider that the user has set up. Left alone, opencode would prefer its own. */
function providerOf(model: string | undefined, setUp: string[], env: NodeJS.ProcessEnv): string {
  if (model?.includes("/")) return model.slice(0, model.indexOf("/"));
  if (model) {
    const message = `opencode needs PROVIDER/MODEL, not "${model}". \`opencode models\` lists them.`;
    throw new DeputantError("unknown-model", message);
  }
  return setUp[0] ?? Object.keys(PROVIDERS).find((id) => PROVIDERS[id]?.env.some((name) => env[name])) ?? "opencode";
}

/** The user's settings files, later ones over earlier ones, with `{env:…}` and `{file:…}` filled in. */
function readConfig(folder: string, env: NodeJS.ProcessEnv): z.infer<typeof configSchema> {
  const parseIn = (base: string) => (text: string) =>
    parseSettings(
      text.replace(/\{(env|file):([^}]+)\}/g, (_, kind: string, name: string) => {
        const value = kind === "env" ? env[name] : textIfFile(resolve(base, name.replace(/^~(?=\/)/, env.HOME ?? "~")));
        return JSON.stringify(value?.trim() ?? "").slice(1, -1);
      }),
    );
  const files = ["config.json", "opencode.json", "opencode.jsonc"].map((name) => join(folder, name));
  const layers = [...files, env.OPENCODE_CONFIG || []]
    .flat()
    .map((file) => readUserSettings(file, parseIn(dirname(file)), configSchema));
  layers.push(
    parseUserSettings(env.OPENCODE_CONFIG_CONTENT ?? "", "OPENCODE_CONFIG_CONTENT", parseIn(folder), configSchema),
  );
  return {
    model: layers.findLast(({ model }) => model)?.model,
    provider: Object.assign({}, ...layers.map(({ provider }) => provider)),
  };
}
