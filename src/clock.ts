// A clock that stands still while the machine sleeps or the process is suspended. Neither counts against any limit.

const TICK_MS = 250;
/** The clock is read every tick, so a gap longer than this means that the process was not running. */
const GAP_MS = 2000;
const clock: { last?: number; slept: number } = { slept: 0 };

/** How long this process has slept since the first call. */
export function sleptMs(): number {
  const now = Date.now();
  if (clock.last === undefined) setInterval(sleptMs, TICK_MS).unref();
  else if (now - clock.last > GAP_MS) clock.slept += now - clock.last;
  clock.last = now;
  return clock.slept;
}

export function awakeNow(): number {
  return Date.now() - sleptMs();
}

/** Calls `expire` after this much waking time, unless the returned function is called first. */
export function awakeTimeout(ms: number, expire: () => void): () => void {
  const deadline = awakeNow() + ms;
  const look = (): void => {
    const left = deadline - awakeNow();
    if (left > 0) timer = setTimeout(look, Math.min(left, TICK_MS));
    else expire();
  };
  let timer = setTimeout(look);
  return () => clearTimeout(timer);
}
