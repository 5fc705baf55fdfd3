// The few types that folders which otherwise know nothing of each other have in common.

export type Role =
  | "builder"
  | "spec"
  | "quality"
  | "final"
  | "compliance"
  | "coordinator"
  | "sequencer"
  | "planner"
  | "reviewer"
  | "delegate";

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

/** A change in the store: the difference from `base` to `commit`, whose only parent it is. */
export interface Change {
  base: string;
  commit: string;
  tree: string;
}
