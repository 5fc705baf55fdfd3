// What the engine keeps in a run's folder about other machines, so that a resume finds its turns and sessions again.
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { type RunLayout, TURN_FILES, type TurnJob, type TurnLeft, textIn, writeWhole } from "deputant/internal";
import type { Ticket } from "./follow.ts";

export interface TurnTicket extends Ticket {
  /** The job that was sent. A resume makes it anew, and may give the same base another id. */
  place: TurnJob["place"];
  /** Once the turn is settled. No later reply changes it. */
  left?: TurnLeft | null;
}

interface Holder {
  worker: string;
  session: string;
}

interface Workers {
  /** Each worker that has had a job of the run. */
  used: string[];
  /** By workspace. */
  holders: Record<string, Holder | undefined>;
}

export class Records {
  readonly #file: string;
  #workers: Workers;

  constructor(private readonly layout: RunLayout) {
    this.#file = join(layout.root, "workers.json");
    this.#workers = read(this.#file) ?? { used: [], holders: {} };
  }

  ticket(key: number): TurnTicket | undefined {
    return read(join(this.layout.turn(key), "ticket.json"));
  }

  saveTicket(key: number, ticket?: TurnTicket): void {
    mkdirSync(this.layout.turn(key), { recursive: true });
    writeWhole(join(this.layout.turn(key), "ticket.json"), ticket ? JSON.stringify(ticket) : "", { flush: true });
  }

  /** For people to read until the reply brings the prompt as the agent got it. */
  savePrompt({ key, prompt }: TurnJob): void {
    writeWhole(join(this.layout.turn(key), TURN_FILES.prompt), prompt);
  }

  /** Returns a function that adds the lines which the turn's transcript lacks. The reply brings the whole of it. */
  transcript(key: number): (lines: string[]) => void {
    const file = join(this.layout.turn(key), TURN_FILES.transcript);
    const seen = new Set(textIn(file)?.split("\n"));
    return (lines) => {
      for (const line of lines.filter((each) => !seen.has(each))) {
        seen.add(line);
        appendFileSync(file, `${line}\n`);
      }
    };
  }

  holderOf(workspace: string): Holder | undefined {
    return this.#workers.holders[workspace];
  }

  setHolder(workspace: string, holder?: Holder): void {
    this.#save({ holders: { ...this.#workers.holders, [workspace]: holder } });
  }

  use(worker: string): void {
    const { used } = this.#workers;
    if (!used.includes(worker)) this.#save({ used: [...used, worker] });
  }

  /** The sessions of a worker that has gone start afresh elsewhere. */
  dropSessionsOf(worker: string): void {
    const kept = Object.entries(this.#workers.holders).filter(([, holder]) => holder?.worker !== worker);
    this.#save({ holders: Object.fromEntries(kept) });
  }

  /** Returns the workers that were used. */
  clear(): string[] {
    const { used } = this.#workers;
    this.#save({ used: [], holders: {} });
    return used;
  }

  #save(change: Partial<Workers>): void {
    this.#workers = { ...this.#workers, ...change };
    writeWhole(this.#file, JSON.stringify(this.#workers));
  }
}

/** Only this class writes these files, and each one whole. */
function read<T>(file: string): T | undefined {
  const text = textIn(file);
  return text ? JSON.parse(text) : undefined;
}
