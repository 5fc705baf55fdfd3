// Seeing one job through, from the order to the reply, whatever fails on the way.
//
// An activity is only the line to a job. When it times out, the worker goes on, and the engine opens another line on
// that worker's own queue. So an outage repeats no work, and only a worker that stays silent is given up.
import { setTimeout as sleep } from "node:timers/promises";
import { awakeNow, DeputantError, parseAs, type Store, storeGit } from "deputant/internal";
import { endure, patiently, Unreachable, type Waiter } from "../outage.ts";
import {
  type Heartbeat,
  heartbeatSchema,
  type Order,
  QUEUES,
  type Reply,
  readIdentity,
  refOf,
  replySchema,
} from "../protocol.ts";
import { type Remote, readMessage } from "../remote.ts";
import type { Server } from "./server.ts";

/** All that it takes to find a job again. */
export interface Ticket {
  order: Omit<Order, "stop" | "timeoutMs">;
  /** Numbers the job's activities. */
  attempt: number;
  /** The only worker that may have it. */
  worker?: string;
  /** That worker has been heard from about it. */
  begun?: boolean;
}

export type Ending =
  | { kind: "replied"; reply: Reply }
  /** As far as is known, it was never begun. */
  | { kind: "withdrawn" }
  | { kind: "lost"; reason: string };

export interface Follower extends Waiter {
  server: Server;
  remote: Remote;
  store: Store;
  /** Gives a silent worker up even where no other could take its place. */
  isFinal?: boolean;
  /** Is called after each change to the ticket. */
  save(): void;
  hear(heartbeat: Heartbeat): void;
}

const POLL_MS = 1000;
/** A job that has been in a queue for this long makes the engine look whether there is any worker. */
const QUEUED_MS = 3000;

export async function follow(ticket: Ticket, follower: Follower): Promise<Ending> {
  return new Following(ticket, follower).toEnd();
}

/** The job's ending, if its ref shows one. */
export async function collect({ order }: Ticket, { remote, store }: Follower): Promise<Ending | undefined> {
  const ref = refOf(order.run, order.name);
  try {
    if (!(await remote.fetch(ref, order.request))) return { kind: "lost", reason: "Its ref left the git remote." };
  } catch (error) {
    if (!(error instanceof DeputantError) || error.code !== "bad-reply") throw error;
    return { kind: "lost", reason: `Git refuses what its worker sent back: ${error.message}` };
  }
  const text = await readMessage(store, ref, "reply");
  if (text === undefined && (await storeGit(store, ["rev-parse", ref])) === order.request) return undefined;
  const reply = parseAs(replySchema, text);
  return reply ? { kind: "replied", reply } : { kind: "lost", reason: "Its worker's reply cannot be read." };
}

class Following {
  /** For how long the server has had no news of the job. Time during which the server was away is left out. */
  #quietMs = 0;
  #lastBeat?: number;
  #aloneSince?: number;
  #named = false;

  constructor(
    private readonly ticket: Ticket,
    private readonly follower: Follower,
  ) {}

  async toEnd(): Promise<Ending> {
    const { ticket, follower } = this;
    for (;;) {
      const end = await this.#attempt();
      if (end === "cancelled" && !ticket.worker) return { kind: "withdrawn" };
      const ending = await collect(ticket, follower);
      if (ending) return ending;
      const { name } = readIdentity(ticket.worker ?? "");
      if (end === "silent") {
        return ticket.begun ? { kind: "lost", reason: `Its worker, ${name}, was lost.` } : { kind: "withdrawn" };
      }
      ticket.attempt++;
      follower.save();
      if (typeof end === "object") throw new DeputantError("worker-failed", `On the worker ${name}: ${end.failure}`);
    }
  }

  /** Starts the ticket's activity unless the server has it, and watches it to its end. */
  async #attempt(): Promise<"ended" | "cancelled" | "silent" | { failure: string }> {
    const { ticket, follower } = this;
    const { server, signal, timeoutMs } = follower;
    const { order, worker, attempt } = ticket;
    const id = `${order.run}/${order.name}/${attempt}`;
    const queue = worker ? QUEUES.own(worker) : order.isTurn ? QUEUES.turns : QUEUES.checks;
    const stop = signal.aborted;
    await patiently(follower, () => server.start(id, queue, { ...order, stop, timeoutMs }));

    const over = new AbortController();
    // An order to stop has to arrive, so it is not cancelled in its queue.
    let isCancelled = false;
    let wake = new AbortController();
    void server.waitFor(id, over.signal).then(() => wake.abort());
    signal.addEventListener("abort", () => wake.abort(), { signal: over.signal });
    try {
      for (;;) {
        wake = new AbortController();
        const seen = await patiently(follower, () => server.describe(id));
        if (!seen) return "ended";
        this.#see(seen.lastWorkerIdentity, heartbeatSchema.safeParse(await seen.getHeartbeatDetails()).data);
        if (seen.status === "CANCELED") return "cancelled";
        if (seen.status === "FAILED") return { failure: (await seen.getOutcomeFailure())?.message ?? "" };
        if (seen.status === "COMPLETED") ticket.begun = true;
        if (seen.status !== "RUNNING") return "ended";

        const mayCancel = !(stop && worker) || seen.runState !== "SCHEDULED";
        if (signal.aborted && !isCancelled && mayCancel) isCancelled = await server.cancel(id);
        if (this.#isGivenUp()) {
          await server.cancel(id);
          return "silent";
        }
        const before = awakeNow();
        await sleep(POLL_MS, undefined, { signal: wake.signal }).catch(() => undefined);
        this.#quietMs += awakeNow() - before;
      }
    } catch (error) {
      // The run is stopping, so a worker that comes later must not find the job in its queue.
      if (!ticket.worker) await server.cancel(id);
      throw error;
    } finally {
      over.abort();
    }
  }

  #see(worker: string | undefined, heartbeat?: Heartbeat): void {
    const { ticket, follower } = this;
    const isNews = heartbeat !== undefined && heartbeat.at !== this.#lastBeat;
    if ((worker && !ticket.worker) || (isNews && !ticket.begun)) {
      Object.assign(ticket, { worker: ticket.worker ?? worker, begun: isNews });
      follower.save();
      this.#quietMs = 0;
    }
    if (worker && !this.#named) follower.report({ type: "assigned", worker: readIdentity(worker).name });
    this.#named ||= worker !== undefined;
    if (!isNews) return;
    // The first one may be as old as the engine's absence.
    if (this.#lastBeat !== undefined) follower.server.heard();
    this.#lastBeat = heartbeat.at;
    this.#quietMs = 0;
    this.#aloneSince = undefined;
    follower.hear(heartbeat);
  }

  /** A silent worker is given up only while another could take its place. With none, waiting costs nothing. */
  #isGivenUp(): boolean {
    const { ticket, follower } = this;
    const isSilent = ticket.worker !== undefined && this.#quietMs > follower.timeoutMs;
    if (!isSilent && (ticket.worker || this.#quietMs < QUEUED_MS)) return false;
    if (isSilent && follower.isFinal) return true;
    const presence = follower.server.presence();
    if (presence?.problem) {
      this.#aloneSince ??= awakeNow() - this.#quietMs;
      endure(follower, new Unreachable(presence.problem), this.#aloneSince);
    } else if (presence && this.#aloneSince !== undefined) {
      // Workers that were cut off together do not all come back in the same second.
      this.#aloneSince = undefined;
      this.#quietMs = 0;
    } else if (presence) return isSilent;
    return false;
  }
}
