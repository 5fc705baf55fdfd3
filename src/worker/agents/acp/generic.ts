import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Agent, type AgentContext, ALL_CAPABILITIES, type ProgramOptions } from "../agent.ts";
import { locateFiles } from "../executable.ts";
import { writeInHome } from "../home.ts";
import { acpAgent } from "./acp.ts";
import type { Preset } from "./preset.ts";

const PLAIN: Pick<Preset, "capabilities" | "configures" | "usageOf"> = {
  // ACP does not oblige an agent to ask before it uses a tool, or to report tokens. If it cannot resume, it gives no
  // handle.
  capabilities: { ...ALL_CAPABILITIES, toolAllowList: false, usage: false },
  configures: false,
  usageOf({ totalTokens, inputTokens, outputTokens, cachedReadTokens, cachedWriteTokens }) {
    const [cacheRead, cacheWrite] = [cachedReadTokens ?? 0, cachedWriteTokens ?? 0];
    // The protocol does not say whether input includes the cache's share, or output the thinking. The total shows it.
    const apart = totalTokens >= inputTokens + outputTokens + cacheRead + cacheWrite;
    const input = apart ? inputTokens : Math.max(0, inputTokens - cacheRead - cacheWrite);
    return {
      input,
      output: Math.max(outputTokens, totalTokens - input - cacheRead - cacheWrite),
      cacheRead,
      cacheWrite,
    };
  },
};

/** `acp:COMMAND`. Its hosts and variables are the ones that the user's sandbox settings name. */
export function acpCommandAgent(text: string, context: AgentContext): Agent {
  return acpAgent({
    ...PLAIN,
    name: "The ACP agent",
    secrets: [],
    loginFix: "It starts with an empty home folder, so pass it a key through the sandbox's `env` setting.",
    async prepare(turn) {
      const { command, readable } = await locateFiles(text, turn.cwd, context);
      return { argv: ["sh", "-c", command], access: { readable } };
    },
  });
}

/** Antigravity's ACP server, as public pages describe it. Only an API key reaches it, not a Google sign-in. */
export function antigravityAgent(options: ProgramOptions): Agent {
  const { executable, model, env } = options;
  const key = env.GEMINI_API_KEY ?? "";
  return acpAgent({
    ...PLAIN,
    name: "Antigravity",
    secrets: key ? [key] : [],
    loginFix: "Set GEMINI_API_KEY.",
    loggedIn: key !== "",
    model,
    async prepare(turn) {
      const settings = { auth: { type: "gemini-api-key" } };
      writeInHome(turn.home, ".gemini/antigravity-acp/settings.json", JSON.stringify(settings));
      const server = realpathSync(executable);
      return {
        argv: process.platform === "linux" ? [server, "--uid="] : [server],
        access: {
          hosts: ["generativelanguage.googleapis.com"],
          readable: [server, join(dirname(server), "localharness_external")],
          env: { GEMINI_API_KEY: key },
        },
      };
    },
  });
}
