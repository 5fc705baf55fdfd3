// All that a process opens in order to work on a run: its agents, its sandbox, its store and its worker.
import type { Settings } from "../../config/resolve.ts";
import type { RunInfo, RunState, TaskSeed } from "../../core/state.ts";
import { partsOf } from "../../core/tasks.ts";
import type { Engine } from "../../engine/engine.ts";
import { checkOverride } from "../../engine/prompts/render.ts";
import { DeputantError } from "../../errors.ts";
import { readFiles } from "../../store/git/objects.ts";
import { openStore, type Store } from "../../store/git/store.ts";
import type { RunLayout } from "../../store/layout.ts";
import type { Role } from "../../vocabulary.ts";
import type { Agent } from "../../worker/agents/agent.ts";
import { resolveAgent } from "../../worker/agents/registry.ts";
import { LocalWorker } from "../../worker/local.ts";
import type { Machine } from "../../worker/machine.ts";
import { locate, repositoryOf } from "../project.ts";
import { type AgentTraits, type Cluster, openCluster } from "./cluster.ts";
import { openMachine } from "./machine.ts";
import { secretsOf, standInsOf } from "./secrets.ts";

/** An engine without its journal, which a new run gets only once this much has worked. */
export interface Services extends Omit<Engine, "journal"> {
  machine: Machine;
  /** Where the run has a server, this is its worker. */
  cluster?: Cluster;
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
  const running = wanted.agents?.tasks.filter((task) => !task.leftOut) ?? [];
  const roles = wanted.agents ? rolesOf(run, running) : [];
  // A delegate works in the caller's folder, and what starts no agent needs no other machine.
  const elsewhere = wanted.agents && run.recipe.place === "workspace" ? settings.cluster : undefined;
  const specs = wanted.agents ? specsOf(settings, roles, running) : [];
  const agents = await openAgents(wanted, elsewhere ? [] : specs);
  const secrets = [...secretsOf(wanted), ...[...agents.values()].flatMap((agent) => agent.secrets ?? [])];
  const project =
    run.recipe.place === "workspace" && (await locate({ cwd: run.folder }).catch(() => ({ cwd: run.folder })));
  const store = project ? await openStore(repositoryOf(project), layout.store) : undefined;
  const overrides = store ? await readOverrides(store, run, settings) : {};
  const { reveal } = standInsOf(wanted);
  const machine = await openMachine({ layout, run, settings, agents, secrets, reveal, roles, store });
  try {
    const local = new LocalWorker(machine);
    const describe = (spec: string, agent: AgentTraits): string[] =>
      shortcomings(spec, agent, settings, running, roles);
    const cluster =
      store &&
      elsewhere &&
      (await openCluster({ run, layout, store, agents: settings.agents, secrets, local, describe }, elsewhere));
    return {
      layout,
      worker: cluster ?? local,
      cluster,
      machine,
      store,
      secrets,
      overrides,
      notices: [...new Set([...agents].flatMap(([spec, agent]) => describe(spec, agent)))],
      spending: new Map(),
      close: async () => void (await Promise.all([machine.sandbox.close(), cluster?.close()])),
    };
  } catch (error) {
    await machine.sandbox.close();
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

/** Each agent that the run may call. */
function specsOf(settings: Settings, roles: Role[], tasks: TaskSeed[]): string[] {
  const named = tasks
    .flatMap(partsOf)
    .flatMap(({ id, fields }) => (fields.agent ? namedAgent(settings, id, fields.agent) : []));
  const specs = new Set([
    ...roles.map((role) => settings.roles[role]),
    ...named,
    ...(settings.fallback ? [settings.fallback] : []),
    ...(settings.escalate && roles.includes("builder") ? [settings.escalate] : []),
  ]);
  if (!specs.has("")) return [...specs];
  throw new DeputantError(
    "no-agent",
    "No agent is set, and none is installed.\nName one with --agent, such as --agent api:anthropic/MODEL, or see what to install: deputant doctor",
  );
}

async function openAgents(wanted: Wanted, specs: string[]): Promise<Map<string, Agent>> {
  const { cwd = "", custom = {} } = wanted.agents ?? {};
  const { reveal } = standInsOf(wanted);
  const agents = new Map<string, Agent>();
  for (const spec of specs) {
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

function shortcomings(
  spec: string,
  agent: AgentTraits,
  settings: Settings,
  tasks: TaskSeed[],
  roles: Role[],
): string[] {
  const { toolAllowList, mcp, usage } = agent.capabilities;
  const notices = agent.notice ? [agent.notice] : [];
  for (const task of tasks) {
    const [first] = partsOf(task).filter((part) => part.fields.allowedTools);
    const own = settings.agents[first?.fields.agent ?? ""] ?? settings.roles[task.role];
    if (first && own === spec && !toolAllowList) {
      notices.push(
        `The agent of task ${first.id} cannot be held to its Allowed tools. It is told of them, and runs read-only if none of them writes.`,
      );
    }
  }
  for (const role of new Set(roles)) {
    const servers = Object.keys(settings.tools?.[role]?.mcpServers ?? {});
    if (servers.length > 0 && settings.roles[role] === spec && !mcp) {
      notices.push(`The agent for the role ${role} cannot use MCP servers, so it works without ${servers.join(", ")}.`);
    }
  }
  if (settings.limits.maxCost !== undefined && !usage) {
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
