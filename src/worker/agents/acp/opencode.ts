import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { assetPath } from "../../../files.ts";
import { type Agent, ALL_CAPABILITIES, type ProgramOptions, type Turn } from "../agent.ts";
import { installOf } from "../executable.ts";
import { writeInHome } from "../home.ts";
import { type Ability, abilitiesOf, instructionsFile, serversOf, withheldVariables } from "../turn-setup.ts";
import { acpAgent } from "./acp.ts";
import { OPENCODE_LOGIN_FIX, opencodeUser } from "./opencode-user.ts";

const PERMISSIONS: Record<Ability, string[]> = {
  read: ["read"],
  search: ["grep", "glob", "list"],
  edit: ["edit"],
  shell: ["bash"],
  web: ["webfetch"],
};
const CONFIG = ".config/opencode";

export function opencodeAgent(options: ProgramOptions): Agent {
  const user = opencodeUser(options.env, options.model);
  return acpAgent({
    name: "opencode",
    capabilities: ALL_CAPABILITIES,
    secrets: user.secrets,
    loginFix: OPENCODE_LOGIN_FIX,
    loggedIn: user.loggedIn,
    login: user.login,
    // The model is also chosen through the session, since opencode silently replaces an unknown one in its settings.
    model: user.model,
    configures: true,

    async prepare(turn) {
      // Its own folder is written afresh, so nothing that a turn left there configures the next.
      writeInHome(turn.home, CONFIG, undefined);
      const files = {
        "plugin/deputant.js": readFileSync(assetPath("opencode-plugin.js"), "utf8"),
        // With these in place, it does not download its plugin library, which the plugin does not use.
        "node_modules/.keep": "",
        "package-lock.json": JSON.stringify({ packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } }),
      };
      for (const [path, text] of Object.entries(files)) writeInHome(turn.home, join(CONFIG, path), text);
      const login = {
        ...user.env,
        OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...user.config, ...configFor(turn) }),
        // It drives itself through a local HTTP server, which is otherwise open to every process.
        OPENCODE_SERVER_PASSWORD: randomUUID(),
      };
      return {
        argv: [options.executable, "acp"],
        access: {
          hosts: user.hosts,
          readable: [...installOf(options.executable), ...user.readable],
          env: {
            ...login,
            DEPUTANT_WITHHELD: withheldVariables(turn, login).join(" "),
            // A repository's own settings could add plugins, tools and MCP servers.
            OPENCODE_DISABLE_PROJECT_CONFIG: "1",
            OPENCODE_DISABLE_AUTOUPDATE: "1",
            OPENCODE_DISABLE_MODELS_FETCH: "1",
            OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
          },
        },
      };
    },

    // opencode's response counts only the last request's tokens. The plugin has already reported those of every
    // request.
    usageOf: () => undefined,
  });
}

function configFor(turn: Turn): object {
  const servers = serversOf(turn);
  const allowed = abilitiesOf(turn).flatMap((ability) => PERMISSIONS[ability]);
  // The sandbox decides which folders are within reach, and the engine what counts as a loop.
  allowed.push("external_directory", "doom_loop", ...servers.map(({ name }) => `${name}_*`));
  return {
    // The last matching rule wins. The first removes sub-agents, questions and the plan mode that writes through bash.
    permission: { "*": "deny", ...Object.fromEntries(allowed.map((name) => [name, "allow"])) },
    agent: { title: { disable: true } },
    experimental: { continue_loop_on_deny: true },
    instructions: [instructionsFile(turn.cwd) ?? []].flat(),
    mcp: Object.fromEntries(
      servers.map(({ name, argv, timeoutMs }) => [name, { type: "local", command: argv, timeout: timeoutMs }]),
    ),
    snapshot: false,
    share: "disabled",
  };
}
