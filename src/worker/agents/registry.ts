// Every agent that a spec can name: how to open it, how to install it, and what `doctor` says of it.
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { DeputantError, messageOf } from "../../errors.ts";
import { findExecutable, withScratchFolder } from "../../files.ts";
import type { Agent, AgentContext, Capabilities, ProgramOptions } from "./agent.ts";
import { commandAgent } from "./command.ts";

/** An agent that is a program on PATH, named as `NAME[:MODEL]`. */
interface Program {
  name: string;
  executable: string;
  /** The command that installs it. */
  install: string;
  open(options: ProgramOptions): Promise<Agent>;
}

/** An agent that is named as `NAME:REST`. */
interface Scheme {
  name: string;
  /** What `REST` stands for, in messages. */
  rest: string;
  open(rest: string, context: AgentContext): Promise<Agent>;
}

/** In the order in which a default is picked. */
const PROGRAMS: Program[] = [
  {
    name: "claude",
    executable: "claude",
    install: "npm install -g --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code",
    open: async (options) => (await import("./claude/claude.ts")).claudeAgent(options),
  },
  {
    name: "codex",
    executable: "codex",
    install: "npm install -g @openai/codex",
    open: async (options) => (await import("./codex/codex.ts")).codexAgent(options),
  },
  {
    name: "gemini",
    executable: "gemini",
    install: "npm install -g @google/gemini-cli",
    open: async (options) => (await import("./acp/gemini.ts")).geminiAgent(options),
  },
  {
    name: "opencode",
    executable: "opencode",
    install: "npm install -g --allow-scripts=opencode-ai opencode-ai",
    open: async (options) => (await import("./acp/opencode.ts")).opencodeAgent(options),
  },
  {
    name: "antigravity",
    executable: "agy_acp_server.par",
    install: "unpack antigravity-acp, from the ACP registry, into a folder on PATH",
    open: async (options) => (await import("./acp/generic.ts")).antigravityAgent(options),
  },
];

export const AGENT_EXECUTABLES = PROGRAMS.map((program) => program.executable);

const SCHEMES: Scheme[] = [
  { name: "api", rest: "PROVIDER/MODEL", open: async (...given) => (await import("./api/api.ts")).apiAgent(...given) },
  {
    name: "acp",
    rest: "COMMAND",
    open: async (...given) => (await import("./acp/generic.ts")).acpCommandAgent(...given),
  },
  { name: "command", rest: "COMMAND", open: async (...given) => commandAgent(...given) },
];

/** The agent that a spec names. Nothing is started. */
export async function resolveAgent(spec: string, context: AgentContext): Promise<Agent> {
  const [name = "", ...parts] = spec.trim().split(":");
  const rest = parts.join(":").trim();

  const scheme = SCHEMES.find((each) => each.name === name);
  if (scheme) {
    if (!rest) {
      throw new DeputantError("unknown-agent", `The agent "${spec}" is incomplete. Write ${name}:${scheme.rest}.`);
    }
    return scheme.open(rest, context);
  }

  const program = PROGRAMS.find((each) => each.name === name);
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
  if (![...PROGRAMS, ...SCHEMES].some((each) => each.name === name)) throw unknownAgent(name);
}

/** The agent to use when no setting names one. */
export function firstInstalled(env: NodeJS.ProcessEnv): string | undefined {
  return PROGRAMS.find(({ executable }) => findExecutable(executable, env))?.name;
}

/** The same agent on a cheaper model, where the spec names none and one is known. */
export function cheaperModel(spec: string): string {
  return spec === "claude" ? "claude:sonnet" : spec;
}

function unknownAgent(name: string): DeputantError {
  const forms = [
    ...PROGRAMS.map(({ name }) => `${name}[:MODEL]`),
    ...SCHEMES.map(({ name, rest }) => `${name}:${rest}`),
  ];
  return new DeputantError("unknown-agent", `There is no agent called "${name}".\nAgents: ${forms.join(", ")}.`);
}

/** One line of `doctor`. */
export interface Diagnosis {
  name: string;
  installed: boolean;
  version?: string;
  /** `ok` means that a login exists; only a call to the model could show that it still works. */
  login: "ok" | "missing" | "unknown";
  /** Absent when the agent is not installed, or its settings cannot be read. */
  capabilities?: Capabilities;
  fix?: string;
  notice?: string;
}

/** The state of each agent that is a program. No model is called. */
export function diagnoseAgents(env: NodeJS.ProcessEnv): Promise<Diagnosis[]> {
  return Promise.all(PROGRAMS.map((program) => diagnose(program, env)));
}

async function diagnose({ name, install, ...program }: Program, env: NodeJS.ProcessEnv): Promise<Diagnosis> {
  const executable = findExecutable(program.executable, env);
  if (!executable) return { name, installed: false, login: "unknown", fix: install };
  const version = await versionOf(executable, env);
  const found: Diagnosis = { name, installed: true, version, login: "unknown" };
  try {
    const agent = await program.open({ env, cwd: env.HOME ?? "/", executable });
    const login = await agent.login?.();
    if (login) found.login = login.found ? "ok" : "missing";
    if (!version) found.fix = `${executable} --version fails. To install it again: ${install}`;
    else if (login && !login.found) found.fix = login.fix;
    return { ...found, capabilities: agent.capabilities, notice: agent.notice };
  } catch (error) {
    return { ...found, fix: messageOf(error) };
  }
}

/** Asked in an empty home, since some CLIs set theirs up on any call. */
async function versionOf(executable: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  return withScratchFolder(join(tmpdir(), "deputant-"), async (home) => {
    const { stdout, failed } = await execa(executable, ["--version"], {
      cwd: home,
      env: { PATH: env.PATH, HOME: home },
      extendEnv: false,
      stdin: "ignore",
      reject: false,
      timeout: 30_000,
    });
    return failed ? undefined : /\d+\.\d+\S*/.exec(stdout)?.[0];
  });
}
