import { userFile } from "../../config/folders.ts";
import { loadFiles } from "../../config/load.ts";
import { messageOf } from "../../errors.ts";
import { gitVersion } from "../../store/git/version.ts";
import type { Capabilities } from "../../worker/agents/agent.ts";
import { diagnoseAgents } from "../../worker/agents/registry.ts";
import { sandboxProblem } from "../../worker/sandbox/support.ts";
import type { Place } from "../options.ts";
import { locate } from "../project.ts";
import { type ChosenCommands, findCommands } from "../start/choose-commands.ts";

export interface Finding {
  name: string;
  ok: boolean;
  detail: string;
  fix?: string;
  notice?: string;
  capabilities?: Capabilities;
}

/** `ok` says that a run could start. Agents that are merely not installed are listed, and fail nothing. */
export async function doctor(place: Place = {}): Promise<{ ok: boolean; checks: Finding[]; agents: Finding[] }> {
  const [gitCheck, problem, settings, commands, diagnoses] = await Promise.all([
    checkGit(),
    sandboxProblem(),
    checkSettings(place),
    findCommands(place),
    diagnoseAgents(process.env),
  ]);
  const checks = [
    gitCheck,
    { name: "sandbox", ok: !problem, detail: problem ? "not available" : "works", fix: problem },
    settings.finding,
    ...(commands ? [commandsFinding(commands)] : []),
  ];
  const agents = diagnoses.map(({ name, installed, version, login, fix, notice, capabilities }): Finding => {
    const logins = { ok: "login found", missing: "no login", unknown: "login unknown" };
    const detail = installed ? `${version ?? "unknown version"}, ${logins[login]}` : "not installed";
    return { name, ok: installed && !fix, detail, fix, notice, capabilities };
  });
  return {
    ok: checks.every((check) => check.ok) && (settings.namesAgent || agents.some((agent) => agent.ok)),
    checks,
    agents,
  };
}

function commandsFinding({ lines, problem }: ChosenCommands): Finding {
  return { name: "commands", ok: !problem, detail: lines.join("\n"), fix: problem };
}

async function checkGit(): Promise<Finding> {
  const { version = "not installed", problem } = await gitVersion();
  return { name: "git", ok: !problem, detail: version, fix: problem };
}

async function checkSettings(place: Place): Promise<{ finding: Finding; namesAgent: boolean }> {
  try {
    const { repository, cwd } = await locate(place).catch(() => ({
      repository: undefined,
      cwd: place.cwd ?? process.cwd(),
    }));
    const { user, project } = await loadFiles(repository?.root ?? cwd, process.env);
    const namesAgent = [user, project].some(({ agent, builder }) => /^(command|acp|api):/.test(agent ?? builder ?? ""));
    return {
      finding: { name: "settings", ok: true, detail: `valid (your file: ${userFile(process.env)})` },
      namesAgent,
    };
  } catch (error) {
    return { finding: { name: "settings", ok: false, detail: "not valid", fix: messageOf(error) }, namesAgent: false };
  }
}
