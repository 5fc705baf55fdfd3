import type { Settings } from "../../config/resolve.ts";
import { DeputantError } from "../../errors.ts";
import { shellWord } from "../../text.ts";
import type { Role } from "../../vocabulary.ts";
import type { Machine, OwnTools } from "../../worker/machine.ts";
import { skillsIn } from "../../worker/own-tools.ts";
import type { StandIns } from "./secrets.ts";

/** The person's MCP servers and skills for these roles. Throws where a skill is not there. */
export async function openTools({ tools }: Settings, roles: Role[], { reveal }: StandIns): Promise<Machine["tools"]> {
  const opened: Machine["tools"] = {};
  for (const role of new Set(roles)) {
    const { mcpServers = {}, skills: folders = [] } = tools?.[role] ?? {};
    const servers = Object.entries(mcpServers).map(([name, { command, args = [], env = {} }]) => ({
      name,
      command: [command, ...args].map((word) => shellWord(reveal(word))).join(" "),
      env: Object.fromEntries(Object.entries(env).map(([key, value]) => [key, reveal(value)])),
    }));
    const skills: OwnTools["skills"] = [];
    for (const folder of folders) {
      const found = await skillsIn(folder);
      if (found.length === 0) {
        throw new DeputantError(
          "unknown-skill",
          `"tools" names the skill ${folder}, and there is no SKILL.md in that folder or just below it.\nMend the path in your user config file.`,
        );
      }
      skills.push(...found);
    }
    opened[role] = { servers, skills };
  }
  return opened;
}
