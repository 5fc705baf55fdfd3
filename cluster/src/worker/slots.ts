// A worker's `--jobs`. Work comes from a queue that all workers share and from the worker's own, and counts alike.
import { EventEmitter, once } from "node:events";
import type { ActivitySlotInfo, CustomSlotSupplier } from "@temporalio/worker";

export class Slots {
  /** Polls of the shared queue, with the jobs that they brought, and all other jobs. */
  #claimed = 0;
  #running = 0;
  readonly #events = new EventEmitter().setMaxListeners(0);

  constructor(private readonly size: number) {}

  /** Lets the SDK poll the shared queue only while there is room, so that a busy worker leaves jobs to idle ones. */
  supplier(): CustomSlotSupplier<ActivitySlotInfo> {
    return {
      type: "custom",
      reserveSlot: async (_, signal) => {
        while (this.#claimed >= this.size) await once(this.#events, "freed", { signal });
        this.#claimed++;
        return {};
      },
      tryReserveSlot: () => null,
      markSlotUsed: () => {},
      releaseSlot: () => this.#unclaim(),
    };
  }

  /** Counts a job for which the SDK holds no slot. */
  claimUntil(done: Promise<unknown>): void {
    this.#claimed++;
    void Promise.allSettled([done]).then(() => this.#unclaim());
  }

  /** The limit itself: a poll that is under way can still bring one job too many. A stopped job starts nothing, so it need not wait. */
  async run<T>(signal: AbortSignal, job: () => Promise<T>): Promise<T> {
    while (this.#running >= this.size && !signal.aborted) await once(this.#events, "freed", { signal }).catch(() => {});
    this.#running++;
    try {
      return await job();
    } finally {
      this.#running--;
      this.#events.emit("freed");
    }
  }

  #unclaim(): void {
    this.#claimed--;
    this.#events.emit("freed");
  }
}
