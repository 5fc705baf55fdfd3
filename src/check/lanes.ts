type InLane = <T>(job: (lane: number) => Promise<T>, signal?: AbortSignal) => Promise<T>;

/** Lets `count` jobs run at once, first come first served, and gives each the lowest free number from 1. */
export function createLanes(count: number): InLane {
  const busy = new Set<number>();
  const waiting: ((lane: number) => void)[] = [];

  function enter(signal?: AbortSignal): number | Promise<number> {
    signal?.throwIfAborted();
    for (let lane = 1; lane <= Math.max(count, 1); lane++) {
      if (busy.has(lane)) continue;
      busy.add(lane);
      return lane;
    }
    return new Promise((resolve, reject) => {
      const admit = (lane: number) => {
        signal?.removeEventListener("abort", leave);
        resolve(lane);
      };
      const leave = () => {
        waiting.splice(waiting.indexOf(admit), 1);
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", leave, { once: true });
      waiting.push(admit);
    });
  }

  return async (job, signal) => {
    const lane = await enter(signal);
    try {
      return await job(lane);
    } finally {
      const next = waiting.shift();
      if (next) next(lane);
      else busy.delete(lane);
    }
  };
}
