import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { sleptMs } from "../clock.ts";
import type { Input, Outcome } from "../core/events.ts";
import { turnsPastLimit, withLiveUsage } from "../core/limits.ts";
import { provesBesideTests } from "../core/need.ts";
import { firstTurns, nextSteps, stepsToStop } from "../core/schedule.ts";
import type { Running, RunState } from "../core/state.ts";
import { type Step, writes } from "../core/steps.ts";
import { findTask } from "../core/tasks.ts";
import { DeputantError, messageOf } from "../errors.ts";
import { fullDisk } from "../store/layout.ts";
import { showLife } from "../store/lease.ts";
import { maskSecrets } from "../worker/sandbox/mask.ts";
import { checkBaseline, checkChange } from "./check.ts";
import { type Engine, POLL_MS, projectOf, send } from "./engine.ts";
import { landTasks, mergeBranch, publishHead, rebaseCandidate } from "./land.ts";
import { recoverTurn, takeTurn } from "./turn.ts";
import { captureByHand } from "./work.ts";

/** Starts the steps that the core asks for and appends their outcomes, until nothing can move. */
export async function drive(engine: Engine, signal?: AbortSignal): Promise<void> {
  const { journal, spending, layout } = engine;
  const active = new Map<number, { stop: AbortController; done: Promise<void> }>();
  const failures: unknown[] = [];
  const live = (): RunState => withLiveUsage(journal.state, spending, Date.now());
  let slept = sleptMs();
  const recordSleepAndCancel = (): void => {
    const before = slept;
    slept = sleptMs();
    if (slept > before) journal.append({ type: "woke", slept: slept - before });
    if (signal?.aborted && !journal.state.halt) journal.append({ type: "cancel" });
  };
  const stop = (steps: Running[]): void => {
    for (const { id } of steps) active.get(id)?.stop.abort();
  };
  const start = (running: Running, slot?: { release(): void }): void => {
    const stopper = new AbortController();
    const done = runStep(engine, running, stopper.signal)
      .finally(() => slot?.release())
      .then((ending) => {
        active.delete(running.id);
        spending.delete(running.id);
        // Ctrl-C also kills the git commands of a step. That is a cancellation, not the step's failure.
        recordSleepAndCancel();
        journal.append(ending);
      })
      .catch((error: unknown) => void failures.push(error));
    active.set(running.id, { stop: stopper, done });
  };

  const over = new AbortController();
  // Each workspace that is warmed up listens to it.
  setMaxListeners(0, over.signal);
  const warming = warmUp(engine, over.signal);
  const stopShowingLife = showLife(layout.lease);
  try {
    // Turns that went on elsewhere while no engine ran. Their keys find them again.
    for (const running of journal.state.running) start(running);
    for (let seen = -1; failures.length === 0; ) {
      recordSleepAndCancel();
      journal.catchUp();
      if (seen !== journal.events.length || active.size === 0) {
        // A turn starts only once it has a slot, so that its wait does not count as running time.
        const slots = await engine.takeJobSlots?.(nextSteps(live()).filter(isTurn).length);
        const last = journal.state.counts.steps;
        try {
          journal.transact(() => startsOrStop(live(), active.size === 0, slots?.length));
          for (const running of journal.state.running) {
            if (running.id > last) start(running, isTurn(running.step) ? slots?.pop() : undefined);
          }
        } finally {
          for (const spare of slots ?? []) spare.release();
        }
        if (!journal.state.active) return;
        // A slot that another run frees adds no event to this journal, so a turn that waits for one is tried at each poll.
        seen = slots && nextSteps(live()).some(isTurn) ? -1 : journal.events.length;
        stop(stepsToStop(journal.state));
      }
      stop(turnsPastLimit(live()));
      await journal.changed(POLL_MS);
    }
    throw failures[0];
  } catch (error) {
    throw fullDisk(layout.root, error) ?? error;
  } finally {
    stopShowingLife();
    stop(journal.state.running);
    over.abort();
    await Promise.all([warming, ...[...active.values()].map(({ done }) => done)]);
  }
}

/**
 * Ends the steps that a dead engine left open. A turn is read from what it left; any other step just runs again.
 * With `goesOn`, turns on other machines stay open, for `drive` to take up.
 */
export async function reconcile(engine: Engine, { goesOn = false } = {}): Promise<void> {
  const { journal } = engine;
  for (const running of journal.state.running) {
    const { step, id } = running;
    if (goesOn && engine.worker.isElsewhere?.(id)) continue;
    const recovered = step.kind === "turn" ? recoverTurn(engine, { ...running, step }) : undefined;
    const outcome = await recovered?.catch((error: unknown) => {
      // Skipping a task is the person's way past a workspace that cannot be read.
      if (!("task" in step && step.task !== undefined && findTask(journal.state, step.task)?.end)) throw error;
    });
    journal.append({ type: "step-ended", id, outcome: outcome ?? { kind: "none" } });
  }
}

/** The steps to start, or the end of the run where nothing runs and nothing can. */
function startsOrStop(state: RunState, idle: boolean, slots = Number.POSITIVE_INFINITY): Input[] {
  const wanted = nextSteps(state);
  if (idle && wanted.length === 0) return [{ type: "stopped" }];
  const waiting = wanted.filter(isTurn).slice(slots);
  const steps = wanted.filter((step) => !waiting.includes(step));
  return steps.map((step, index) => ({
    type: "step-started",
    id: state.counts.steps + index + 1,
    step,
    token: randomUUID(),
  }));
}

function isTurn({ kind }: Step): boolean {
  return kind === "turn";
}

/** A step that throws halts the run and stays open in the journal, so that a resume picks up what it left. */
async function runStep(engine: Engine, running: Running, signal: AbortSignal): Promise<Input> {
  const { id, step } = running;
  const needRoom = (): void => {
    const full = fullDisk(engine.layout.root);
    if (full) throw full;
  };
  // A stopped turn still has work to store. Any other step that was stopped has nothing to say, and has not failed.
  const silenced = (): boolean => signal.aborted && step.kind !== "turn";
  try {
    needRoom();
    const outcome = await perform({ ...engine, step: id }, engine.journal.state, running, signal);
    // Tests that fail on a full disk say nothing of the change.
    if (step.kind !== "turn") needRoom();
    return { type: "step-ended", id, outcome: silenced() ? { kind: "none" } : outcome };
  } catch (cause) {
    if (silenced()) return { type: "step-ended", id, outcome: { kind: "none" } };
    const error = fullDisk(engine.layout.root, cause) ?? cause;
    const code = error instanceof DeputantError ? error.code : "step-failed";
    return { type: "halted", code, message: maskSecrets(messageOf(error), engine.secrets) };
  }
}

async function perform(engine: Engine, state: RunState, running: Running, signal: AbortSignal): Promise<Outcome> {
  const { step, id } = running;
  switch (step.kind) {
    case "turn":
      return takeTurn(engine, state, { ...running, step }, signal);
    case "baseline":
      return checkBaseline(engine, state, signal);
    case "check":
      return checkChange(engine, state, step, signal);
    case "capture":
      return captureByHand(engine, state, id, step.task);
    case "rebase":
      return rebaseCandidate(engine, state, id, step);
    case "merge":
      return mergeBranch(engine, state, id, step);
    case "land":
      return landTasks(engine, state, step, signal);
    case "publish":
      return publishHead(engine, state, step.commit);
    case "wait":
      // A timer stands still while the machine sleeps, and the provider's clock does not.
      while (Date.now() < step.until) await sleep(Math.min(step.until - Date.now(), 30_000), undefined, { signal });
      return { kind: "none" };
  }
}

/**
 * Readies the workspaces of a new run's first tasks: the builders' while the baseline is checked, and those for their
 * checks and reviews while they build. Never rejects: the step that needs a workspace meets its fault and reports it.
 */
async function warmUp(engine: Engine, signal: AbortSignal): Promise<void> {
  const { journal } = engine;
  const { run, head, baseline, settings } = journal.state;
  if (baseline || run.recipe.baseline === "none" || settings.serial) return;
  const job = {
    kind: "warm",
    count: firstTurns(journal.state).filter(writes).length,
    commit: head,
    project: projectOf(journal.state),
  } as const;

  await Promise.allSettled([send(engine, { ...job, of: "build" }, { signal })]);
  while (journal.state.active && !journal.state.baseline && !signal.aborted) await journal.changed(POLL_MS);
  if (journal.state.halt || signal.aborted) return;
  // A proof that starts beside a check needs a workspace of its own.
  const checks = Math.min(
    job.count + Number(settings.sandbox.enabled && provesBesideTests(journal.state)),
    settings.jobs,
  );
  await Promise.allSettled([
    send(engine, { ...job, of: "check", count: checks }, { signal }),
    send(engine, { ...job, of: "review" }, { signal }),
  ]);
}
