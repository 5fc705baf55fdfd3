import type { RunState } from "../core/state.ts";
import type { Store } from "../store/git/store.ts";
import type { Journal } from "../store/journal.ts";
import type { RunLayout } from "../store/layout.ts";
import type { Role, Usage } from "../vocabulary.ts";
import type { Channel, Job, JobIo, JobResults, Project, Worker } from "../worker/jobs.ts";
import { maskSecrets } from "../worker/sandbox/mask.ts";
import type { Section } from "./prompts/assignment.ts";

/** How soon a request from another process, or a spent limit, is seen. */
export const POLL_MS = 100;

/** What steps work with, for as long as one process drives one run. */
export interface Engine {
  journal: Journal;
  layout: RunLayout;
  worker: Worker;
  /** Absent where the run works in the caller's folder. */
  store?: Store;
  secrets: string[];
  /** The project's own instructions for a role, as they are on the base commit. */
  overrides: Partial<Record<Role, string>>;
  /** What each running turn has used so far, by step. */
  spending: Map<number, Usage>;
  /** The step that is being performed, to which its jobs' progress belongs. */
  step?: number;
  /** Opens a delegate's channel for one turn. `unfinished` names the children that earlier turns left; `close` stops all. */
  openChannel?(turn: {
    id: number;
    token: string;
  }): Promise<Channel & { unfinished: Section[]; close(): Promise<void> }>;
  /** Where runs share `jobs`: a slot for as many of the wanted turns as may start now. */
  takeJobSlots?(wanted: number): Promise<{ release(): void }[]>;
}

/** Hands a job to the worker. Both it and its result go through JSON, as they would to another machine. */
export async function send<Kind extends Job["kind"]>(
  engine: Engine,
  job: Job & { kind: Kind },
  options: Partial<JobIo> & { task?: string } = {},
): Promise<JobResults[Kind]> {
  const { signal = new AbortController().signal, channel, task } = options;
  const { step = 0 } = engine;
  const report: JobIo["report"] = (progress) => {
    if (progress.type === "usage") engine.spending.set(step, progress.usage);
    else if (progress.type === "assigned") {
      engine.journal.append({ type: "step-assigned", id: step, worker: progress.worker });
    } else notice(engine, progress.text, { task, warning: progress.warning });
  };
  const result = await engine.worker.run<Kind>(JSON.parse(JSON.stringify(job)), { signal, report, channel });
  return JSON.parse(JSON.stringify(result));
}

export function storeOf({ store }: Pick<Engine, "store">): Store {
  if (!store) throw new Error("This step needs a repository.");
  return store;
}

export function projectOf({ run, settings }: Pick<RunState, "run" | "settings">): Project {
  const { setup, test, knownFailures, limits } = settings;
  return { base: run.base, setup, test, knownFailures, timeoutMs: limits.commandTimeout };
}

/** A task owns its workspace until it ends. */
export function ownerOf(runId: string, task: string): string {
  return `${runId}/task-${task}`;
}

/** Tells the person once, however often it is noticed. */
export function notice(
  { journal, secrets }: Pick<Engine, "journal" | "secrets">,
  said: string,
  about: { task?: string; warning?: boolean } = {},
): void {
  const text = maskSecrets(said, secrets);
  if (!journal.events.some((event) => event.type === "notice" && event.text === text)) {
    journal.append({ type: "notice", text, ...about });
  }
}
