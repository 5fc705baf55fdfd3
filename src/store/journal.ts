import { rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { decide } from "../core/decide.ts";
import type { Input, RunEvent, Started } from "../core/events.ts";
import { evolve, fold } from "../core/evolve.ts";
import type { RunState } from "../core/state.ts";
import { DeputantError, messageOf } from "../errors.ts";
import { isWithin, textIn, writeWhole } from "../files.ts";
import { migrateFormat1 } from "./format-1.ts";
import { fullDisk } from "./layout.ts";
import { type Database, isHeld, openDatabase, type Statement } from "./lease.ts";

/** Raise it, and add a migration, for any change to what stored events mean. */
const FORMAT = 2;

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
      const format = this.#format();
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
      if (format < FORMAT) this.#migrate(path);
      const moves = movesOf(path);
      this.events = this.#read(0).map((event) => withMoves(event, moves));
      this.#state = fold(this.events);
    } catch (error) {
      if (error instanceof DeputantError) throw error;
      // A migration needs room, and its failure does not mean that the journal is damaged.
      const full = fullDisk(dirname(path), error);
      if (full) throw full;
      throw new DeputantError(
        "bad-journal",
        `Cannot read the journal ${path}: ${messageOf(error)}\nTo remove its run for good: deputant clean --remove ${basename(dirname(path))}`,
      );
    }
  }

  get state(): RunState {
    return this.#state;
  }

  /** Takes in what has been appended since the last look, and says whether there was anything. */
  catchUp(): boolean {
    const fresh = this.#read(this.events.length);
    for (const event of fresh) {
      this.#state = evolve(this.#state, event);
      this.events.push(event);
    }
    if (fresh.length > 0) for (const listener of this.#listeners) listener();
    return fresh.length > 0;
  }

  append(...inputs: Input[]): void {
    this.transact(() => inputs);
  }

  /**
   * Appends what `choose` returns and the rulings on it, with no other process's event between the state that it saw
   * and those. An event is applied before it is stored, so one that cannot be applied never reaches the disk.
   */
  transact(choose: (state: RunState) => Input[]): void {
    this.#locked(() => {
      this.catchUp();
      const at = Date.now();
      let state = this.#state;
      let count = this.events.length;
      for (const input of choose(state)) {
        const decided = decide(state, input, at);
        state = decided.state;
        for (const event of decided.events) this.#insert.run([++count, JSON.stringify(event)]);
      }
    });
    this.catchUp();
  }

  /** Calls the listener whenever this process sees new events, until the returned function is called. */
  listen(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Resolves at the next event that this process sees, or after `ms`. Only `catchUp` finds another process's events. */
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
    return JSON.parse(this.#json(after));
  }

  #json(after: number): string {
    const [rows] = this.#after.get([after]) as [string | null];
    return `[${rows ?? ""}]`;
  }

  #format(): number {
    return (this.#db.prepare("PRAGMA user_version").raw().get([]) as number[])[0] ?? 0;
  }

  #locked(write: () => void): void {
    this.#db.exec("BEGIN IMMEDIATE");
    try {
      write();
      this.#db.exec("COMMIT");
    } catch (error) {
      // SQLite has already rolled back after some errors, such as a full disk.
      if (this.#db.inTransaction) this.#db.exec("ROLLBACK");
      throw error;
    }
  }

  /** Keeps a copy of the old events until the new ones are stored. */
  #migrate(path: string): void {
    const copy = `${path}.format-1.json`;
    this.#locked(() => {
      // Another process may have been quicker.
      if (this.#format() === FORMAT) return;
      if (isHeld(join(dirname(path), "lease"))) {
        throw new DeputantError(
          "older-engine",
          `An earlier version of deputant is driving the run in ${dirname(path)}.\nWait for it, or stop its process.`,
        );
      }
      const json = this.#json(0);
      const events = migrateFormat1(json);
      writeWhole(copy, json, { flush: true });
      this.#db.exec(`DELETE FROM events; PRAGMA user_version = ${FORMAT}`);
      for (const [index, event] of events.entries()) this.#insert.run([index + 1, JSON.stringify(event)]);
    });
    rmSync(copy, { force: true });
  }
}

// A journal names folders as they were when its run started. A file beside it lists how they have moved since.

export interface Move {
  from: string;
  to: string;
}

export function recordMove(journal: string, move: Move): void {
  const moves = movesOf(journal);
  if (JSON.stringify(moves.at(-1)) === JSON.stringify(move)) return;
  writeWhole(movesFile(journal), JSON.stringify([...moves, move]), { flush: true });
}

/** The event, with the paths that it names where they are now. */
function withMoves(event: RunEvent, moves: Move[]): RunEvent {
  if (moves.length === 0 || (event.type !== "started" && event.type !== "revised")) return event;
  const now = (path: string): string =>
    moves.reduce((at, { from, to }) => (isWithin(at, from) ? to + at.slice(from.length) : at), path);

  const source = { ...event.source, path: event.source.path && now(event.source.path) };
  if (event.type === "revised") return { ...event, source };
  const { folder, cwd, checkout, gitFolder } = event.run;
  const places = {
    folder: now(folder),
    cwd: now(cwd),
    checkout: checkout && now(checkout),
    gitFolder: gitFolder && now(gitFolder),
  };
  return { ...event, source, run: { ...event.run, ...places } };
}

function movesOf(journal: string): Move[] {
  return JSON.parse(textIn(movesFile(journal)) ?? "[]");
}

function movesFile(journal: string): string {
  return join(dirname(journal), "moves.json");
}
