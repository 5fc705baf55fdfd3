import { join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { type Login, readLogin } from "../login.ts";
import { readUserSettings, variablesMatching } from "../user-settings.ts";

/** Those that choose the provider, the key and the model. The variables of a calling session match none. */
const VARIABLES =
  /^(ANTHROPIC_\w+|CLAUDE_CODE_(OAUTH_TOKEN|(USE|SKIP)_(BEDROCK|VERTEX|FOUNDRY)(_AUTH)?|EFFORT_LEVEL|MAX_OUTPUT_TOKENS|DISABLE_EXPERIMENTAL_BETAS)|MAX_THINKING_TOKENS|DISABLE_PROMPT_CACHING|API_TIMEOUT_MS)$/;
const GIVES_A_LOGIN = /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_(OAUTH_TOKEN|USE_\w+))$/;

/** Hooks, plugins, MCP servers and allow rules are left behind. */
const settingsSchema = z.object({
  env: z.record(z.string(), z.coerce.string()).optional(),
  apiKeyHelper: z.string().optional(),
  model: z.unknown().optional(),
  modelOverrides: z.unknown().optional(),
  effortLevel: z.unknown().optional(),
  alwaysThinkingEnabled: z.unknown().optional(),
  permissions: z.object({ deny: z.unknown().optional() }).optional(),
});

const keychainSchema = z.object({ claudeAiOauth: z.object({ accessToken: z.string() }) });

/** How the user's own Claude Code reaches its model. */
export interface Account {
  variables: Record<string, string>;
  /** The user's settings that carry over. */
  settings: Omit<z.infer<typeof settingsSchema>, "env" | "apiKeyHelper">;
  keyHelper?: string;
  /** The subscription's login file, unless a key takes its place. */
  login?: Login;
}

export function readAccount(env: NodeJS.ProcessEnv): Account {
  const home = env.HOME ?? "/";
  const folder = env.CLAUDE_CONFIG_DIR || join(home, ".claude");
  const {
    env: added,
    apiKeyHelper,
    ...settings
  } = readUserSettings(join(folder, "settings.json"), JSON.parse, settingsSchema);
  const variables = variablesMatching({ ...env, ...added }, (name) => VARIABLES.test(name));
  if (hasKey(variables)) return { variables, settings };
  if (apiKeyHelper) return { variables, settings, keyHelper: apiKeyHelper };

  const login = { file: join(folder, ".credentials.json"), copy: ".claude/.credentials.json", key: "claudeAiOauth" };
  const saved = readLogin({
    ...login,
    file: join(env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
    key: "primaryApiKey",
  });
  if (saved && !readLogin(login)) {
    return { variables: { ...variables, ANTHROPIC_API_KEY: `${saved.primaryApiKey}` }, settings };
  }
  return { variables, settings, login };
}

export function hasKey(variables: Record<string, string>): boolean {
  return Object.keys(variables).some((name) => GIVES_A_LOGIN.test(name));
}

/** Variables for a login that only a program outside the sandbox can produce. They expire, so each turn asks. */
export async function fetchKey(account: Account, env: NodeJS.ProcessEnv): Promise<Record<string, string>> {
  const options = { env, extendEnv: false, cwd: env.HOME, stdin: "ignore", reject: false, timeout: 30_000 } as const;
  if (account.keyHelper) {
    const { failed, stdout } = await execa("/bin/sh", ["-c", account.keyHelper], options);
    return failed ? {} : { ANTHROPIC_API_KEY: stdout.trim(), ANTHROPIC_AUTH_TOKEN: stdout.trim() };
  }
  if (process.platform !== "darwin" || !account.login || env.CLAUDE_CONFIG_DIR) return {};

  // The keychain is only read, and the refresh token stays in it, so nothing here can log the user out.
  const item = async (service: string) =>
    (await execa("/usr/bin/security", ["find-generic-password", "-w", "-s", service], options)).stdout.trim();
  try {
    const { claudeAiOauth } = keychainSchema.parse(JSON.parse(await item("Claude Code-credentials")));
    return { CLAUDE_CODE_OAUTH_TOKEN: claudeAiOauth.accessToken };
  } catch {
    const key = await item("Claude Code");
    return key ? { ANTHROPIC_API_KEY: key } : {};
  }
}
