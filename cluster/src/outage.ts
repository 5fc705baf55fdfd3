// Waiting for something that is out of reach: the server, the git remote or the workers.
import { setTimeout as sleep } from "node:timers/promises";
import { awakeNow, DeputantError, type JobIo } from "deputant/internal";

/** A failure that may pass by itself. */
export class Unreachable extends DeputantError {
  constructor(
    /** A sentence that stays the same from one try to the next. */
    readonly problem: string,
    detail = "",
  ) {
    super("unreachable", `${problem}\n${detail}`.trim());
  }
}

export interface Waiter extends Pick<JobIo, "signal" | "report"> {
  /** How long a worker may be silent. An outage may last ten times as long, or just as long once the signal has come. */
  timeoutMs: number;
}

/** For what no job waits on, and which so gets the shorter patience. */
export const UNATTENDED: JobIo = { signal: AbortSignal.abort(), report: () => {} };

const QUIET_MS = 3000;
const RETRY_MS = 1000;

export async function patiently<T>(waiter: Waiter, attempt: () => Promise<T>): Promise<T> {
  const since = awakeNow();
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      endure(waiter, error, since);
    }
    await sleep(RETRY_MS);
  }
}

/** Tells the person of an outage that lasts, and throws once it has lasted too long. */
export function endure(
  { signal, report, timeoutMs }: Waiter,
  { code, message, problem }: Unreachable,
  since: number,
): void {
  const lasted = awakeNow() - since;
  if (lasted > QUIET_MS) report({ type: "notice", text: `${problem} The run waits.` });
  if (lasted > timeoutMs * (signal.aborted ? 1 : 10)) {
    throw new DeputantError(code, `${message}\nNothing is lost. Once that is mended: deputant resume`);
  }
}
