import { setTimeout as sleep } from "node:timers/promises";
import type { Outcome } from "../core/events.ts";
import type { Running } from "../core/state.ts";
import { rebase } from "../git/commits.ts";
import { keep } from "../git/refs.ts";
import { type Context, workshopOf } from "./context.ts";
import { captureByHand } from "./steps/capture.ts";
import { checkBaseline, checkChange } from "./steps/check.ts";
import { land } from "./steps/land.ts";
import { publishHead } from "./steps/publish.ts";
import { takeTurn } from "./steps/turn.ts";

export async function perform(context: Context, running: Running, signal: AbortSignal): Promise<Outcome> {
  const { step, id } = running;
  // A stopped turn still has work to store, so it sees to its own ending.
  if (step.kind === "turn") {
    const slot = await context.takeJobSlot?.(signal);
    if (context.takeJobSlot && !slot) return { kind: "none" };
    return takeTurn(context, { ...running, step }, signal).finally(() => slot?.release());
  }
  try {
    const outcome = await performOther(context, id, step, signal);
    // A command that was stopped has not failed.
    return signal.aborted ? { kind: "none" } : outcome;
  } catch (error) {
    if (signal.aborted) return { kind: "none" };
    throw error;
  }
}

async function performOther(
  context: Context,
  id: number,
  step: Exclude<Running["step"], { kind: "turn" }>,
  signal: AbortSignal,
): Promise<Outcome> {
  switch (step.kind) {
    case "baseline":
      return checkBaseline(context, signal);
    case "check":
      return checkChange(context, step, signal);
    case "capture":
      return captureByHand(context, id, step.task);
    case "rebase": {
      const { store } = workshopOf(context);
      const rebased = await rebase(store, step.change, step.onto);
      await keep(store, `${context.layout.refs}/steps/${id}`, rebased.change.commit);
      return { kind: "rebase", ...rebased };
    }
    case "land":
      return land(context, step, signal);
    case "publish":
      return publishHead(context, step.commit);
    case "wait":
      // A timer stands still while the machine sleeps, and the provider's clock does not.
      while (Date.now() < step.until) await sleep(Math.min(step.until - Date.now(), 30_000), undefined, { signal });
      return { kind: "none" };
  }
}
