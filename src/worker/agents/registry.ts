import { DeputantError } from "../../errors.ts";
import { findExecutable } from "../../files.ts";
import type { Agent, AgentContext, ProgramOptions } from "./agent.ts";
import type { Diagnosis } from "./diagnose.ts";

/** An agent that is a program on PATH, named as `NAME[:MODEL]`. */
interface Program {
  executable: string;
  /** The command that installs it. */
  install: string;
  open(options: ProgramOptions): Promise<Agent>;
}

/** An agent that is named as `PREFIX:REST`. */
interface Scheme {
  /** What `REST` stands for, in messages. */
  rest: string;
  open(rest: string, context: AgentContext): Promise<Agent>;
}

/** In the order in which a default is picked. */
const PROGRAMS = new Map<string, Program>([
  [
    "claude",
    {
      executable: "claude",
      install: "npm install -g --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code",
      open: async (options) => (await import("./claude/claude.ts")).claudeAgent(options),
    },
  ],
  [
    "codex",
    {
      executable: "codex",
      install: "npm install -g @openai/codex",
      open: async (options) => (await import("./codex/codex.ts")).codexAgent(options),
    },
  ],
  [
    "gemini",
    {
      executable: "gemini",
      install: "npm install -g @google/gemini-cli",
      open: async (options) => (await import("./acp/gemini.ts")).geminiAgent(options),
    },
  ],
  [
    "opencode",
    {
      executable: "opencode",
      install: "npm install -g --allow-scripts=opencode-ai opencode-ai",
      open: async (options) => (await import("./acp/opencode.ts")).opencodeAgent(options),
    },
  ],
  [
    "antigravity",
    {
      executable: "agy_acp_server.par",
      install: "unpack antigravity-acp, from the ACP registry, into a folder on PATH",
      open: async (options) => (await import("./acp/generic.ts")).antigravityAgent(options),
    },
  ],
]);

export const AGENT_EXECUTABLES = [...PROGRAMS.values()].map((program) => program.executable);

const SCHEMES = new Map<string, Scheme>([
  [
    "api",
    { rest: "PROVIDER/MODEL", open: async (spec, context) => (await import("./api/api.ts")).apiAgent(spec, context) },
  ],
  [
    "acp",
    {
      rest: "COMMAND",
      open: async (command, context) => (await import("./acp/generic.ts")).acpCommandAgent(command, context),
    },
  ],
  [
    "command",
    {
      rest: "COMMAND",
      open: async (command, context) => (await import("./command/command.ts")).commandAgent(command, context),
    },
  ],
]);

/** The agent that a spec names. Nothing is started. */
export async function resolveAgent(spec: string, context: AgentContext): Promise<Agent> {
  const [name = "", ...parts] = spec.trim().split(":");
  const rest = parts.join(":").trim();

  const scheme = SCHEMES.get(name);
  if (scheme) {
    if (!rest) {
      throw new DeputantError("unknown-agent", `The agent "${spec}" is incomplete. Write ${name}:${scheme.rest}.`);
    }
    return scheme.open(rest, context);
  }

  const program = PROGRAMS.get(name);
  if (!program) throw unknownAgent(name);
  const executable = findExecutable(program.executable, context.env);
  if (!executable) {
    throw new DeputantError(
      "agent-not-installed",
      `The agent "${name}" is not installed: there is no ${program.executable} on PATH.\nTo install it: ${program.install}`,
    );
  }
  return program.open({ ...context, executable, model: rest || undefined });
}

/** Refuses a misspelt spec, whether or not its agent is installed. */
export function checkAgentName(spec: string): void {
  const [name = ""] = spec.trim().split(":");
  if (!PROGRAMS.has(name) && !SCHEMES.has(name)) throw unknownAgent(name);
}

/** The agent to use when no setting names one. */
export async function firstInstalled(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  return [...PROGRAMS].find(([, program]) => findExecutable(program.executable, env))?.[0];
}

/** The same agent on a cheaper model, where the spec names none and one is known. */
export function cheaperModel(spec: string): string {
  return spec === "claude" ? "claude:sonnet" : spec;
}

/** The state of each agent that is a program. No model is called. */
export async function diagnoseAgents(env: NodeJS.ProcessEnv): Promise<Diagnosis[]> {
  const { diagnose } = await import("./diagnose.ts");
  return Promise.all(
    [...PROGRAMS].map(([name, program]): Diagnosis | Promise<Diagnosis> => {
      const executable = findExecutable(program.executable, env);
      if (!executable) return { name, installed: false, login: "unknown", fix: program.install };
      const open = () => program.open({ env, cwd: env.HOME ?? "/", executable });
      return diagnose({ name, executable, install: program.install }, open, env);
    }),
  );
}

function unknownAgent(name: string): DeputantError {
  return new DeputantError("unknown-agent", `There is no agent called "${name}".\nAgents: ${forms()}.`);
}

function forms(): string {
  const programs = [...PROGRAMS.keys()].map((name) => `${name}[:MODEL]`);
  return [...programs, ...[...SCHEMES].map(([name, scheme]) => `${name}:${scheme.rest}`)].join(", ");
}
