import { z } from "zod";
import { DeputantError, messageOf } from "../errors.ts";
import type { Run } from "../index.ts";
import { decisionSchema } from "./wire.ts";

/** Carries out what the person chose. A decision about a task sets a stopped run going again. */
export async function decide(run: Run, body: unknown, signal: AbortSignal): Promise<void> {
  const { data: decision, error } = decisionSchema.safeParse(body);
  if (!decision) throw new DeputantError("bad-request", `That is no decision:\n${z.prettifyError(error)}`);

  if (decision.type === "cancel") await run.cancel();
  else if (decision.type === "resume") await run.resume({ detach: true });
  else if (decision.type === "finish") await run.finish(decision.how, { ...decision, signal });
  else if (!run.request(decision).live) {
    await run.carryOn({ detach: true }).catch((cause) => {
      throw new DeputantError(
        "not-resumed",
        `Your decision is recorded, but the run cannot go on.\n${messageOf(cause)}`,
      );
    });
  }
}
