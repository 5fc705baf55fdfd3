// All that a process opens in order to work on a run: its agents, its sandbox, its store and its worker.
import { join } from "node:path";
import { cacheFolder, stateFolder } from "../../config/folders.ts";
import type { Settings } from "../../config/resolve.ts";
import type { RunInfo, RunState, TaskSeed } from "../../core/state.ts";
import { partsOf } from "../../core/tasks.ts";
import type { Engine } from "../../engine/engine.ts";
import { checkOverride } from "../../engine/prompts/render.ts";
import { DeputantError } from "../../errors.ts";
import { readFiles } from "../../store/git/objects.ts";
import { openStore, type Store } from "../../store/git/store.ts";
import type { RunLayout } from "../../store/layout.ts";
import { shellWord } from "../../text.ts";
import type { Role } from "../../vocabulary.ts";
import type { Agent } from "../../worker/agents/agent.ts";
import { resolveAgent } from "../../worker/agents/registry.ts";
import { LocalWorker } from "../../worker/local.ts";
import type { Machine, OwnTools } from "../../worker/machine.ts";
import { skillsIn } from "../../worker/own-tools.ts";
import { openSandbox } from "../../worker/sandbox/open.ts";
import type { Sandbox } from "../../worker/sandbox/sandbox.ts";
import { openPool } from "../../worker/workspace/pool.ts";
import { locate, repositoryOf } from "../project.ts";
import { type StandIns, secretsOf, standInsOf } from "./secrets.ts";

/** An engine without its journal, which a new run gets only once this much has worked. */
export interface Services extends Omit<Engine, "journal"> {
  machine: Machine;
  /** What some agent cannot do, and what the engine does about it. */
  notices: string[];
  close(): Promise<void>;
}

/** A run whose lease this process holds. */
export type HeldRun = Engine & Services;

/** Opens a delegate's channel. It is passed in, because the channel starts runs in turn. */
export type ChannelOpener = (
  held: HeldRun,
  turn: { id: number; token: string },
) => ReturnType<Engine["openChannel"] & {}>;

interface Wanted extends Pick<RunState, "run" | "settings"> {
  layout: RunLayout;
  /** The tasks whose agents to open, and the folder from which their commands are meant. */
  agents?: { tasks: TaskSeed[]; cwd: string; custom?: Record<string, Agent> };
}

export async function openServices(wanted: Wanted): Promise<Services> {
  const { layout, run, settings } = wanted;
  const { enabled, files, ...extra } = settings.sandbox;
  const running = wanted.agents?.tasks.filter((task) => !task.leftOut) ?? [];
  const agents = wanted.agents
    ? await openAgents(wanted, { ...wanted.agents, tasks: running })
    : new Map<string, Agent>();
  const secrets = [...secretsOf(wanted), ...[...agents.values()].flatMap((agent) => agent.secrets ?? [])];
  const standIns = standInsOf(wanted);
  const roles = wanted.agents ? rolesOf(run, running) : [];
  const tools = await openTools(settings, roles, standIns);
  const project =
    run.recipe.place === "workspace" && (await locate({ cwd: run.folder }).catch(() => ({ cwd: run.folder })));
  const store = project ? await openStore(repositoryOf(project), layout.store) : undefined;
  const overrides = store ? await readOverrides(store, run, settings) : {};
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
      return opened.launch({ ...command, argv: [program, ...(command.purpose ? args.map(standIns.reveal) : args)] });
    },
  };
  try {
    const machine: Machine = {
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
    const notices = shortcomings(agents, settings, running, roles);
    const worker = new LocalWorker(machine);
    return {
      layout,
      worker,
      machine,
      store,
      secrets,
      overrides,
      notices,
      spending: new Map(),
      close: () => sandbox.close(),
    };
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}

/** The roles that the run may call. */
function rolesOf({ recipe }: RunInfo, tasks: TaskSeed[]): Role[] {
  return [
    ...tasks.map((task) => task.role),
    ...[...recipe.gates, ...recipe.finalGates].flatMap((gate) => (gate.kind === "review" ? gate.role : [])),
    ...(recipe.gates.length > 0 ? (["builder", "coordinator"] as const) : []),
    ...(recipe.fromPlan ? (["sequencer"] as const) : []),
  ];
}

/** Each agent that the run may call, by spec. */
async function openAgents(
  { run, settings }: Wanted,
  { tasks, cwd, custom = {} }: Wanted["agents"] & {},
): Promise<Map<string, Agent>> {
  const { reveal } = standInsOf({ run, settings });
  const roles = rolesOf(run, tasks);
  const named = tasks
    .flatMap(partsOf)
    .flatMap(({ id, fields }) => (fields.agent ? namedAgent(settings, id, fields.agent) : []));
  const agents = new Map<string, Agent>();
  for (const spec of new Set([
    ...roles.map((role) => settings.roles[role]),
    ...named,
    ...(settings.fallback ? [settings.fallback] : []),
    ...(settings.escalate && roles.includes("builder") ? [settings.escalate] : []),
  ])) {
    if (!spec) {
      throw new DeputantError(
        "no-agent",
        "No agent is set, and none is installed.\nName one with --agent, such as --agent api:anthropic/MODEL, or see what to install: deputant doctor",
      );
    }
    const own = Object.hasOwn(custom, spec) ? custom[spec] : undefined;
    agents.set(spec, own ?? (await resolveAgent(reveal(spec), { env: process.env, cwd })));
  }
  return agents;
}

function namedAgent({ agents }: Settings, task: string, name: string): string {
  const spec = Object.hasOwn(agents, name) && agents[name];
  if (spec) return spec;
  const known = Object.keys(agents).join(", ") || "none";
  throw new DeputantError(
    "unknown-agent",
    `Task ${task} names the agent "${name}", which is not configured. Configured names: ${known}.\n` +
      `Add it to deputant.json, as in "agents": { ${JSON.stringify(name)}: "claude:sonnet" }, ` +
      `or commit a specialist as .agents/specialists/${name}.md.`,
  );
}

function shortcomings(agents: Map<string, Agent>, settings: Settings, tasks: TaskSeed[], roles: Role[]): string[] {
  const notices = [...new Set([...agents.values()].flatMap((agent) => agent.notice ?? []))];
  for (const task of tasks) {
    const [first] = partsOf(task).filter((part) => part.fields.allowedTools);
    const spec = settings.agents[first?.fields.agent ?? ""] ?? settings.roles[task.role];
    if (first && !agents.get(spec)?.capabilities.toolAllowList) {
      notices.push(
        `The agent of task ${first.id} cannot be held to its Allowed tools. It is told of them, and runs read-only if none of them writes.`,
      );
    }
  }
  for (const role of new Set(roles)) {
    const servers = Object.keys(settings.tools?.[role]?.mcpServers ?? {});
    if (servers.length > 0 && !agents.get(settings.roles[role])?.capabilities.mcp) {
      notices.push(`The agent for the role ${role} cannot use MCP servers, so it works without ${servers.join(", ")}.`);
    }
  }
  if (settings.limits.maxCost !== undefined && [...agents.values()].some((agent) => !agent.capabilities.usage)) {
    notices.push("An agent of this run does not report what it uses, so --max-cost cannot count its turns.");
  }
  return notices;
}

/** From the commit before the work, so that no change steers its own review. */
async function readOverrides(store: Store, run: RunInfo, { roles }: Settings): Promise<Engine["overrides"]> {
  const paths = new Map((Object.keys(roles) as Role[]).map((role) => [`.deputant/prompts/${role}.md`, role]));
  const files = await readFiles(store, run.subject?.since ?? run.base, [...paths.keys()]);
  return Object.fromEntries(
    [...files].map(([path, { content }]) => {
      const text = new TextDecoder().decode(content);
      checkOverride(text, path);
      return [paths.get(path), text];
    }),
  );
}

/** The person's MCP servers and skills for these roles. Throws where a skill is not there. */
async function openTools({ tools }: Settings, roles: Role[], { reveal }: StandIns): Promise<Machine["tools"]> {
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
