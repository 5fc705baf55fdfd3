import type { Store } from "../store/git/store.ts";
import type { RunLayout } from "../store/layout.ts";
import type { Role } from "../vocabulary.ts";
import type { Agent } from "./agents/agent.ts";
import { type Checker, createChecker } from "./check/checker.ts";
import type { Project } from "./jobs.ts";
import type { Sandbox } from "./sandbox/sandbox.ts";
import type { Pool } from "./workspace/pool.ts";

/** What a machine's owner gives a worker for one run. No job can change any of it. */
export interface Machine {
  layout: RunLayout;
  sandbox: Sandbox;
  /** The agents that are open, by their spec, such as `claude:sonnet`. */
  agents: Map<string, Agent>;
  secrets: string[];
  /** The MCP servers and skills of each role. */
  tools?: Partial<Record<Role, OwnTools>>;
  /** A checker for each `Project`. It is kept, since it remembers what it has detected and which checks are running. */
  checkers: Map<string, Checker>;
  /** How many checks may run at once. */
  concurrency: number;
  /** Absent where the run works in the caller's folder. */
  repository?: { store: Store; pool: Pool };
  /** The caller's folder, what may be read around it, and which of its settings files may be written. */
  folder: { path: string; readable: string[]; writable: string[] };
}

/** What the person's settings give one role. */
export interface OwnTools {
  /** `command` is for a shell. */
  servers: { name: string; command: string; env: Record<string, string> }[];
  skills: Skill[];
}

export interface Skill {
  name: string;
  description: string;
  /** Its SKILL.md, with no link on the way. */
  file: string;
}

export function repositoryOf({ repository }: Machine): NonNullable<Machine["repository"]> {
  if (!repository) throw new Error("This job needs a repository.");
  return repository;
}

export function checkerFor(machine: Machine, project: Project): Checker {
  const { sandbox, layout, secrets, concurrency, checkers } = machine;
  const key = JSON.stringify(project);
  const ofRun = { ...repositoryOf(machine), sandbox, secrets, concurrency, runId: layout.id, logFolder: layout.checks };
  const checker = checkers.get(key) ?? createChecker({ ...project, ...ofRun });
  checkers.set(key, checker);
  return checker;
}
