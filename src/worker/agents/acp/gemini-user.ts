import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { z } from "zod";
import { hostsIn } from "../../sandbox/confine/hosts.ts";
import { readLogin, secretsIn } from "../login.ts";
import { parseSettings, readUserSettings, textIfFile, variablesMatching } from "../user-settings.ts";

export const GEMINI_LOGIN_FIX =
  "Set GEMINI_API_KEY. With a Code Assist licence or Vertex AI, run `gemini` and sign in.";

const VARIABLES =
  /^(GEMINI_(API_KEY(_AUTH_MECHANISM)?|CLI_CUSTOM_HEADERS)|GOOGLE_(API_KEY|GENAI_\w+|(GEMINI|VERTEX)_BASE_URL|CLOUD_(PROJECT(_ID)?|LOCATION|QUOTA_PROJECT|ACCESS_TOKEN)))$/;
const CLOUD_LOGIN = ".config/gcloud/application_default_credentials.json";
const TOKEN_HOSTS = ["oauth2.googleapis.com", "www.googleapis.com"];

const settingsSchema = z.object({
  security: z.object({ auth: z.object({ selectedType: z.string().optional() }).optional() }).optional(),
  model: z.union([z.string(), z.object({ name: z.string().optional() }).transform(({ name }) => name)]).optional(),
});

/** How the user reaches Gemini. */
interface GeminiUser {
  authType: string;
  model: string | undefined;
  env: Record<string, string>;
  hosts: string[];
  secrets: string[];
  loggedIn: boolean;
  /** The login as it is now, by its path in the agent's home. Google's refresh tokens do not rotate, so a copy is safe. */
  files(): Record<string, string | undefined>;
}

export function geminiUser(userEnv: NodeJS.ProcessEnv): GeminiUser {
  const home = userEnv.HOME ?? "/";
  const folder = join(userEnv.GEMINI_CLI_HOME ?? home, ".gemini");
  const settings = readUserSettings(join(folder, "settings.json"), parseSettings, settingsSchema);
  const all = { ...parseEnv(textIfFile(join(folder, ".env")) ?? textIfFile(join(home, ".env")) ?? ""), ...userEnv };
  const env = variablesMatching(all, (name) => VARIABLES.test(name));

  const authType = settings.security?.auth?.selectedType || authTypeOf(env);
  const region = env.GOOGLE_CLOUD_LOCATION;
  const ways: Record<string, { file: string; copy: string; hosts: string[] }> = {
    "oauth-personal": {
      file: join(folder, "oauth_creds.json"),
      copy: ".gemini/oauth_creds.json",
      hosts: ["cloudcode-pa.googleapis.com", ...TOKEN_HOSTS],
    },
    "vertex-ai": {
      file: all.GOOGLE_APPLICATION_CREDENTIALS ?? join(home, CLOUD_LOGIN),
      copy: CLOUD_LOGIN,
      hosts: env.GOOGLE_VERTEX_BASE_URL
        ? [...hostsIn(env.GOOGLE_VERTEX_BASE_URL), ...TOKEN_HOSTS]
        : [
            "aiplatform.googleapis.com",
            ...(region ? [`${region}-aiplatform.googleapis.com`, `aiplatform.${region}.rep.googleapis.com`] : []),
            ...TOKEN_HOSTS,
          ],
    },
  };
  const { file, copy, hosts } = ways[authType] ?? {
    // Where it keeps a typed key on a machine with no keychain.
    file: join(folder, "gemini-credentials.json"),
    copy: ".gemini/gemini-credentials.json",
    hosts: hostsIn(env.GOOGLE_GEMINI_BASE_URL ?? "https://generativelanguage.googleapis.com"),
  };

  const keys = [env.GEMINI_API_KEY, env.GOOGLE_API_KEY, env.GOOGLE_CLOUD_ACCESS_TOKEN].flatMap((key) => key ?? []);
  return {
    authType,
    model: all.GEMINI_MODEL || settings.model,
    env,
    hosts,
    secrets: [...keys, ...secretsIn(readLogin({ file }))],
    loggedIn: existsSync(file) || authType === "gateway" || (authType !== "oauth-personal" && keys.length > 0),
    files: () => ({ [copy]: textIfFile(file) }),
  };
}

function authTypeOf(env: Record<string, string>): string {
  if (env.GOOGLE_GENAI_USE_GCA === "true") return "oauth-personal";
  if (env.GOOGLE_GENAI_USE_VERTEXAI === "true") return "vertex-ai";
  return env.GOOGLE_GEMINI_BASE_URL && !env.GEMINI_API_KEY ? "gateway" : "gemini-api-key";
}
