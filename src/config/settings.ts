import type { Role } from "../vocabulary.ts";
import type { Options } from "./schema.ts";

/** What a run goes by, once flags, files and defaults have been merged. */
export interface Settings {
  /** An agent spec for each role. */
  roles: Record<Role, string>;
  /** The names that a task's `Agent:` field may use. */
  agents: Record<string, string>;
  /** Takes the turns of an agent whose provider is paused. */
  fallback?: string;
  test?: string;
  setup?: string;
  jobs: number;
  serial: boolean;
  lookahead: boolean;
  batch: boolean;
  checkpoint?: number;
  allowRed: boolean;
  knownFailures?: boolean;
  lang: "en" | "ja";
  limits: Limits;
  sandbox: {
    enabled: boolean;
    hosts: string[];
    readable: string[];
    writable: string[];
    env: string[];
    files: string[];
  };
  notify?: string;
  /** The project's file as the run read it, which a resume goes by. */
  projectFile?: Options;
}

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

export const DEFAULT_JOBS = 4;

export const DEFAULT_LIMITS: Limits = {
  maxRounds: 5,
  maxFinalRounds: 2,
  maxTokens: 60_000_000,
  maxToolCalls: 300,
  maxTime: 480 * MINUTE,
  turnTimeout: 60 * MINUTE,
  silenceTimeout: 10 * MINUTE,
  commandTimeout: 20 * MINUTE,
};
