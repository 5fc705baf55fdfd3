import { openRun, type Run } from "../index.ts";

const IDLE_MS = 10_000;

interface Entry {
  run: Run;
  /** Its last decision, which the next one waits for. */
  deciding: Promise<unknown>;
  timer: NodeJS.Timeout;
}

/** Keeps the journals that a page is following open, so that each look reads only what is new. */
export class OpenRuns {
  readonly #entries = new Map<string, Entry>();
  readonly #closing = new AbortController();

  async get(id: string): Promise<Run> {
    return (await this.#entry(id)).run;
  }

  /** One decision at a time for each run: two resumes at once would fight over its lease. */
  async decide<Result>(id: string, act: (run: Run, signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const entry = await this.#entry(id);
    const result = entry.deciding.then(() => act(entry.run, this.#closing.signal));
    entry.deciding = result.catch(() => undefined);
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
