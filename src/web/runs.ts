// The runs that the dashboard holds open, and its list of them.

import { setImmediate as letOthersRun } from "node:timers/promises";
import { messageOf } from "../errors.ts";
import { listRuns, openRun, type Run } from "../index.ts";
import { type RunRow, runRow, runTree } from "../views/run-list.ts";
import type { RunList, Scope } from "./wire.ts";

const IDLE_MS = 10_000;
const NEWEST = 100;

interface Entry {
  run: Run;
  /** Its last decision, which the next one waits for. */
  deciding: Promise<unknown>;
  /** Its last decision of a kind that may resume it. */
  resuming?: Promise<unknown>;
  timer: NodeJS.Timeout;
}

/** Keeps open the journals that a page is following, so that each request reads only the events that are new. */
export class OpenRuns {
  readonly #entries = new Map<string, Entry>();
  readonly #closing = new AbortController();

  async get(id: string): Promise<Run> {
    await this.settled(id);
    return (await this.#entry(id)).run;
  }

  /**
   * Waits for a resume to finish. While a run is handed to its new process nobody holds its lease, so it would be shown
   * as crashed.
   */
  async settled(id: string): Promise<void> {
    await this.#entries.get(id)?.resuming;
  }

  /** One decision at a time for each run: two resumes at once would fight over its lease. */
  async decide<Result>(
    id: string,
    resumes: boolean,
    act: (run: Run, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const entry = await this.#entry(id);
    const result = entry.deciding.then(() => act(entry.run, this.#closing.signal));
    entry.deciding = result.catch(() => undefined);
    if (resumes) entry.resuming = entry.deciding;
    return result;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([...this.#entries.keys()].map((id) => this.#drop(id)));
  }

  async #entry(id: string): Promise<Entry> {
    const run = this.#entries.get(id)?.run ?? (await openRun(id));
    const entry = this.#entries.get(id) ?? {
      run,
      deciding: Promise.resolve(),
      timer: setTimeout(() => this.#drop(id), IDLE_MS).unref(),
    };
    entry.timer.refresh();
    this.#entries.set(id, entry);
    return entry;
  }

  async #drop(id: string): Promise<void> {
    const entry = this.#entries.get(id);
    this.#entries.delete(id);
    clearTimeout(entry?.timer);
    await entry?.deciding;
    await entry?.run.close();
  }
}

/** Lists the project's runs or, where it has none and no scope is asked for, everyone's. */
export function runLister(open: OpenRuns, cwd?: string): (scope?: Scope) => Promise<RunList> {
  const known = new Map<string, { stamp: string; row: RunRow }>();
  const rowOf = async (run: Run, first: boolean): Promise<RunRow> => {
    await open.settled(run.id);
    const stamp = run.stamp();
    const last = known.get(run.id);
    // A crash changes a run's status without touching its journal.
    const running = last?.row.status === "running";
    if (last?.stamp === stamp && !running) return last.row;
    try {
      // The page goes on to show the newest, so that one stays open too.
      const row = runRow((running || first ? await open.get(run.id) : run).view());
      known.set(run.id, { stamp, row });
      return row;
    } finally {
      await run.close();
      await letOthersRun();
    }
  };

  return async (wanted) => {
    const own = wanted === "all" ? [] : await listRuns({ cwd });
    const scope = wanted ?? (own.length > 0 ? "project" : "all");
    const runs = scope === "all" ? await listRuns({ all: true }) : own;
    const rows: RunRow[] = [];
    const problems: string[] = [];
    for (const run of runs.slice(0, NEWEST)) {
      await rowOf(run, run === runs[0]).then(
        (row) => rows.push(row),
        (error) => problems.push(messageOf(error)),
      );
    }
    return { scope, runs: runTree(rows), older: Math.max(0, runs.length - NEWEST), problems };
  };
}
