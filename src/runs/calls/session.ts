import { DeputantError, hasCode } from "../../errors.ts";
import { narrator } from "../../views/narrate.ts";
import type { RunView, TaskView } from "../../views/view.ts";
import type { RunOptions } from "../options.ts";
import type { Run } from "../run.ts";
import { type Call, type Caller, type DelegateJob, type Reply, replyOf } from "./reply.ts";

/** What one caller may start and reach. */
export interface CallScope {
  delegate(job: DelegateJob, signal: AbortSignal): Promise<Run>;
  /** Throws unless the run is this caller's to steer. */
  open(id: string): Promise<Run>;
  /** The options with which a run is resumed, on top of those that it remembers. */
  resumption(run: Run): RunOptions;
  /** Called with each run that a call starts or resumes. */
  watch?(run: Run): void;
}

/** Serves one caller, and holds the runs that its calls set going until they stop. */
export class CallSession implements Caller {
  readonly #closing = new AbortController();
  readonly #working = new Set<Promise<unknown>>();
  /** The questions and obstacles that the caller has heard of, which do not end a later wait. */
  readonly #told = new Set<string>();

  constructor(private readonly scope: CallScope) {}

  delegate(job: DelegateJob, call: Call): Promise<Reply> {
    return this.begin((signal) => this.scope.delegate(job, signal), call);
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
    this.#closeAfter(starting, returned.signal);
    try {
      const run = await starting;
      this.scope.watch?.(run);
      if (!isPlan(run)) await waitOn(run, { deadline, told: this.#told, progress: call.progress, signal });
      // The signal does not reach a run that another call or process drives, so that one is cancelled here.
      if (signal.aborted && !isPlan(run) && run.live) await run.cancel();
      return await replyOf(run);
    } finally {
      call.signal?.removeEventListener("abort", cancel);
      returned.abort();
    }
  }

  send(address: string, message: string, call: Call): Promise<Reply> {
    return this.#withRun(address, async (run, task) => {
      const delivery = await deliver(run, { task, message }, call);
      if ("text" in delivery) return delivery;
      return this.begin((signal) => (delivery.live ? this.scope.open(run.id) : this.#resume(run, signal)), call);
    });
  }

  /** Adds to a run's branch, and waits as for the call that started it. */
  extend(id: string, add: (run: Run, options: RunOptions) => Promise<Run>, call: Call): Promise<Reply> {
    return this.begin(async (signal) => {
      const run = await this.scope.open(id.trim());
      return add(run, { ...this.scope.resumption(run), detach: isPlan(run), signal }).finally(() => run.close());
    }, call);
  }

  output(address: string, wait: boolean, { signal, progress, patienceMs }: Call): Promise<Reply> {
    const deadline = Date.now() + (patienceMs ?? Number.POSITIVE_INFINITY);
    return this.#withRun(address, async (run) => {
      if (wait) await waitOn(run, { deadline, told: this.#told, progress, signal });
      return replyOf(run);
    });
  }

  stop(address: string): Promise<Reply> {
    return this.#withRun(address, async (run, task) => {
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
    return run.carryOn({ ...this.scope.resumption(run), detach: isPlan(run), signal });
  }

  /** Closes the run once both its call has returned and this process has stopped driving it. */
  #closeAfter(starting: Promise<Run>, returned: AbortSignal): void {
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
  async #withRun(address: string, act: (run: Run, task?: string) => Promise<Reply>): Promise<Reply> {
    const [id = "", ...task] = address.trim().split("/");
    const run = await this.scope.open(id);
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
  /** The questions that have ended a wait before. The wait adds to it. */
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
    if (looked !== seen && journal.state.running.length > 0 && hasNewQuestion(run, told)) return;
    looked = seen;
  }
  await run.result();
}

function hasNewQuestion(run: Run, told: Set<string>): boolean {
  const { id, tasks } = run.view();
  const before = told.size;
  for (const task of tasks) if (task.question) told.add(`${id}/${task.id}/${task.usage.turns}`);
  return told.size > before;
}

/** Either the message is recorded, and the run is live or needs a resume, or there is nothing to wait for. */
type Delivery = { live: boolean } | Reply;

/** A model's words answer or instruct. "approve" and "merge" only put that choice to the person. */
async function deliver(run: Run, sent: { task?: string; message: string }, call: Call): Promise<Delivery> {
  const view = run.view();
  const word = sent.message.trim().toLowerCase().replace(/\.$/, "");
  const asking = view.tasks.filter((task) => task.waitingFor === "answer" && !task.with);
  if (word === "merge" && view.branch && asking.length === 0) return merge(run, view, call);

  const gated = view.tasks.filter((task) => task.question && task.waitingFor !== "answer" && !task.with);
  const task = addressee(view, sent.task, word === "approve" && gated.length > 0 ? gated : asking);
  if (word === "approve" && gated.includes(task)) return approve(run, task, call);
  return run.request({ type: task.waitingFor === "answer" ? "answer" : "tell", task: task.id, text: sent.message });
}

function addressee({ id, tasks }: RunView, named: string | undefined, waiting: TaskView[]): TaskView {
  const likely = waiting.length > 0 ? waiting : tasks;
  const [task, another] = named === undefined ? likely : tasks.filter((each) => each.id === named);
  if (task && !another) return task;
  const ids = likely.slice(0, 20).map((each) => `${id}/${each.id} (${each.title})`);
  const problem = named === undefined ? "has several tasks" : `has no task ${named}`;
  throw new DeputantError("bad-request", `${id} ${problem}. Send the message to one of these ids:\n${ids.join("\n")}`);
}

async function approve(run: Run, { id, title, question }: TaskView, call: Call): Promise<Delivery> {
  const agreed = await call.confirm?.(`Task ${id} of ${run.id}: ${title}\n${question}\nApprove it?`);
  if (agreed) return run.request({ type: "approve", task: id });
  const commands = `deputant approve ${id} --run ${run.id}, then deputant resume --run ${run.id}`;
  return { kind: "question", id: run.id, text: refusal(agreed, "approve it", commands) };
}

async function merge(run: Run, { id, status, branch }: RunView, call: Call): Promise<Reply> {
  if (status !== "done") {
    throw new DeputantError("bad-request", `${id} is ${status}. Only a run that is done is merged.`);
  }
  let agreed: boolean | undefined;
  const approve = async (proposal: string): Promise<boolean> => {
    agreed = await call.confirm?.(`${proposal}\nGo ahead?`);
    return agreed === true;
  };
  try {
    const { finished } = await run.finish("merge", { approve, signal: call.signal });
    return { kind: "result", id, text: `Merged ${branch} into ${finished?.detail}.` };
  } catch (error) {
    if (!hasCode(error, "declined")) throw error;
    return { kind: "question", id, text: refusal(agreed, "merge it", `deputant finish merge --run ${id}`) };
  }
}

function refusal(agreed: boolean | undefined, what: string, commands: string): string {
  return agreed === false
    ? `The person chose not to ${what}. Nothing has changed.`
    : `Only the person can ${what}. Do not run this yourself; ask them to:\n${commands}`;
}
