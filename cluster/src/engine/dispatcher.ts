// The `Worker` that hands a run's jobs to other machines.
import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { aborted } from "node:util";
import {
  type Cluster,
  type ClusterRun,
  DeputantError,
  type Job,
  type JobIo,
  type JobResults,
  maskSecrets,
  maskWithin,
  type TurnJob,
  type TurnLeft,
  type TurnName,
  type Usage,
} from "deputant/internal";
import { saveFiles } from "../files.ts";
import { UNATTENDED } from "../outage.ts";
import { type Reply, type RunName, readIdentity, refOf, turnSchema } from "../protocol.ts";
import { Remote, treeIn } from "../remote.ts";
import { collect, type Ending, type Follower, follow, type Ticket } from "./follow.ts";
import { Records, type TurnTicket } from "./records.ts";
import { writeRequest, writeStart } from "./requests.ts";
import type { Server } from "./server.ts";

/** How many workers one check may be lost with. It may be what brings them down. */
const CHECK_TRIES = 3;
/** Refs are deleted this many at a time, since each push and fetch lists those that are left. */
const SPENT_REFS = 32;

export class Dispatcher implements Cluster {
  readonly #records: Records;
  readonly #name: RunName;
  #start?: Promise<string>;
  #isForgotten = false;
  /** The turns that were out of reach. Asking what they came to would wait as long again. */
  readonly #stuck = new Map<number, unknown>();
  readonly #spent: string[] = [];
  readonly #chores = new Set<Promise<unknown>>();

  constructor(
    private readonly given: ClusterRun,
    private readonly server: Server,
    private readonly address: string,
  ) {
    this.#records = new Records(given.layout);
    this.#name = { project: basename(given.layout.project.root), run: given.run.id };
  }

  run<Kind extends Job["kind"]>(job: Job & { kind: Kind }, io: JobIo): Promise<JobResults[Kind]> {
    return this.#run(job, io) as Promise<JobResults[Kind]>;
  }

  isElsewhere(key: number): boolean {
    return this.#records.ticket(key) !== undefined;
  }

  async forget(): Promise<void> {
    await this.#removeRefs(() => true);
    await Promise.all(this.#records.clear().map((worker) => this.server.tell(worker, "forget", this.#name)));
    this.#isForgotten = true;
  }

  /** Deletes the run's refs, but for those of turns that a resume has yet to collect. */
  async close(): Promise<void> {
    if (!this.#isForgotten) {
      await this.#removeRefs((ref) => {
        const ticket = this.#records.ticket(Number(/\/turn-(\d+)$/.exec(ref)?.[1]));
        return !ticket || ticket.left !== undefined;
      });
    }
    await this.server.close();
  }

  async #removeRefs(which: (ref: string) => boolean): Promise<void> {
    const remote = this.remote(UNATTENDED);
    await Promise.all(this.#chores);
    await remote
      .list(refOf(this.#name.run, "*"))
      .then((refs) => remote.remove([...refs.keys()].filter(which)))
      // They take only room, and the run's next stop tries again.
      .catch(() => undefined);
  }

  remote(io: JobIo): Remote {
    return new Remote(this.given.store.path, this.address, { ...io, timeoutMs: this.given.cluster.timeoutMs });
  }

  async #run(job: Job, io: JobIo): Promise<unknown> {
    switch (job.kind) {
      case "turn":
        return this.#turn(job, this.#records.ticket(job.key) ?? (await this.#sendTurn(job, io)), io);
      case "recover": {
        if (this.#stuck.has(job.key)) throw this.#stuck.get(job.key);
        const ticket = this.#records.ticket(job.key);
        if (!ticket) return this.given.local.run(job, io);
        // The person is cancelling, finishing or revising the run, and has to be able to with no worker left.
        return this.#turn(job, ticket, { ...io, signal: AbortSignal.abort() }, { isFinal: true });
      }
      case "release":
        return this.#release(job.workspace, job.session);
      // Nobody edits a worker's workspace between turns, and nobody knows which worker will get the next job.
      case "snapshot":
      case "warm":
        return null;
      default: {
        // A stopped check has nothing to say, so the engine does not wait for its worker to hear of that.
        const checking = this.#check(job, io);
        await Promise.race([checking, aborted(io.signal, checking)]);
        this.#aside(checking);
        io.signal.throwIfAborted();
        return checking;
      }
    }
  }

  /** A session stays with the worker that holds it. Any other turn starts from the stored work, on any worker. */
  async #sendTurn(job: TurnJob, io: JobIo): Promise<TurnTicket> {
    io.signal.throwIfAborted();
    const holder = this.#records.holderOf(job.workspace);
    const worker = holder?.session === job.session?.id ? holder?.worker : undefined;
    const ticket = { ...(await this.#send(`turn-${job.key}`, job, io, worker)), place: job.place };
    this.#records.saveTicket(job.key, ticket);
    this.#records.savePrompt(job);
    return ticket;
  }

  async #send(name: string, job: Job, io: JobIo, worker?: string): Promise<Ticket> {
    const { run } = this.#name;
    const remote = this.remote(io);
    // The history goes first and once, and stays under this ref for the jobs to build on.
    this.#start ??= writeStart(this.given).then(async (start) => {
      await remote.push(refOf(run, "start"), start);
      return start;
    });
    const request = await writeRequest(this.given, refOf(run, name), job, await this.#start);
    await remote.push(refOf(run, name), request);
    const order = { ...this.#name, name, request, isTurn: job.kind === "turn", continues: worker !== undefined };
    return { order, attempt: 1, worker };
  }

  async #turn(job: TurnName, ticket: TurnTicket, io: JobIo, { isFinal = false } = {}): Promise<TurnLeft | null> {
    if (ticket.left !== undefined) return ticket.left;
    const transcribe = this.#records.transcript(job.key);
    let usage: Usage | undefined;
    const follower = this.#follower(ticket, io, {
      isFinal,
      save: () => this.#records.saveTicket(job.key, ticket),
      hear: (heartbeat) => {
        usage = heartbeat.usage;
        if (usage) io.report({ type: "usage", usage });
        transcribe(heartbeat.lines.map((line) => maskSecrets(line, this.given.secrets)));
      },
    });
    // The server may have forgotten a turn that ended long ago.
    const earlier = ticket.begun ? await collect(ticket, follower) : undefined;
    const ending =
      earlier ??
      (await follow(ticket, follower).catch((error: unknown) => {
        this.#stuck.set(job.key, error);
        throw error;
      }));

    // A resume starts such a turn anew, perhaps with another agent.
    if (ending.kind === "replied" && ending.reply.error) this.#records.saveTicket(job.key);
    const reply = this.#take(ticket, ending, io, job.key);
    const left = reply
      ? await this.#readTurn(job, ticket, reply, io)
      : ending.kind === "lost"
        ? failedTurn(job, ending.reason, usage)
        : null;
    if (left && reply && ticket.worker && !reply.leaving) {
      if (this.#records.holderOf(job.workspace)?.worker !== ticket.worker) this.#release(job.workspace);
      this.#records.setHolder(job.workspace, { worker: ticket.worker, session: left.session.id });
    }
    this.#records.saveTicket(job.key, { ...ticket, left });
    this.#retire(ticket, ending);
    return left;
  }

  async #readTurn(job: TurnName, ticket: TurnTicket, reply: Reply, io: JobIo): Promise<TurnLeft | null> {
    const { store, describe } = this.given;
    const { order, place } = ticket;
    const agent = reply.agent as Parameters<typeof describe>[1] | undefined;
    for (const text of agent ? describe(job.agent, agent) : []) io.report({ type: "notice", text });

    const { success, data } = turnSchema.safeParse(reply.result);
    if (!success) return failedTurn(job, "Its worker's reply cannot be read.");
    if (!data) return null;
    const { end, session, work, ...rest } = data;
    const left: TurnLeft = {
      ...rest,
      end: end.kind === "refused" ? { ...end, message: onWorker(ticket, end.message) } : end,
      session: { ...session, agent: job.agent },
    };
    if (place.kind !== "build") return left;
    if (typeof work !== "object") return { ...left, work: "lost" };
    const tree = await treeIn(store, refOf(order.run, order.name));
    return { ...left, work: { on: place.on, snapshot: { ...work.snapshot, tree } } };
  }

  async #check(job: Job, io: JobIo): Promise<unknown> {
    for (let losses = 0; ; ) {
      io.signal.throwIfAborted();
      const ticket = await this.#send(`${job.kind}-${randomUUID().slice(0, 13)}`, job, io);
      const ending = await follow(ticket, this.#follower(ticket, io));
      this.#retire(ticket, ending);
      io.signal.throwIfAborted();
      const reply = this.#take(ticket, ending, io);
      if (reply?.result) return reply.result;
      if (ending.kind !== "withdrawn" && !reply?.leaving && ++losses === CHECK_TRIES) {
        const reason = ending.kind === "lost" ? ending.reason : "Its worker sent none.";
        throw new DeputantError("worker-failed", `A check gave no result in ${losses} tries. ${reason}`);
      }
    }
  }

  #follower(ticket: Ticket, io: JobIo, own: Partial<Pick<Follower, "isFinal" | "save" | "hear">> = {}): Follower {
    const { store, cluster } = this.given;
    return {
      ...io,
      ...own,
      ...{ store, server: this.server, remote: this.remote(io), timeoutMs: cluster.timeoutMs },
      save: () => {
        own.save?.();
        if (ticket.worker) this.#records.use(ticket.worker);
      },
      hear: (heartbeat) => {
        own.hear?.(heartbeat);
        reportNotices(ticket, heartbeat, io);
      },
    };
  }

  /** Passes on all of a reply but its result, and returns it with this machine's secrets masked. Throws its error. */
  #take(ticket: Ticket, ending: Ending, io: JobIo, key?: number): Reply | undefined {
    const { layout, secrets } = this.given;
    const isGone = ending.kind !== "replied" || ending.reply.leaving;
    if (isGone && ticket.worker) this.#records.dropSessionsOf(ticket.worker);
    if (ending.kind !== "replied") return undefined;
    const reply = maskWithin({ ...ending.reply, files: {} }, secrets);
    saveFiles(layout, ending.reply.files, secrets, key);
    reportNotices(ticket, reply, io);
    if (reply.error) throw new DeputantError(reply.error.code, onWorker(ticket, reply.error.message));
    return reply;
  }

  /** The ref of a job with no reply goes at once, which tells a worker that comes back to stop. */
  #retire({ order }: Ticket, { kind }: Ending): void {
    const count = this.#spent.push(refOf(order.run, order.name));
    if (kind !== "replied" || count >= SPENT_REFS) this.#aside(this.remote(UNATTENDED).remove(this.#spent.splice(0)));
  }

  #release(workspace: string, session?: string): null {
    const holder = this.#records.holderOf(workspace);
    if (!holder) return null;
    this.#records.setHolder(workspace);
    this.#aside(this.server.tell(holder.worker, "release", { ...this.#name, workspace, session }));
    return null;
  }

  /** Only `close` waits for it, and nothing depends on its success. */
  #aside(chore: Promise<unknown>): void {
    const done: Promise<unknown> = chore.catch(() => undefined).finally(() => this.#chores.delete(done));
    this.#chores.add(done);
  }
}

/** It counts against the task as any turn without a result does, and a fresh agent goes on from the stored work. */
function failedTurn({ key, agent }: TurnName, message: string, usage?: Usage): TurnLeft {
  const session = { id: `lost-${key}`, agent, place: "" };
  return { end: { kind: "failed", text: "", message }, session, resumable: false, usage, cwd: "" };
}

function reportNotices(ticket: Ticket, { notices }: Pick<Reply, "notices">, { report }: JobIo): void {
  for (const { text, warning } of notices) report({ type: "notice", text: onWorker(ticket, text), warning });
}

function onWorker({ worker = "" }: Ticket, text: string): string {
  return `On the worker ${readIdentity(worker).name}: ${text}`;
}
