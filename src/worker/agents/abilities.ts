import type { Turn } from "./agent.ts";

export type Ability = "read" | "search" | "edit" | "shell" | "web";

const NAMES_IN_PLANS: Record<Ability, string[]> = {
  read: ["read"],
  search: ["grep", "glob", "ls", "search"],
  edit: ["edit", "write", "multiedit"],
  shell: ["bash", "shell"],
  web: ["webfetch", "websearch"],
};

/** Of the variables that carry an agent's login, those that its commands must not get. A reviewer runs code that nobody has vouched for. */
export function withheldVariables({ role }: Pick<Turn, "role">, login: Record<string, string>): string[] {
  return role === "builder" || role === "delegate" ? [] : Object.keys(login);
}

/**
 * What a turn may do, for agents whose tools are not named as in plans. A name that narrows a tool, such as
 * `Bash(npm test)`, cannot be enforced and so grants nothing. Only the sandbox can keep a shell from writing.
 */
export function abilitiesOf(turn: Pick<Turn, "readOnly" | "confined" | "allowedTools">): Ability[] {
  const allowed = turn.allowedTools?.map((name) => name.toLowerCase());
  const withheld: Ability[] = turn.readOnly ? (turn.confined ? ["edit"] : ["edit", "shell"]) : [];
  return (Object.keys(NAMES_IN_PLANS) as Ability[]).filter(
    (ability) =>
      !withheld.includes(ability) && (allowed?.some((name) => NAMES_IN_PLANS[ability].includes(name)) ?? true),
  );
}
