import type { RequestPermissionRequest, RequestPermissionResponse, ToolKind } from "@agentclientprotocol/sdk/unstable";
import { type Ability, abilitiesOf } from "../abilities.ts";
import type { Turn } from "../agent.ts";
import type { Preset } from "./preset.ts";

const NEEDS: Partial<Record<ToolKind, Ability>> = {
  read: "read",
  search: "search",
  edit: "edit",
  delete: "edit",
  move: "edit",
  execute: "shell",
  fetch: "web",
};

/** Answers for the person, who is not there. A grant is for one call, since an agent may store a lasting one. */
export function answerPermission(
  { options }: RequestPermissionRequest,
  kind: ToolKind,
  turn: Turn,
  preset: Preset,
): RequestPermissionResponse {
  if (turn.signal.aborted) return { outcome: { outcome: "cancelled" } };
  const wanted = mayUse(kind, turn, preset) ? ["allow_once", "allow_always"] : ["reject_once", "reject_always"];
  const [option] = wanted.flatMap((choice) => options.filter((offered) => offered.kind === choice));
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}

function mayUse(kind: ToolKind, turn: Turn, preset: Preset): boolean {
  // Another mode could stop the agent from asking at all.
  if (kind === "switch_mode") return false;
  const needed = NEEDS[kind];
  if (needed) return abilitiesOf(turn).includes(needed);
  // A tool of no known kind could do anything, unless the agent has only the tools that this turn gave it.
  return preset.configures || (!turn.readOnly && turn.allowedTools === undefined);
}
