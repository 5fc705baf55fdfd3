import { type Effort, isWriter, REVIEWERS, ROLES, type Role } from "../vocabulary.ts";
import { expandHome } from "./folders.ts";
import type { SettingFiles } from "./load.ts";
import { type Options, type Tools, toMs } from "./schema.ts";

/** What a run goes by, once flags, files and defaults have been merged. */
export interface Settings {
  /** An agent spec for each role. */
  roles: Record<Role, string>;
  /** The names that a task's `Agent:` field may use. */
  agents: Record<string, string>;
  /** Takes the turns of an agent whose provider is paused. */
  fallback?: string;
  /** Takes the turns of a replacement builder. */
  escalate?: string;
  /** Where a role has none, its agent decides. */
  effort?: Partial<Record<Role | "escalate", Effort>>;
  /** Only the start of a run reads these, and puts them into its recipe. */
  gates?: Options["gates"];
  tools?: Partial<Record<Role, Tools>>;
  test?: string;
  setup?: string;
  jobs: number;
  serial: boolean;
  lookahead: boolean;
  batch: boolean;
  checkpoint?: number;
  allowRed: boolean;
  knownFailures?: boolean;
  partialUndo?: boolean;
  lang: "en" | "ja";
  limits: Limits;
  sandbox: { enabled: boolean } & Record<SandboxList, string[]>;
  notify?: string;
  /** Absent where jobs run on this machine. */
  cluster?: ClusterSettings;
  /** The project's file as the run read it, which a resume goes by. */
  projectFile?: Options;
  /** Random, and the same for the whole run. It makes the stand-ins for secrets unguessable. */
  salt?: string;
}

export interface ClusterSettings {
  address: string;
  remote?: string;
  /** How long a worker may be silent. */
  timeoutMs: number;
}

type SandboxList = "hosts" | "readable" | "writable" | "env" | "files";

/** Times are in milliseconds. */
export interface Limits {
  maxRounds: number;
  maxFinalRounds: number;
  maxTokens: number;
  maxToolCalls: number;
  maxCost?: number;
  maxTime: number;
  turnTimeout: number;
  silenceTimeout: number;
  commandTimeout: number;
}

const MINUTE = 60_000;

const DEFAULT_JOBS = 4;

const DEFAULT_LIMITS: Limits = {
  maxRounds: 5,
  maxFinalRounds: 2,
  maxTokens: 60_000_000,
  maxToolCalls: 300,
  maxTime: 480 * MINUTE,
  turnTimeout: 60 * MINUTE,
  silenceTimeout: 10 * MINUTE,
  commandTimeout: 20 * MINUTE,
};

const LIMITS = ["jobs", "maxCost", ...Object.keys(DEFAULT_LIMITS)] as (keyof Limits | "jobs")[];

export interface Resolved {
  /** A role is empty where nothing names its agent. */
  settings: Settings;
  /** The limits that the project's file tried to raise. */
  ignored: string[];
}

/** Flags (later ones first) over the project's file over the user's file over the defaults. */
export function resolveSettings({ user, project }: SettingFiles, flags: Options[], env: NodeJS.ProcessEnv): Resolved {
  const layers = [user, project, ...flags];
  const last = <Key extends keyof Options>(key: Key): Options[Key] =>
    layers.findLast((layer) => layer[key] !== undefined)?.[key];
  const added = (key: SandboxList): string[] => layers.flatMap((layer) => layer.sandbox?.[key] ?? []);

  const agents: Record<string, string> = Object.assign({}, ...layers.map((layer) => layer.agents));
  const named = (spec: string): string => (Object.hasOwn(agents, spec) ? (agents[spec] ?? spec) : spec);
  const roles = Object.fromEntries(ROLES.map((role) => [role, named(agentOf(role, layers))])) as Settings["roles"];
  const [fallback, escalate, address] = [last("fallback"), last("escalate"), last("temporal")];
  // A gate that two files both list counts once.
  const gates = new Map(layers.flatMap((layer) => layer.gates ?? []).map((gate) => [JSON.stringify(gate), gate]));
  const { limits, jobs, ignored } = resolveLimits(user, project, flags);

  const settings: Settings = {
    roles,
    agents,
    fallback: fallback && named(fallback),
    escalate: escalate && named(escalate),
    effort:
      last("effort") && Object.fromEntries([...ROLES, "escalate" as const].flatMap((role) => effortOf(role, layers))),
    gates: gates.size > 0 ? [...gates.values()] : undefined,
    tools: last("tools") && Object.fromEntries(ROLES.map((role) => [role, toolsOf(role, layers, env)])),
    test: last("test"),
    setup: last("setup"),
    jobs,
    serial: last("serial") ?? false,
    lookahead: last("lookahead") ?? false,
    batch: last("batch") ?? false,
    checkpoint: last("checkpoint"),
    allowRed: last("allowRed") ?? false,
    knownFailures: last("knownFailures"),
    partialUndo: last("partialUndo"),
    lang: last("lang") ?? ((env.LC_ALL || env.LC_MESSAGES || env.LANG)?.startsWith("ja") ? "ja" : "en"),
    limits,
    sandbox: {
      enabled: layers.findLast((layer) => layer.sandbox?.enabled !== undefined)?.sandbox?.enabled ?? true,
      hosts: added("hosts"),
      readable: added("readable").map((path) => expandHome(path, env)),
      writable: added("writable").map((path) => expandHome(path, env)),
      env: added("env"),
      files: added("files"),
    },
    notify: last("notify"),
    cluster: address
      ? { address, remote: last("gitRemote"), timeoutMs: toMs(last("workerTimeout") ?? "1m") }
      : undefined,
  };
  return { settings, ignored };
}

function agentOf(role: Role, layers: Options[]): string {
  const choices = layers.map((layer) => {
    const single: Partial<Record<Role, string>> = layer.roles ?? {};
    const group = groupOf(role);
    return single[role] ?? (group && layer[group]) ?? layer.agent;
  });
  const chosen = choices.findLast(Boolean);
  if (chosen) return chosen;
  // Someone who names only a builder or a reviewer does not expect a third agent in the other roles.
  const either = layers.findLast((layer) => layer.reviewer ?? layer.builder);
  return either?.reviewer ?? either?.builder ?? "";
}

/** The role's entry, if it has an effort. A replacement builder does not take the first builder's. */
function effortOf(role: Role | "escalate", layers: Options[]): [string, Effort][] {
  const group = role === "escalate" ? undefined : groupOf(role);
  const choices = layers.map(({ effort }) =>
    typeof effort === "object" ? (effort[role] ?? (group && effort[group])) : effort,
  );
  const chosen = choices.findLast(Boolean);
  return chosen ? [[role, chosen]] : [];
}

/** The role's tools: those of its group, `builder` or `reviewer`, and its own. */
function toolsOf(role: Role, layers: Options[], env: NodeJS.ProcessEnv): Tools {
  const all = layers.flatMap(({ tools = {} }) => [tools[groupOf(role) ?? role] ?? {}, tools[role] ?? {}]);
  return {
    mcpServers: Object.assign({}, ...all.map(({ mcpServers }) => mcpServers)),
    skills: [...new Set(all.flatMap(({ skills = [] }) => skills))].map((path) => expandHome(path, env)),
  };
}

function groupOf(role: Role): "builder" | "reviewer" | undefined {
  if (isWriter(role)) return "builder";
  return REVIEWERS.some((each) => each === role) ? "reviewer" : undefined;
}

/** Flags win. The project's file may lower a limit but never raise it, since anyone who can commit could edit it. */
function resolveLimits(
  user: Options,
  project: Options,
  flags: Options[],
): { limits: Limits; jobs: number; ignored: string[] } {
  const values: Limits & { jobs: number } = { ...DEFAULT_LIMITS, jobs: DEFAULT_JOBS };
  const ignored: string[] = [];
  for (const key of LIMITS) {
    const read = (layer?: Options): number | undefined => {
      const value = layer?.[key];
      return typeof value === "string" ? toMs(value) : value;
    };
    const ceiling = read(user) ?? values[key] ?? Number.POSITIVE_INFINITY;
    const flag = read(flags.findLast((layer) => layer[key] !== undefined));
    const asked = read(project) ?? ceiling;
    if (flag === undefined && asked > ceiling) ignored.push(key);
    const value = flag ?? Math.min(asked, ceiling);
    if (Number.isFinite(value)) values[key] = value;
  }
  const { jobs, ...limits } = values;
  return { limits, jobs, ignored };
}
