import { apply, fold } from "../core/apply.ts";
import type { Happening, RunEvent, Started } from "../core/events.ts";
import type { RunState } from "../core/state.ts";
import { DeputantError, messageOf } from "../errors.ts";
import { type Database, openDatabase, type Statement } from "./sqlite.ts";

/** Raise it, and add a migration, for any change to what stored events mean. */
const FORMAT = 1;

/** A run's append-only events, and the state that they come to. Several processes may hold one open. */
export class Journal {
  readonly events: RunEvent[];
  #state: RunState;
  readonly #db: Database;
  readonly #after: Statement;
  readonly #insert: Statement;
  readonly #listeners = new Set<() => void>();

  static create(path: string, started: Started): void {
    const db = openDatabase(path);
    db.exec(`CREATE TABLE events (seq INTEGER PRIMARY KEY, event TEXT NOT NULL); PRAGMA user_version = ${FORMAT}`);
    db.prepare("INSERT INTO events VALUES (1, ?)").run([JSON.stringify({ ...started, at: Date.now() })]);
    db.close();
  }

  constructor(path: string) {
    try {
      this.#db = openDatabase(path);
      this.#db.exec("PRAGMA busy_timeout = 10000");
      const [format = 0] = this.#db.prepare("PRAGMA user_version").raw().get([]) as number[];
      if (format > FORMAT) {
        throw new DeputantError(
          "newer-journal",
          `${path} has format ${format}, and this version of deputant reads up to ${FORMAT}.\nUpgrade deputant to open this run.`,
        );
      }
      this.#db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
      // One row for all events: crossing into SQLite costs far more than parsing does.
      this.#after = this.#db.prepare("SELECT group_concat(event, ',' ORDER BY seq) FROM events WHERE seq > ?").raw();
      this.#insert = this.#db.prepare("INSERT INTO events VALUES (?, ?)");
      this.events = this.#read(0);
      this.#state = fold(this.events);
    } catch (error) {
      if (error instanceof DeputantError) throw error;
      throw new DeputantError("bad-journal", `Cannot read the journal ${path}: ${messageOf(error)}`);
    }
  }

  get state(): RunState {
    return this.#state;
  }

  /** Takes in what has been appended since the last look, and says whether there was anything. */
  catchUp(): boolean {
    const fresh = this.#read(this.events.length);
    for (const event of fresh) {
      this.#state = apply(this.#state, event);
      this.events.push(event);
    }
    if (fresh.length > 0) for (const listener of this.#listeners) listener();
    return fresh.length > 0;
  }

  append(...happenings: Happening[]): void {
    this.decide(() => happenings);
  }

  /** Appends what `choose` returns, with no other process's event between the state that it saw and those. */
  decide(choose: (state: RunState) => Happening[]): void {
    this.#db.exec("BEGIN IMMEDIATE");
    try {
      this.catchUp();
      const at = Date.now();
      for (const [index, happening] of choose(this.#state).entries()) {
        this.#insert.run([this.events.length + index + 1, JSON.stringify({ ...happening, at })]);
      }
      this.#db.exec("COMMIT");
    } catch (error) {
      // SQLite has already rolled back after some errors, such as a full disk.
      if (this.#db.inTransaction) this.#db.exec("ROLLBACK");
      throw error;
    }
    this.catchUp();
  }

  /** Calls the listener whenever this process sees new events, until the returned function is called. */
  listen(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Resolves at the next event that this process sees, or after `ms`: events from other processes need a look. */
  changed(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        stop();
        resolve();
      };
      const timer = setTimeout(done, ms);
      const stop = this.listen(done);
    });
  }

  close(): void {
    this.#db.close();
  }

  #read(after: number): RunEvent[] {
    const [rows] = this.#after.get([after]) as [string | null];
    return JSON.parse(`[${rows ?? ""}]`);
  }
}
