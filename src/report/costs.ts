import type { Role } from "../vocabulary.ts";
import type { RunDetails } from "./details.ts";
import type { Spend } from "./view.ts";

export interface RoleCost {
  role: Role;
  agents: string[];
  usage: Spend;
  /** Agent time of its ended turns. */
  ms: number;
  /** Its part of the run's cost or, where any cost is unknown, of the agent time. */
  share: number;
}

export interface Costs {
  roles: RoleCost[];
  shareOf: "cost" | "time";
}

export function costsByRole({ turns, usageByRole, usage: total }: RunDetails): Costs {
  const timeOf = (some: typeof turns): number =>
    some.reduce((sum, { startedAt, endedAt = startedAt }) => sum + endedAt - startedAt, 0);
  const roles = (Object.entries(usageByRole) as [Role, Spend][]).map(([role, usage]) => {
    const own = turns.filter((turn) => turn.role === role);
    const ms = timeOf(own);
    const share = total.cost ? usage.knownCost / total.cost : ms / (timeOf(turns) || 1);
    return { role, agents: [...new Set(own.map((turn) => turn.agent))], usage, ms, share };
  });
  return { roles: roles.sort((one, other) => other.share - one.share), shareOf: total.cost ? "cost" : "time" };
}
