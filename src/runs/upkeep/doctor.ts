import { randomUUID } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { stateFolder, userFile } from "../../config/folders.ts";
import { loadFiles, parseFlags } from "../../config/load.ts";
import { resolveSettings, type Settings } from "../../config/resolve.ts";
import { DeputantError, messageOf } from "../../errors.ts";
import { withScratchFolder } from "../../files.ts";
import { gitVersion } from "../../store/git/store.ts";
import { tokensOf } from "../../vocabulary.ts";
import type { Capabilities } from "../../worker/agents/agent.ts";
import { diagnoseAgents, firstInstalled, resolveAgent } from "../../worker/agents/registry.ts";
import { TRIAL_LIMITS, type TrialResult, tryAgent } from "../../worker/agents/trial.ts";
import { openSandbox } from "../../worker/sandbox/open.ts";
import { sandboxProblem } from "../../worker/sandbox/support.ts";
import { flagsOf, type Place, type RunOptions } from "../options.ts";
import { locate } from "../project.ts";
import { findCommands } from "../start/choose-commands.ts";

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
  const [git, problem, settings, commands, diagnoses] = await Promise.all([
    gitVersion(),
    sandboxProblem(),
    checkSettings(place),
    findCommands(place),
    diagnoseAgents(process.env),
  ]);
  const checks: Finding[] = [
    { name: "git", ok: !git.problem, detail: git.version ?? "not installed", fix: git.problem },
    { name: "sandbox", ok: !problem, detail: problem ? "not available" : "works", fix: problem },
    settings.finding,
  ];
  if (commands) {
    checks.push({ name: "commands", ok: !commands.problem, detail: commands.lines.join("\n"), fix: commands.problem });
  }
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

async function checkSettings(place: Place): Promise<{ finding: Finding; namesAgent: boolean }> {
  try {
    const found = await locate(place).catch(() => undefined);
    const root = found?.repository?.root ?? found?.cwd ?? place.cwd ?? process.cwd();
    const { user, project } = await loadFiles(root, process.env);
    const namesAgent = [user, project].some(({ agent, builder }) => /^(command|acp|api):/.test(agent ?? builder ?? ""));
    return {
      finding: { name: "settings", ok: true, detail: `valid (your file: ${userFile(process.env)})` },
      namesAgent,
    };
  } catch (error) {
    return { finding: { name: "settings", ok: false, detail: "not valid", fix: messageOf(error) }, namesAgent: false };
  }
}

// `doctor --live`: takes each agent that the settings name through one tiny real task.

/** `announce` is told what this will cost, before any model is called. */
export async function tryAgents(options: RunOptions = {}, announce?: (text: string) => void): Promise<Finding[]> {
  const { env } = process;
  const { repository, cwd } = await locate(options);
  const root = repository?.root ?? cwd;
  const { settings } = resolveSettings(await loadFiles(root, env), [parseFlags(flagsOf(options))], env);
  const installed = firstInstalled(env) ?? "";
  const roles = Object.values(settings.roles).map((spec) => spec || installed);
  const { agents, fallback = "", escalate = "" } = settings;
  const specs = [...new Set([...roles, fallback, ...Object.values(agents), escalate])].filter(Boolean);
  if (specs.length === 0) {
    throw new DeputantError("no-agent", "No agent is set, and none is installed. Name one with --agent.");
  }

  announce?.(
    `Trying ${specs.join(", ")}. Each takes two short turns, about five requests, which your provider bills as usual. ` +
      `Each is stopped at ${TRIAL_LIMITS.tokens.toLocaleString("en")} tokens, cached ones included, or after ${TRIAL_LIMITS.minutes} minutes.`,
  );
  const tryOne = async (spec: string): Promise<Finding> => {
    const failed = (error: unknown): TrialResult => ({ passed: [], problem: messageOf(error) });
    return findingOf(spec, await trialOf(spec, settings, { root, cwd }, options).catch(failed));
  };
  return Promise.all(specs.map(tryOne));
}

async function trialOf(
  spec: string,
  settings: Settings,
  { root, cwd }: { root: string; cwd: string },
  { customAgents, signal }: RunOptions,
): Promise<TrialResult> {
  const agent = customAgents?.[spec] ?? (await resolveAgent(spec, { env: process.env, cwd }));
  const { enabled, files, ...extra } = settings.sandbox;
  // Where a run's workspaces lie, so that the agent meets the same hidden folders around it.
  const state = stateFolder(process.env);
  await mkdir(state, { recursive: true, mode: 0o700 });
  return withScratchFolder(join(state, ".trial-"), async (folder) => {
    const cacheFolder = join(folder, "cache");
    const sandbox = await openSandbox({
      confined: enabled,
      owner: randomUUID(),
      cacheFolder,
      hidden: [root, state],
      extra,
    });
    return await tryAgent(agent, sandbox, folder, signal).finally(() => sandbox.close());
  });
}

function findingOf(name: string, { passed, problem, usage }: TrialResult): Finding {
  const cost = usage?.cost === undefined ? "" : `, $${usage.cost.toFixed(2)}`;
  const used = usage ? ` (${tokensOf(usage).toLocaleString("en")} tokens${cost})` : "";
  const detail = passed.length > 0 ? `managed ${passed.join(", ")}` : "did not work";
  return { name, ok: !problem, detail: detail + used, fix: problem };
}
