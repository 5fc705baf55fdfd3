import type { Agent, Turn } from "../agents/agent.ts";
import type { Checker } from "../check/checker.ts";
import type { Store } from "../git/store.ts";
import type { Pool } from "../git/workspace/pool.ts";
import type { Journal } from "../journal/journal.ts";
import type { RunLayout } from "../journal/layout.ts";
import type { Input } from "../prompts/assignment.ts";
import { maskSecrets } from "../sandbox/mask.ts";
import type { Access, Sandbox } from "../sandbox/sandbox.ts";
import type { Role, Usage } from "../vocabulary.ts";

/** What steps work with, for as long as one process drives one run. */
export interface Context {
  journal: Journal;
  layout: RunLayout;
  sandbox: Sandbox;
  /** By spec. */
  agents: Map<string, Agent>;
  secrets: string[];
  /** Absent where the run works in the caller's folder. */
  repository?: Workshop;
  /** The project's own instructions for a role, as they are on the base commit. */
  overrides: Partial<Record<Role, string>>;
  /** By task: the tree that was last ticked and what that gave, which a landing on the same base needs again. */
  ticks: Map<string, { from: string; to: string }>;
  /** What each running turn has used so far, by step. */
  spending: Map<number, Usage>;
  openChannel?: ChannelOpener;
  /** Where runs share `jobs`: waits until an agent may start. `undefined` if the signal ended the wait. */
  takeJobSlot?(signal: AbortSignal): Promise<{ release(): void } | undefined>;
}

/** Opens the way by which a delegate hands work on, for one turn. */
export type ChannelOpener = (context: Context, turn: { id: number; token: string }) => Promise<Channel>;

export interface Workshop {
  store: Store;
  pool: Pool;
  checker: Checker;
}

export interface Channel {
  mcp: NonNullable<Turn["mcp"]>;
  access: Access;
  /** For the prompt: the children that earlier turns left unfinished. */
  inputs: Input[];
  /** The listener is given all that children have used during this turn, whenever that grows. */
  onUsage(listener: (usage: Usage) => void): void;
  /** Stops whatever was started through it. */
  close(): Promise<void>;
}

export function workshopOf({ repository }: Context): Workshop {
  if (!repository) throw new Error("This step needs a repository.");
  return repository;
}

/** A task owns its workspace until it ends. */
export function ownerOf(runId: string, task: string): string {
  return `${runId}/task-${task}`;
}

/** Tells the person once, however often it is noticed. */
export function notice(
  { journal, secrets }: Pick<Context, "journal" | "secrets">,
  said: string,
  about: { task?: string; warning?: boolean } = {},
): void {
  const text = maskSecrets(said, secrets);
  if (!journal.events.some((event) => event.type === "notice" && event.text === text)) {
    journal.append({ type: "notice", text, ...about });
  }
}

/** Only the person can widen the sandbox, so they hear of what it denied, and of the setting that would allow it. */
export function reportDenials(context: Context, denials: string[], task?: string): void {
  for (const denial of denials.slice(0, 5)) notice(context, denial, { task });
}
