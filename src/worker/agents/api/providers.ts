import type { JSONValue, LanguageModel } from "ai";
import { EnvHttpProxyAgent, fetch as undiciFetch } from "undici";
import { z } from "zod";
import { DeputantError } from "../../../errors.ts";
import { parseAs } from "../../../json.ts";
import type { Effort } from "../../../vocabulary.ts";
import { THINKING_BUDGETS, THINKING_LEVELS } from "../thinking.ts";

/** One model at one address. */
export interface Endpoint {
  /** `PROVIDER/MODEL`. */
  name: string;
  url: string;
  key: string | undefined;
  /** The variable that holds the key, or would. */
  keyVariable: string;
  /** The longest reply, where the provider's own default does not apply. */
  maxOutputTokens?: number;
  /** How many tokens the server keeps of a conversation, for one that drops the rest without a word. */
  keptTokens?(signal: AbortSignal): Promise<number | undefined>;
  open(): Promise<LanguageModel>;
  options(cacheKey: string, effort?: Effort): ProviderOptions;
}

type ProviderOptions = Record<string, Record<string, JSONValue | undefined>>;

interface Settings {
  baseURL: string;
  apiKey: string;
  fetch: typeof fetch;
}

interface Provider {
  keyVariables: [string, ...string[]];
  needsKey?: true;
  urlVariable: string;
  defaultUrl?: string;
  /** The version in the API's path. It is added to an address that lacks it. */
  version?: string;
  open(model: string, settings: Settings): Promise<LanguageModel>;
  options?(request: { cacheKey: string; effort?: Effort; model: string }): ProviderOptions;
  maxOutputTokens?(model: string): number | undefined;
}

const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY"],
    needsKey: true,
    urlVariable: "ANTHROPIC_BASE_URL",
    defaultUrl: "https://api.anthropic.com",
    version: "/v1",
    open: async (model, settings) => (await import("@ai-sdk/anthropic")).createAnthropic(settings)(model),
    // Caches everything up to the latest message.
    options: ({ effort }) => ({ anthropic: { cacheControl: { type: "ephemeral" }, effort } }),
    // This API needs a limit, and for another vendor's model the SDK sends 4,096, which cuts an edit short.
    maxOutputTokens: (model) => (model.includes("claude") ? undefined : 32_000),
  },
  openai: {
    keyVariables: ["OPENAI_API_KEY"],
    needsKey: true,
    urlVariable: "OPENAI_BASE_URL",
    defaultUrl: "https://api.openai.com/v1",
    open: async (model, settings) => (await import("@ai-sdk/openai")).createOpenAI(settings).responses(model),
    // The conversation is kept here, so a resume does not depend on what the provider retains.
    options: ({ cacheKey, effort }) => ({
      openai: { promptCacheKey: cacheKey, store: false, reasoningEffort: effort },
    }),
  },
  google: {
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
    needsKey: true,
    urlVariable: "GOOGLE_GEMINI_BASE_URL",
    defaultUrl: "https://generativelanguage.googleapis.com",
    version: "/v1beta",
    open: async (model, settings) => (await import("@ai-sdk/google")).createGoogleGenerativeAI(settings)(model),
    options({ effort, model }): ProviderOptions {
      if (!effort) return {};
      const takesBudget = model.includes("gemini-2.");
      const thinkingConfig = takesBudget
        ? { thinkingBudget: THINKING_BUDGETS[effort] }
        : { thinkingLevel: THINKING_LEVELS[effort] };
      return { google: { thinkingConfig } };
    },
  },
  ollama: {
    keyVariables: ["OLLAMA_API_KEY"],
    urlVariable: "OLLAMA_HOST",
    defaultUrl: "http://127.0.0.1:11434",
    version: "/v1",
    open: openCompatible,
  },
};

/** Any other provider `NAME` is an OpenAI-compatible server at `NAME_BASE_URL`, with the key `NAME_API_KEY`. */
export function endpointOf(spec: string, env: NodeJS.ProcessEnv): Endpoint {
  const [, written, model] = /^([a-z][\w-]*)\/(.+)$/i.exec(spec) ?? [];
  if (!written || !model) {
    throw new DeputantError(
      "unknown-agent",
      `The agent "api:${spec}" is incomplete. Write api:PROVIDER/MODEL, such as api:ollama/qwen3.`,
    );
  }
  const name = written.toLowerCase();
  const prefix = name.toUpperCase().replaceAll("-", "_");
  const provider: Provider = (Object.hasOwn(PROVIDERS, name) && PROVIDERS[name]) || {
    keyVariables: [`${prefix}_API_KEY`],
    urlVariable: `${prefix}_BASE_URL`,
    open: openCompatible,
  };

  const url = urlOf(name, provider, env);
  const keyVariable = provider.keyVariables.find((variable) => env[variable]?.trim()) ?? provider.keyVariables[0];
  const key = env[keyVariable]?.trim() || undefined;
  if (!key && provider.needsKey && !env[provider.urlVariable]) {
    throw new DeputantError("no-api-key", `The agent "api:${spec}" needs a key. Set ${keyVariable}.`);
  }
  const fetch = fetchFor(env);
  return {
    name: spec,
    url,
    key,
    keyVariable,
    maxOutputTokens: maxOutputOf(`${prefix}_MAX_OUTPUT_TOKENS`, env) ?? provider.maxOutputTokens?.(model),
    keptTokens: name === "ollama" ? (signal) => ollamaContext(url, model, fetch, signal) : undefined,
    // An absent key would make the SDK look in this process's environment.
    open: () => provider.open(model, { baseURL: url, apiKey: key ?? "", fetch }),
    options: (cacheKey, effort) =>
      provider.options?.({ cacheKey, effort, model }) ?? { compatible: { reasoningEffort: effort } },
  };
}

function urlOf(name: string, { urlVariable, defaultUrl, version = "" }: Provider, env: NodeJS.ProcessEnv): string {
  let address = env[urlVariable]?.trim() || defaultUrl;
  if (!address) {
    throw new DeputantError(
      "unknown-provider",
      `There is no provider called "${name}". Use ${Object.keys(PROVIDERS).join(", ")}, or set ${urlVariable} ` +
        "to the address of an OpenAI-compatible server, such as http://127.0.0.1:8080/v1.",
    );
  }
  // Ollama's own variable may be a bare host, with or without a port.
  if (name === "ollama" && !address.includes("://")) address = `http://${address.replace(/^[^:/]+$/, "$&:11434")}`;
  if (!/^https?:\/\//.test(address) || !URL.canParse(address)) {
    throw new DeputantError("bad-address", `${urlVariable} is not an address. Start it with http:// or https://.`);
  }
  const base = address.replace(/\/+$/, "");
  return base.endsWith(version) ? base : base + version;
}

function maxOutputOf(variable: string, env: NodeJS.ProcessEnv): number | undefined {
  const text = env[variable]?.trim();
  if (!text) return undefined;
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new DeputantError("bad-setting", `${variable} must be a whole number of tokens, such as 32000.`);
}

const loadedSchema = z.object({ models: z.array(z.object({ name: z.string(), context_length: z.number() })) });

/** The context with which Ollama has loaded the model. */
async function ollamaContext(
  url: string,
  model: string,
  get: typeof fetch,
  signal: AbortSignal,
): Promise<number | undefined> {
  const response = await get(url.replace(/\/v1$/, "/api/ps"), { signal });
  const loaded = parseAs(loadedSchema, await response.text())?.models;
  return loaded?.find(({ name }) => [model, `${model}:latest`].includes(name))?.context_length;
}

async function openCompatible(model: string, settings: Settings): Promise<LanguageModel> {
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  return createOpenAICompatible({ name: "compatible", includeUsage: true, ...settings })(model);
}

/** A `fetch` that uses the user's proxy, and leaves time limits to the engine: a local model can be silent for long. */
function fetchFor(env: NodeJS.ProcessEnv): typeof fetch {
  const noProxy = env.no_proxy ?? env.NO_PROXY ?? "";
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? "",
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? "",
    noProxy: noProxy === "*" ? noProxy : `localhost,127.0.0.1,[::1],${noProxy}`,
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  const through: typeof undiciFetch = (address, options) => undiciFetch(address, { ...options, dispatcher });
  return through as typeof fetch;
}
