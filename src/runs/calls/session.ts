import { DeputantError } from "../../errors.ts";
import { narrator } from "../../views/narrate.ts";
import type { RunOptions } from "../options.ts";
import type { Run } from "../run.ts";
import { deliver } from "./message.ts";
import { type Call, type Caller, type Job, type Reply, replyOf } from "./reply.ts";

/** What one caller may start and reach. */
export interface Reach {
  delegate(job: Job, signal: AbortSignal): Promise<Run>;
  /** Throws unless the run is this caller's to steer. */
  open(id: string): Promise<Run>;
  /** What a run goes on with, over the options that it remembers. */
  resumption(run: Run): RunOptions;
  /** Is shown each run that this process drives, as it starts or goes on. */
  watch?(run: Run): void;
}

/** Serves one caller, and holds the runs that its calls set going until they stop. */
export class CallSession implements Caller {
  readonly #closing = new AbortController();
  readonly #working = new Set<Promise<unknown>>();
  /** The questions and obstacles that the caller has heard of, which do not end a later wait. */
  readonly #told = new Set<string>();

  constructor(private readonly reach: Reach) {}

  delegate(job: Job, call: Call): Promise<Reply> {
    return this.begin((signal) => this.reach.delegate(job, signal), call);
  }

  /** Sets a run going and waits for it. A plan has a process of its own, and is not waited for. */
  async begin(start: (signal: AbortSignal) => Promise<Run>, call: Call): Promise<Reply> {
    const deadline = Date.now() + (call.patienceMs ?? Number.POSITIVE_INFINITY);
    const stop = new AbortController();
    const cancel = (): void => stop.abort();
    call.signal?.throwIfAborted();
    this.#closing.signal.throwIfAborted();
    call.signal?.addEventListener("abort", cancel);
    const signal = AbortSignal.any([stop.signal, this.#closing.signal]);
    const returned = new AbortController();
    const starting = start(signal);
    this.#hold(starting, returned.signal);
    try {
      const run = await starting;
      this.reach.watch?.(run);
      if (!isPlan(run)) await waitOn(run, { deadline, told: this.#told, progress: call.progress, signal });
      // A run that the call only joined does not go by this signal.
      if (signal.aborted && !isPlan(run) && run.live) await run.cancel();
      return await replyOf(run);
    } finally {
      call.signal?.removeEventListener("abort", cancel);
      returned.abort();
    }
  }

  send(address: string, message: string, call: Call): Promise<Reply> {
    return this.#with(address, async (run, task) => {
      const delivery = await deliver(run, { task, message }, call);
      if ("text" in delivery) return delivery;
      return this.begin((signal) => (delivery.live ? this.reach.open(run.id) : this.#resume(run, signal)), call);
    });
  }

  /** Adds to a run's branch, and waits as for the call that started it. */
  extend(id: string, add: (run: Run, options: RunOptions) => Promise<Run>, call: Call): Promise<Reply> {
    return this.begin(async (signal) => {
      const run = await this.reach.open(id.trim());
      return add(run, { ...this.reach.resumption(run), detach: isPlan(run), signal }).finally(() => run.close());
    }, call);
  }

  output(address: string, wait: boolean, { signal, progress, patienceMs }: Call): Promise<Reply> {
    const deadline = Date.now() + (patienceMs ?? Number.POSITIVE_INFINITY);
    return this.#with(address, async (run) => {
      if (wait) await waitOn(run, { deadline, told: this.#told, progress, signal });
      return replyOf(run);
    });
  }

  stop(address: string): Promise<Reply> {
    return this.#with(address, async (run, task) => {
      const { id } = run;
      if (task !== undefined && run.view().tasks.length > 1) {
        throw new DeputantError(
          "bad-request",
          `One task cannot be stopped alone. To stop them all, give the id ${id}.`,
        );
      }
      const { status } = await run.cancel();
      const text = status === "done" ? `${id} had already finished.` : `Stopped ${id}. Its work so far is kept.`;
      return { kind: "result", id, text };
    });
  }

  /** Stops every run that this process drives for the caller, and waits for that. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#working);
  }

  async #resume(run: Run, signal: AbortSignal): Promise<Run> {
    // It may still be storing the work of a cancel.
    if (run.journal.state.halt) await run.result();
    return run.carryOn({ ...this.reach.resumption(run), detach: isPlan(run), signal });
  }

  /** Lets go of the run once both its call has returned and this process has stopped driving it. */
  #hold(starting: Promise<Run>, returned: AbortSignal): void {
    const callEnded = new Promise((resolve) => returned.addEventListener("abort", resolve));
    const work = starting
      .then(async (run) => {
        await callEnded;
        await run.close();
      })
      // The call reports a failed start, and the journal a later failure.
      .catch(() => undefined)
      .finally(() => this.#working.delete(work));
    this.#working.add(work);
  }

  /** An address is `RUN` or `RUN/TASK`. */
  async #with(address: string, act: (run: Run, task?: string) => Promise<Reply>): Promise<Reply> {
    const [id = "", ...task] = address.trim().split("/");
    const run = await this.reach.open(id);
    try {
      return await act(run, task.join("/") || undefined);
    } finally {
      await run.close();
    }
  }
}

function isPlan(run: Run): boolean {
  return run.journal.state.run.recipe.fromPlan;
}

const POLL_MS = 100;

interface Wait extends Pick<Call, "signal" | "progress"> {
  deadline: number;
  /** What has ended a wait before. This adds to it. */
  told: Set<string>;
}

/** Until the run stops, the wait is ended, or one task needs the caller while others go on. */
async function waitOn(run: Run, { deadline, told, signal, progress }: Wait): Promise<void> {
  const { journal } = run;
  const narrate = narrator();
  const latest = journal.events.flatMap((event) => narrate(event)).at(-1);
  if (latest) progress?.(latest.text);

  for (let seen = journal.events.length, looked = 0; run.live; await journal.changed(POLL_MS)) {
    for (const { text } of journal.events.slice(seen).flatMap((event) => narrate(event))) progress?.(text);
    seen = journal.events.length;
    if (signal?.aborted || Date.now() >= deadline) return;
    if (looked !== seen && journal.state.running.length > 0 && hasNews(run, told)) return;
    looked = seen;
  }
  await run.result();
}

function hasNews(run: Run, told: Set<string>): boolean {
  const { id, tasks } = run.view();
  const before = told.size;
  for (const task of tasks) if (task.question) told.add(`${id}/${task.id}/${task.usage.turns}`);
  return told.size > before;
}
