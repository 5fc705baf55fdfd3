import type { Agent } from "../agents/agent.ts";
import { resolveAgent } from "../agents/registry.ts";
import type { Settings } from "../config/settings.ts";
import { isReview, type Recipe } from "../core/recipes.ts";
import type { TaskSeed } from "../core/state.ts";
import { partsOf } from "../core/tasks.ts";
import { DeputantError } from "../errors.ts";
import type { Role } from "../vocabulary.ts";

export interface Cast {
  /** By spec. */
  agents: Map<string, Agent>;
  /** What some agent cannot do, and what the engine does about it. */
  notices: string[];
}

/** Opens each agent that the run may call. */
export async function castAgents(
  { settings, recipe, tasks, cwd }: { settings: Settings; recipe: Recipe; tasks: TaskSeed[]; cwd: string },
  custom: Record<string, Agent> = {},
): Promise<Cast> {
  const running = tasks.filter((task) => !task.leftOut);
  const reviews = [...recipe.gates, ...recipe.finalGates].filter(isReview);
  const builds = recipe.gates.length > 0;
  const roles: Role[] = [
    ...running.map((task) => task.role),
    ...reviews,
    ...(builds ? (["builder", "coordinator"] as const) : []),
  ];
  if (recipe.name === "run") roles.push("sequencer");
  const named = running
    .flatMap(partsOf)
    .flatMap(({ id, fields }) => (fields.agent ? namedAgent(settings, id, fields.agent) : []));

  const specs = [...roles.map((role) => settings.roles[role]), ...named];
  if (settings.fallback) specs.push(settings.fallback);

  const agents = new Map<string, Agent>();
  for (const spec of new Set(specs)) {
    if (!spec) {
      throw new DeputantError(
        "no-agent",
        "No agent is set, and none is installed.\nName one with --agent, such as --agent api:anthropic/MODEL, or see what to install: deputant doctor",
      );
    }
    const own = Object.hasOwn(custom, spec) ? custom[spec] : undefined;
    agents.set(spec, own ?? (await resolveAgent(spec, { env: process.env, cwd })));
  }
  return { agents, notices: shortcomings(agents, settings, running) };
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

function shortcomings(agents: Map<string, Agent>, settings: Settings, tasks: TaskSeed[]): string[] {
  const notices: string[] = [];
  for (const task of tasks) {
    const [first] = partsOf(task).filter((part) => part.fields.allowedTools);
    const spec = settings.agents[first?.fields.agent ?? ""] ?? settings.roles[task.role];
    if (first && !agents.get(spec)?.capabilities.toolAllowList) {
      notices.push(
        `The agent of task ${first.id} cannot be held to its Allowed tools. It is told of them, and runs read-only if none of them writes.`,
      );
    }
  }
  if (settings.limits.maxCost !== undefined && [...agents.values()].some((agent) => !agent.capabilities.usage)) {
    notices.push("An agent of this run does not report what it uses, so --max-cost cannot count its turns.");
  }
  return notices;
}
