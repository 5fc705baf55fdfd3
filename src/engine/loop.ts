import { randomUUID } from "node:crypto";
import type { Happening } from "../core/events.ts";
import { nextSteps, stepsToStop } from "../core/schedule.ts";
import type { Running } from "../core/state.ts";
import { DeputantError, messageOf } from "../errors.ts";
import { fullDisk } from "../journal/disk.ts";
import { showLife } from "../journal/lease.ts";
import { maskSecrets } from "../sandbox/mask.ts";
import type { Context } from "./context.ts";
import { perform } from "./perform.ts";
import { warmUp } from "./warm-up.ts";
import { withSpending } from "./watch.ts";

/** How soon a request from another process is seen. */
const POLL_MS = 100;

interface Active {
  stop: AbortController;
  done: Promise<void>;
}

/** Asks the core, starts steps and appends what they come to, until nothing can move. */
export async function drive(context: Context, signal?: AbortSignal): Promise<void> {
  const { journal } = context;
  const active = new Map<number, Active>();
  const failures: unknown[] = [];

  const heed = (): void => {
    if (signal?.aborted && !journal.state.halt) journal.append({ type: "cancel" });
  };

  const over = new AbortController();
  const warming = warmUp(context, over.signal);

  const start = (running: Running): void => {
    const stop = new AbortController();
    const done = settle(context, running, stop.signal)
      .then((ending) => {
        active.delete(running.id);
        context.spending.delete(running.id);
        // Ctrl-C also kills the git commands of a step. That is a cancellation, not the step's failure.
        heed();
        journal.append(ending);
      })
      .catch((error: unknown) => void failures.push(error));
    active.set(running.id, { stop, done });
  };

  const stopShowingLife = showLife(context.layout.lease);
  try {
    for (let seen = -1; failures.length === 0; ) {
      heed();
      journal.catchUp();
      if (seen !== journal.events.length || active.size === 0) {
        const last = journal.state.counts.steps;
        journal.decide(() => nextEvents(context, active.size === 0));
        if (!journal.state.active) return;
        seen = journal.events.length;
        for (const running of journal.state.running) if (running.id > last) start(running);
        for (const { id } of stepsToStop(journal.state)) active.get(id)?.stop.abort();
      }
      await journal.changed(POLL_MS);
    }
    throw failures[0];
  } catch (error) {
    throw fullDisk(context.layout.root, error) ?? error;
  } finally {
    stopShowingLife();
    for (const { stop } of active.values()) stop.abort();
    over.abort();
    await Promise.all([warming, ...[...active.values()].map(({ done }) => done)]);
  }
}

function nextEvents(context: Context, idle: boolean): Happening[] {
  const state = withSpending(context);
  const steps = nextSteps(state);
  if (idle && steps.length === 0) return [{ type: "stopped" }];
  return steps.map((step, index) => ({
    type: "step-started",
    id: state.counts.steps + index + 1,
    step,
    token: randomUUID(),
  }));
}

/** A step that throws halts the run and stays open in the journal, so that a resume picks up what it left. */
async function settle(context: Context, running: Running, signal: AbortSignal): Promise<Happening> {
  const { root } = context.layout;
  const needRoom = (): void => {
    const full = fullDisk(root);
    if (full) throw full;
  };
  try {
    needRoom();
    const outcome = await perform(context, running, signal);
    // Tests that fail on a full disk say nothing of the change.
    if (outcome.kind !== "turn") needRoom();
    return { type: "step-ended", id: running.id, outcome };
  } catch (cause) {
    const error = fullDisk(root, cause) ?? cause;
    const code = error instanceof DeputantError ? error.code : "step-failed";
    return { type: "halted", code, message: maskSecrets(messageOf(error), context.secrets) };
  }
}
