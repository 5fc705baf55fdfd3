// `deputant worker`: it polls Temporal's queues, and keeps each activity in touch with its job.
import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { Context } from "@temporalio/activity";
import {
  DefaultLogger,
  NativeConnection,
  type NativeConnectionOptions,
  Runtime,
  Worker,
  type WorkerOptions,
} from "@temporalio/worker";
import {
  acquire,
  type ClusterWorker,
  DeputantError,
  git,
  sandboxProblem,
  stateFolder,
  textIn,
  writeWhole,
} from "deputant/internal";
import { connect } from "../connection.ts";
import { UNATTENDED } from "../outage.ts";
import {
  type Activities,
  identityOf,
  type Order,
  orderSchema,
  QUEUES,
  refOf,
  releaseSchema,
  runSchema,
  WORKER_NAME,
} from "../protocol.ts";
import { locateRemote, Remote } from "../remote.ts";
import { type Host, RunningJob } from "./job.ts";
import { Runs } from "./runs.ts";
import { Slots } from "./slots.ts";

const HEARTBEAT_MS = 1000;
/** How often a job whose activity has timed out looks whether it is still wanted. */
const ORPHAN_MS = 3000;
const EXPIRE_MS = 3_600_000;

export async function serve({ settings, cluster, name = hostname(), signal, progress }: ClusterWorker): Promise<void> {
  if (!WORKER_NAME.test(name)) {
    throw new DeputantError("bad-setting", "--name must be one word of letters, digits, dots and dashes.");
  }
  const problem = settings.sandbox.enabled && (await sandboxProblem());
  if (problem) throw new DeputantError("no-sandbox", problem);
  // `clean` takes "workers" for a project's folder, so no name in it may be one that a project has.
  const folder = join(stateFolder(process.env), "workers", `as-${name}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const lease = await acquire(join(folder, "lease"), 1000);
  if (!lease) {
    throw new DeputantError("already-running", `The worker ${name} is running here.\nGive this one another --name.`);
  }

  try {
    const remote = await locateRemote(cluster.remote, process.cwd());
    const empty = join(folder, "empty.git");
    await git(folder, ["init", "--quiet", "--bare", "--template=", empty]);
    await new Remote(empty, remote, { ...UNATTENDED, timeoutMs: cluster.timeoutMs }).check(refOf("worker", "trial"));

    const { connection, namespace } = await connect(cluster.address, openConnection);
    const runs = new Runs(join(folder, "projects"), settings);
    const expire = (): Promise<void> => runs.expire().catch((error) => progress(`Cannot delete an old run: ${error}`));
    const expiring = setInterval(expire, EXPIRE_MS);
    try {
      await expire();
      const common = { connection, namespace, identity: identityOf(name, keyIn(folder)) };
      const ready = `The worker ${name} takes up to ${settings.jobs} jobs from ${cluster.address}. Ctrl-C stops it.`;
      await poll(common, { settings, remote, runs, signal, progress }, () => progress(ready));
    } finally {
      clearInterval(expiring);
      await runs.close();
      await connection.close();
    }
  } finally {
    lease.release();
  }
}

/** The SDK's runtime keeps the process alive, and ends with its last connection. */
function openConnection(options: NativeConnectionOptions): Promise<NativeConnection> {
  // The command handles signals, and the engine says what the SDK would warn of.
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger("ERROR"),
    telemetryOptions: { logging: { filter: { core: "ERROR", other: "ERROR" }, forward: {} } },
  });
  return NativeConnection.connect(options);
}

/** It outlasts the process, so that a worker which is started again gets its own queue back, with its sessions. */
function keyIn(folder: string): string {
  const file = join(folder, "key");
  const key = textIn(file) ?? randomUUID().slice(0, 8);
  writeWhole(file, key);
  return key;
}

async function poll(common: Partial<WorkerOptions> & { identity: string }, given: Host, ready: () => void) {
  const failed = new AbortController();
  const host = { ...given, signal: AbortSignal.any([given.signal, failed.signal]) };
  const jobs = new Jobs(host);
  const create = (taskQueue: string, activities: Partial<Activities>, more: Partial<WorkerOptions> = {}) =>
    Worker.create({ ...common, taskQueue, activities, maxHeartbeatThrottleInterval: HEARTBEAT_MS, ...more });
  const unused = { type: "fixed-size", numSlots: 2 } as const;
  const shared = (queue: "turns" | "checks"): Promise<Worker> =>
    create(
      QUEUES[queue],
      { job: (order) => jobs.attend(orderSchema.parse(order), { hasSlot: true }) },
      {
        maxConcurrentActivityTaskPolls: 1,
        tuner: {
          activityTaskSlotSupplier: jobs.slots[queue].supplier(),
          ...{ workflowTaskSlotSupplier: unused, localActivityTaskSlotSupplier: unused, nexusTaskSlotSupplier: unused },
        },
      },
    );
  const own: Activities = {
    job: (order) => jobs.attend(orderSchema.parse(order), { hasSlot: false }),
    async release(given) {
      const { workspace, session, ...run } = releaseSchema.parse(given);
      if (!jobs.isAtWorkIn(workspace)) await host.runs.release(run, workspace, session);
    },
    async forget(given) {
      const name = runSchema.parse(given);
      await Promise.all([host.runs.forget(name), jobs.stopWithdrawn(name.run)]);
    },
    ping: async () => {},
  };
  const workers = await Promise.all([
    shared("turns"),
    shared("checks"),
    create(QUEUES.own(common.identity), own, { maxConcurrentActivityTaskExecutions: 1000 }),
    create(QUEUES.everyone, { ping: own.ping }, { maxConcurrentActivityTaskPolls: 1 }),
  ]);

  const running = workers.map((worker) => worker.run().finally(() => failed.abort()));
  const shutDown = (): void => {
    for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
  };
  if (host.signal.aborted) shutDown();
  else ready();
  host.signal.addEventListener("abort", shutDown);
  await Promise.allSettled(running);
  await jobs.ended();
  await Promise.all(running);
}

/** The jobs that are under way. A job outlives its activity, and a later activity can take it up again. */
class Jobs {
  readonly slots: Record<"turns" | "checks", Slots>;
  readonly #running = new Map<string, { job: RunningJob; activities: number }>();

  constructor(private readonly host: Host) {
    // As on one machine, checks do not wait for agents.
    this.slots = { turns: new Slots(host.settings.jobs), checks: new Slots(host.settings.jobs) };
  }

  /** The body of the activity. With `hasSlot`, the SDK holds a slot for as long as it lasts. */
  async attend(order: Order, { hasSlot }: { hasSlot: boolean }): Promise<void> {
    const context = Context.current();
    const slots = this.slots[order.isTurn ? "turns" : "checks"];
    const known = this.#running.get(order.request);
    const entry = known ?? this.#start(order, slots);
    const { job } = entry;
    if (!known && !hasSlot) slots.claimUntil(job.done);
    if (order.stop) job.stop();

    const beat = (): void => context.heartbeat(job.heartbeat());
    const beating = setInterval(beat, HEARTBEAT_MS);
    const cancelled = context.cancelled.catch((error: unknown) => {
      // Any other cause means that the line is lost, which is no reason to stop the work.
      if (!context.cancellationDetails?.cancelRequested && !this.host.signal.aborted) throw error;
      job.stop();
      return job.done;
    });
    entry.activities++;
    try {
      beat();
      await Promise.race([job.done, cancelled]);
    } finally {
      clearInterval(beating);
      entry.activities--;
      if (hasSlot) slots.claimUntil(job.done);
    }
  }

  isAtWorkIn(workspace: string): boolean {
    return [...this.#running.values()].some(({ job }) => job.workspace === workspace);
  }

  stopWithdrawn(run: string): Promise<unknown> {
    const own = [...this.#running.values()].filter(({ job }) => job.order.run === run);
    return Promise.all(own.map(({ job }) => job.stopIfWithdrawn()));
  }

  ended(): Promise<unknown> {
    return Promise.allSettled([...this.#running.values()].map(({ job }) => job.done));
  }

  #start(order: Order, slots: Slots): { job: RunningJob; activities: number } {
    const entry = { job: new RunningJob(order, this.host, slots), activities: 0 };
    this.#running.set(order.request, entry);
    let looking: Promise<void> | undefined;
    const watch = setInterval(() => {
      if (entry.activities === 0) looking ??= entry.job.stopIfWithdrawn().finally(() => (looking = undefined));
    }, ORPHAN_MS);
    void Promise.allSettled([entry.job.done]).then(() => {
      clearInterval(watch);
      this.#running.delete(order.request);
    });
    return entry;
  }
}
