// The engine's line to the Temporal server, and what it knows of the workers there.
import { randomUUID } from "node:crypto";
import {
  ActivityExecutionAlreadyStartedError,
  type ActivityExecutionDescription,
  ActivityNotFoundError,
  Client,
  Connection,
  isGrpcDeadlineError,
  isGrpcServiceError,
  isRetryableError,
} from "@temporalio/client";
import { awakeNow, DeputantError, messageOf } from "deputant/internal";
import { CALL_MS, connect } from "../connection.ts";
import { Unreachable } from "../outage.ts";
import { type Activities, type Order, QUEUES, readIdentity, VERSION } from "../protocol.ts";

const PING_MS = 5000;
/** An idle worker polls anew each minute, and the server lists one for minutes after it has gone. */
const POLLED_WITHIN_MS = 90_000;
const ACTIVITY_QUEUE = 2;

/** Without a `problem`, some worker of this version is there. */
interface Presence {
  problem?: string;
}

export async function openServer(address: string, timeoutMs: number): Promise<Server> {
  const { connection, namespace } = await connect(address, (options) =>
    // Calls are tried again by `patiently`, which also tells the person.
    Connection.lazy({ ...options, interceptors: [], channelArgs: { "grpc.max_reconnect_backoff_ms": 2000 } }),
  );
  return new Server(new Client({ connection, namespace }), address, timeoutMs);
}

/** Each call tries once, and throws `Unreachable` where another try may succeed. */
export class Server {
  #presence?: Presence & { at: number };
  #looking?: Promise<unknown>;

  constructor(
    private readonly client: Client,
    private readonly address: string,
    private readonly timeoutMs: number,
  ) {}

  /** An id starts one activity, however often it is given. Temporal never repeats it: a turn costs money. */
  start(id: string, taskQueue: string, order: Order): Promise<unknown> {
    const options = {
      ...{ id, taskQueue, args: [order], idReusePolicy: "REJECT_DUPLICATE" as const, retry: { maximumAttempts: 1 } },
      heartbeatTimeout: Math.round(this.timeoutMs / 2),
      // A job has limits of its own. This one only clears away what nobody waits for.
      scheduleToCloseTimeout: "7 days" as const,
    };
    return this.#call(() => this.client.activity.start("job", options), ActivityExecutionAlreadyStartedError);
  }

  /** `undefined` where the server does not know it, as after a restart with no database. */
  describe(id: string): Promise<ActivityExecutionDescription | undefined> {
    const options = { includeHeartbeatDetails: true, includeOutcome: true };
    return this.#call(() => this.client.activity.getHandle(id).describe(options), ActivityNotFoundError);
  }

  /** It fails where the activity has just ended, which the next look at it shows. */
  async cancel(id: string): Promise<boolean> {
    const cancelling = this.#call(() => this.client.activity.getHandle(id).cancel("The run has stopped it."));
    return (await Promise.allSettled([cancelling]))[0].status === "fulfilled";
  }

  /** Resolves as soon as the activity ends, or the server or the signal ends the wait. */
  async waitFor(id: string, signal: AbortSignal): Promise<void> {
    await this.client.withAbortSignal(signal, () => this.client.activity.getHandle(id).result()).catch(() => undefined);
  }

  /** Leaves a worker a chore for whenever it is there. Never rejects: a worker also clears up by itself, later. */
  async tell<Name extends "release" | "forget">(
    worker: string,
    chore: Name,
    ...args: Parameters<Activities[Name]>
  ): Promise<void> {
    await this.#call(() => this.client.activity.start(chore, this.#once(worker, args, 86_400_000))).catch(() => {});
  }

  /** A heartbeat shows as well as a ping that a worker is there. */
  heard(): void {
    this.#presence = { at: awakeNow() };
  }

  /** The latest look for workers, if it is recent. Otherwise it starts another. */
  presence(): Presence | undefined {
    if (this.#presence && awakeNow() - this.#presence.at < Math.min(this.timeoutMs / 2, 10_000)) return this.#presence;
    this.#looking ??= this.lookForWorkers()
      .then((found) => (this.#presence = { ...found, at: awakeNow() }))
      // The caller meets the same outage in its own calls.
      .catch(() => undefined)
      .finally(() => (this.#looking = undefined));
    return undefined;
  }

  async lookForWorkers(): Promise<Presence> {
    const { workflowService, options } = this.client;
    const queue = { namespace: options.namespace, taskQueue: { name: QUEUES.everyone }, taskQueueType: ACTIVITY_QUEUE };
    const listed = await this.#call(() => workflowService.describeTaskQueue(queue));
    const workers = (listed?.pollers ?? [])
      .filter(({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < POLLED_WITHIN_MS)
      .map(({ identity }) => ({ identity: identity ?? "", ...readIdentity(identity ?? "") }));
    const pings = workers
      .filter(({ version }) => version === VERSION)
      .map(({ identity }) => this.#call(() => this.client.activity.execute("ping", this.#once(identity, [], PING_MS))));
    return Promise.any(pings).then(
      () => ({}),
      () => {
        const others = workers.filter(({ version }) => version !== VERSION);
        const named = others.map(({ name, version }) => `${name} has ${version}`).sort();
        const problem =
          others.length > 0
            ? `No worker at ${this.address} has this run's version of deputant, ${VERSION}: ${named.join(", ")}.`
            : `No worker answers at ${this.address}.`;
        return { problem };
      },
    );
  }

  close(): Promise<void> {
    return this.client.connection.close();
  }

  #once(worker: string, args: unknown[], withinMs: number) {
    const taskQueue = QUEUES.own(worker);
    return { id: randomUUID(), taskQueue, args, scheduleToCloseTimeout: withinMs, retry: { maximumAttempts: 1 } };
  }

  /** Resolves to `undefined` on an error of the `expected` class. */
  async #call<T>(call: () => Promise<T>, expected?: new (...args: never[]) => Error): Promise<T | undefined> {
    try {
      return await this.client.withDeadline(Date.now() + CALL_MS, call);
    } catch (error) {
      if (expected && error instanceof expected) return undefined;
      const status = [error, (error as Error).cause].find(isGrpcServiceError);
      const cause = messageOf(status ?? error);
      if (status && (isRetryableError(status) || isGrpcDeadlineError(status))) {
        throw new Unreachable(`The Temporal server at ${this.address} is out of reach.`, cause);
      }
      throw new DeputantError("no-server", `The Temporal server at ${this.address} refuses the run: ${cause}`);
    }
  }
}
