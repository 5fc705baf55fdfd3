// The few types that folders which otherwise know nothing of each other have in common.

const WRITERS = ["builder", "delegate"] as const;
export const REVIEWERS = ["spec", "quality", "final", "compliance", "reviewer"] as const;
export const ROLES = [...WRITERS, ...REVIEWERS, "coordinator", "sequencer", "planner"] as const;
export type Role = (typeof ROLES)[number];

/** Whether the role changes files. */
export function isWriter(role: Role): boolean {
  return WRITERS.some((each) => each === role);
}

export interface Usage {
  /** Input that was neither read from nor written to the provider's cache. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** In USD. Absent when the agent does not say: unknown, not free. */
  cost?: number;
}

/** Why a provider would not serve a turn. */
export type Refusal = "rate-limit" | "usage-limit" | "overloaded" | "login";

/** An agent's conversation, which may span several turns. */
export interface Session {
  id: string;
  agent: string;
  /** A digest of where it took place. Agents can resume only in the same folder. */
  place: string;
  /** Absent where the agent cannot resume, so that each prompt has to be complete. */
  handle?: string;
}

/** Something that an agent said or did during a turn. */
export type TranscriptEvent =
  | { type: "text"; text: string }
  | { type: "tool-start"; id: string; name: string; kind: ToolKind; input: string; writes?: string[] }
  | { type: "tool-end"; id: string; failed: boolean; output?: string };

/** `spawn` is the agent's own sub-agent tool, which is meant to be off. */
export type ToolKind = "read" | "edit" | "shell" | "spawn" | "other";

/** What a turn's agent was given, and what it has said and done. */
export interface TurnText {
  prompt: string;
  transcript: (TranscriptEvent & { at: number })[];
}

/** A change in the store: the difference from `base` to `commit`, whose only parent it is. */
export interface Change {
  base: string;
  commit: string;
  tree: string;
}

export interface CheckResult {
  passed: boolean;
  /** Whether the project has a test command. */
  tested: boolean;
  /** In order, up to the first failure. */
  runs: CommandRun[];
  /** Of the tests that the runners reported. Known failures count as failed. */
  counts?: { passed: number; failed: number; skipped: number };
  /** The tests that fail the check. Each of these lists is cut to its first 20 names. */
  failed?: string[];
  /** Tests that fail as they did on the base, under `knownFailures`. */
  known?: string[];
  /** Old tests that failed and then passed; the command, where no test can be named. */
  flaky?: string[];
  /** Test commands that left no report, so that their exit code decided. */
  unreported?: string[];
}

export interface CommandRun {
  kind: "setup" | "test" | "verify";
  command: string;
  passed: boolean;
  timedOut: boolean;
  ms: number;
  /** Short, and free of escape sequences and this machine's paths. */
  output: string;
  /** What the sandbox denied, where the command failed. */
  denials?: string[];
  /** The path of the full log. In a run's events, it starts at the run's folder. */
  log: string;
}

/** What the experiments on a change showed. */
export interface Proof {
  verdict: "proven" | "unproven" | "doubtful";
  /** Whether a new or edited test fails on the old code. Null where that was not tried. */
  failsWithout: boolean | null;
  /** How many do, where the runner names its tests and they load on the old code. */
  failingTests?: number;
  /** Names of tests, else of their files, else the command; answered or not. `kept` still pass. */
  oldTests: { broken: string[]; gone: string[]; kept?: number };
  mutants: { caught: number; survived: { file: string; line: number; change: string }[] };
  /** Why it is unproven. `detail` says what kept an experiment from running. */
  reason?:
    | "no-tests"
    | "no-code"
    | "no-test-changed"
    | "only-tests"
    | "no-source"
    | "answered"
    | "only-loads"
    | "could-not-run";
  detail?: string;
  doubts: Doubt[];
  answers: Answers;
}

/** A result that the author has to fix or answer. */
export interface Doubt {
  kind: "broken" | "gone" | "never-run" | "settings" | "skipped" | "passes-without" | "mutants-survive";
  /** The exact result, in English, for the author. */
  text: string;
  /** The changed files that it is about. */
  files: string[];
  answered: boolean;
}

/** Whether a proof is not worth a line among others: the project has no tests, or the change has no code. */
export function hadNothingToProve({ reason }: Proof): boolean {
  return reason === "no-tests" || reason === "no-code";
}

export interface Answers {
  /** Old tests, fixtures or settings that were changed or removed on purpose. */
  changedTests: { file: string; why: string }[];
  /** Why no test can tell the change from the old code, or from a wrong one. */
  whyUnproven?: string;
}

/** Where a project keeps its instructions for agents. */
export const INSTRUCTION_FILES = ["AGENTS.md", "CLAUDE.md"];

export const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export function tokensOf(usage: Usage): number {
  return usage.input + usage.output + usage.cacheRead + usage.cacheWrite;
}

/** The cost is the sum of the costs that are known. */
export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    ...((a.cost ?? b.cost) !== undefined && { cost: (a.cost ?? 0) + (b.cost ?? 0) }),
  };
}

/** How hard a model reasons. */
export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];
