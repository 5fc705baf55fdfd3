// Finds how the person's own Claude Code logs in, and gives an agent that login and no other.
import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { execa, execaSync } from "execa";
import { z } from "zod";
import { digestOf } from "../../../files.ts";
import { parseAs } from "../../../json.ts";
import type { Access } from "../../sandbox/sandbox.ts";
import { type Login, readLogin } from "../login.ts";
import { readUserSettings, variablesMatching } from "../user-settings.ts";

/**
 * The variables that choose the provider, the key and the model. None of those that a calling Claude Code sets matches.
 */
const VARIABLES =
  /^(ANTHROPIC_\w+|CLAUDE_CODE_(OAUTH_TOKEN|SUBSCRIPTION_TYPE|AUTO_COMPACT_WINDOW|(USE|SKIP)_(BEDROCK|VERTEX|FOUNDRY)(_AUTH)?|EFFORT_LEVEL|MAX_OUTPUT_TOKENS|DISABLE_EXPERIMENTAL_BETAS)|MAX_THINKING_TOKENS|DISABLE_PROMPT_CACHING|API_TIMEOUT_MS)$/;
const GIVES_A_LOGIN = /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_(OAUTH_TOKEN|USE_\w+))$/;
/** What Claude Code keeps in its login file for MCP servers and plugins. */
const OTHER_LOGINS = '"(mcp[A-Z][A-Za-z]*|pluginSecrets)": *\\{($|[^}])';

/** The settings that carry over. The person's hooks, plugins, MCP servers and allow rules do not. */
const settingsSchema = z.object({
  env: z.record(z.string(), z.coerce.string()).optional(),
  apiKeyHelper: z.string().optional(),
  model: z.unknown().optional(),
  modelOverrides: z.unknown().optional(),
  effortLevel: z.unknown().optional(),
  alwaysThinkingEnabled: z.unknown().optional(),
  permissions: z.object({ deny: z.unknown().optional() }).optional(),
});

const keychainSchema = z.object({
  claudeAiOauth: z.object({
    accessToken: z.string(),
    subscriptionType: z.string().nullish(),
    rateLimitTier: z.string().nullish(),
  }),
});

export const HANDLES_TOKENS =
  "Claude Code's login is stored with others that agents must not see, so deputant passes a subscription's tokens on itself. " +
  "Anthropic's terms restrict that: https://code.claude.com/docs/en/legal-and-compliance. " +
  "To avoid it, set ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`.";

/** How the user's own Claude Code reaches its model. */
export interface Account {
  variables: Record<string, string>;
  /** The user's settings that carry over. */
  settings: Omit<z.infer<typeof settingsSchema>, "env" | "apiKeyHelper">;
  login: LoginSource;
}

type LoginSource =
  | { kind: "variables" }
  | { kind: "helper"; command: string }
  /** Claude Code itself reads and refreshes this file. */
  | { kind: "shared"; file: string }
  /** The agent gets a copy of its part of the file; see `Login`. */
  | ({ kind: "lent" } & Login)
  | { kind: "keychain"; suffix: string };

export function readAccount(env: NodeJS.ProcessEnv): Account {
  const home = env.HOME ?? "/";
  const folder = env.CLAUDE_CONFIG_DIR || join(home, ".claude");
  const {
    env: added,
    apiKeyHelper,
    ...settings
  } = readUserSettings(join(folder, "settings.json"), JSON.parse, settingsSchema);
  const variables = variablesMatching({ ...env, ...added }, (name) => VARIABLES.test(name));
  if (hasKey(variables)) return { variables, settings, login: { kind: "variables" } };
  if (apiKeyHelper) return { variables, settings, login: { kind: "helper", command: apiKeyHelper } };

  const store = env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? env.CLAUDE_CONFIG_DIR;
  const file = join(store || join(home, ".claude"), ".credentials.json");
  if (process.platform === "darwin" && !existsSync(file)) {
    const suffix = store ? `-${digestOf(store.normalize()).slice(0, 8)}` : "";
    return { variables, settings, login: { kind: "keychain", suffix } };
  }
  if (!holds(file, '"claudeAiOauth"')) {
    const key = readLogin({ file: join(env.CLAUDE_CONFIG_DIR || home, ".claude.json"), key: "primaryApiKey" });
    if (key) variables.ANTHROPIC_API_KEY = `${key.primaryApiKey}`;
    return { variables, settings, login: { kind: "variables" } };
  }
  // Claude Code refuses a link to its login, and only Linux can mount one file in another folder.
  if (process.platform === "linux" && !holds(file, OTHER_LOGINS)) {
    return { variables, settings, login: { kind: "shared", file } };
  }
  return {
    variables,
    settings,
    login: { kind: "lent", file, copy: ".claude/.credentials.json", key: "claudeAiOauth" },
  };
}

/**
 * Lets Claude Code find the user's login file, and nothing else of their folder. It takes a lock beside that file while
 * it refreshes, so all agents get the same folder: without the lock, the loser of a race erases the login.
 */
export function shareLogin(file: string, confined: boolean): Access {
  if (!confined) return { env: { CLAUDE_SECURESTORAGE_CONFIG_DIR: dirname(file) } };
  const folder = join(realpathSync(dirname(file)), "deputant-locks");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return {
    writable: [folder],
    mounts: [{ file, at: join(folder, basename(file)) }],
    env: { CLAUDE_SECURESTORAGE_CONFIG_DIR: folder },
  };
}

/** Whether the file matches the pattern. grep reads it, so that a subscription's token never enters this process. */
function holds(file: string, pattern: string): boolean {
  return !execaSync("grep", ["-qE", pattern, file], { reject: false }).failed;
}

export function hasKey(variables: Record<string, string>): boolean {
  return Object.keys(variables).some((name) => GIVES_A_LOGIN.test(name));
}

/** Variables for a login that only a program outside the sandbox can produce. They expire, so each turn asks. */
export async function fetchKey({ login }: Account, env: NodeJS.ProcessEnv): Promise<Record<string, string>> {
  const options = { env, extendEnv: false, cwd: env.HOME, stdin: "ignore", reject: false, timeout: 30_000 } as const;
  if (login.kind === "helper") {
    const { failed, stdout } = await execa("/bin/sh", ["-c", login.command], options);
    return failed ? {} : { ANTHROPIC_API_KEY: stdout.trim(), ANTHROPIC_AUTH_TOKEN: stdout.trim() };
  }
  if (login.kind !== "keychain") return {};

  // The keychain is only read, and the refresh token stays in it, so nothing here can log the user out.
  const item = async (service: string) =>
    (
      await execa("/usr/bin/security", ["find-generic-password", "-w", "-s", service + login.suffix], options)
    ).stdout.trim();
  const saved = parseAs(keychainSchema, await item("Claude Code-credentials"))?.claudeAiOauth;
  const variables = saved && {
    CLAUDE_CODE_OAUTH_TOKEN: saved.accessToken,
    // With a bare token, Claude Code would not know the plan, and would pick a smaller model.
    CLAUDE_CODE_SUBSCRIPTION_TYPE: saved.subscriptionType ?? "",
    CLAUDE_CODE_RATE_LIMIT_TIER: saved.rateLimitTier ?? "",
  };
  return variablesMatching(variables ?? { ANTHROPIC_API_KEY: await item("Claude Code") }, () => true);
}
