// What a machine gives one run: a sandbox, workspaces and tools, all by the settings of that machine's owner.
import { join } from "node:path";
import { cacheFolder, stateFolder } from "../../config/folders.ts";
import type { Settings } from "../../config/resolve.ts";
import type { RunInfo } from "../../core/state.ts";
import { DeputantError } from "../../errors.ts";
import type { Store } from "../../store/git/store.ts";
import { shellWord } from "../../text.ts";
import type { Role } from "../../vocabulary.ts";
import type { Machine, OwnTools } from "../../worker/machine.ts";
import { skillsIn } from "../../worker/own-tools.ts";
import { openSandbox } from "../../worker/sandbox/open.ts";
import type { Sandbox } from "../../worker/sandbox/sandbox.ts";
import { openPool } from "../../worker/workspace/pool.ts";
import type { StandIns } from "./secrets.ts";

interface MachineOptions extends Pick<Machine, "layout" | "agents" | "secrets">, Pick<StandIns, "reveal"> {
  /** Its id marks the sandbox's processes. */
  run: Pick<RunInfo, "id" | "folder" | "checkout" | "gitFolder">;
  settings: Settings;
  /** The roles whose tools to open. */
  roles: Role[];
  store?: Store;
}

/** Close its sandbox when done. */
export async function openMachine(options: MachineOptions): Promise<Machine> {
  const { layout, run, settings, agents, secrets, reveal, store } = options;
  const { enabled, files, ...extra } = settings.sandbox;
  const tools = await openTools(options);
  const opened = await openSandbox({
    confined: enabled,
    owner: run.id,
    cacheFolder: join(cacheFolder(process.env), "packages"),
    runCacheFolder: layout.caches,
    hidden: [run.folder, stateFolder(process.env)],
    extra,
    secrets,
  });
  const sandbox: Sandbox = {
    ...opened,
    // Only the project's own commands are given their secrets here, never one that an agent asks for.
    async launch({ argv: [program, ...args], ...command }) {
      return opened.launch({ ...command, argv: [program, ...(command.purpose ? args.map(reveal) : args)] });
    },
  };
  try {
    return {
      layout,
      sandbox,
      agents,
      secrets,
      tools,
      checkers: new Map(),
      concurrency: settings.serial ? 1 : settings.jobs,
      repository: store && {
        store,
        pool: openPool({ store, sandbox, folder: layout.project.workspaces, carry: files }),
      },
      folder: {
        path: run.folder,
        readable: [run.checkout ?? [], run.gitFolder ?? []].flat(),
        writable: extra.writable,
      },
    };
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}

/** The person's MCP servers and skills for these roles. Throws where a skill is not there. */
async function openTools({ settings: { tools }, roles, reveal }: MachineOptions): Promise<Machine["tools"]> {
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
      const found = skillsIn(folder);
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
