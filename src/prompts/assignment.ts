import type { Decision } from "../core/state.ts";
import type { Role } from "../vocabulary.ts";

/** All that a prompt says. A follow-up to a session that remembers leaves out what it has been told. */
export interface Assignment {
  role: Role;
  /** Whether the session already holds the role's instructions, the context and the goal. */
  followUp: boolean;
  context: string;
  documents: { name: string; path: string }[];
  goal: { heading: string; setting: string; text: string }[];
  /** Allowed paths and tools, the budget, and when to stop. */
  rules: string[];
  decisions: Decision[];
  /** To be treated as data. */
  inputs: Input[];
  now: Partial<
    Record<"account" | "takeOver" | "goOn" | "moved" | "conflicts" | "fix" | "failingTests" | "reReview", boolean>
  >;
  /** Why the last turn, or the last try at this review, came to nothing. */
  setback?: string;
  misfire?: string;
  /** The coordinator writes instructions for a replacement, rather than an answer. */
  instruct: boolean;
  mayDelegate: boolean;
  japanese: boolean;
  token: string;
}

export interface Input {
  label: string;
  text: string;
}

/** What the engine found out for a turn, beyond what the run's state holds. */
export interface Material {
  token: string;
  followUp: boolean;
  mayDelegate: boolean;
  /** Moving the work onto what has landed left conflicts to resolve. */
  conflicts: boolean;
  /** Prepared diffs, and what happened while the workspace was made ready. */
  inputs: Input[];
}
