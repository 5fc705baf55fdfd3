import type { Options } from "../config/schema.ts";
import type { Agent } from "../worker/agents/agent.ts";

export interface Place {
  /** The folder to act in. The default is the process's own. */
  cwd?: string;
}

/** A file, its text, or the number or address of an issue on GitHub. `name` stands for the text in messages. */
export type TextInput = { path: string } | { text: string; name?: string } | { issue: number | string };

/** Every setting, which counts here as a flag does, and what only a caller can give. */
export interface RunOptions extends Options, Place {
  /** The commit to start from. The default is `HEAD`. */
  base?: string;
  /** Starts from the checkout as it is, uncommitted work included. */
  includeDirty?: boolean;
  /** Drives the run in a process of its own, which outlives this one. */
  detach?: boolean;
  /** Cancels the run. A resume continues it. */
  signal?: AbortSignal;
  /** Agents of your own, which any setting can then name. */
  customAgents?: Record<string, Agent>;
  /** Counts its agents against one `jobs` with the project's other runs that set this, as the tools' runs do. */
  shareJobs?: boolean;
}

export interface PlanOptions extends RunOptions {
  /** Runs only these tasks. */
  only?: string[];
  /** Runs the optional tasks too. */
  optional?: boolean;
  /** Whether agents may read documents that the plan names and that are not the repository's to share. */
  allowOutside?: boolean | ((paths: string[]) => Promise<boolean>);
  /** For a resume: takes `deputant.json` as it is now, in place of the copy that the run started with. */
  reloadSettings?: boolean;
}

export interface AmendOptions extends RunOptions {
  /** Adds the pull request's failed checks, and the open comments of people with write access. The text may then be empty. */
  fromPr?: boolean;
}

export interface SyncOptions extends RunOptions {
  /** The branch to merge in, which becomes the run's target. The default is its target so far. */
  branch?: string;
}

export interface FinishOptions {
  /** For `merge` and `pr`: the branch to merge into. The default is the one that the run started on. */
  into?: string;
  /** For `merge` and `pr`: takes what has landed although the run is not done. */
  unfinished?: boolean;
  /** For `discard`: the word "discard", as the person typed it. */
  confirm?: string;
  /** For `merge` and `pr`: is told the target and the exact commits before anything changes, and stops it with `false`. */
  approve?(proposal: string): boolean | Promise<boolean>;
  signal?: AbortSignal;
}

/** The settings among a caller's options. */
export function flagsOf(options: PlanOptions): Record<string, unknown> {
  const { cwd, base, includeDirty, detach, signal, customAgents, shareJobs, ...others } = options;
  const { only, optional, allowOutside, reloadSettings, ...flags } = others;
  return Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== undefined));
}
