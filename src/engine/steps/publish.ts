import type { Outcome } from "../../core/events.ts";
import { publish } from "../../git/publish.ts";
import { freeBranchName } from "../../git/repository.ts";
import { type Context, notice, workshopOf } from "../context.ts";

/** Moves the run's branch in the user's repository. One that they have taken over is left to them. */
export async function publishHead(context: Context, commit: string): Promise<Outcome> {
  const { store } = workshopOf(context);
  const wanted = context.journal.state.branch;
  if (!wanted) throw new Error("This run has no branch.");

  let branch = wanted;
  let result = await publish(store, commit, branch, context.journal.state.published);
  if (!result.ok) {
    const warning = result.reason === "moved";
    const why = warning ? "has edits that this run does not take" : "is checked out";
    branch = await freeBranchName(store.repository, wanted, [wanted]);
    result = await publish(store, commit, branch);
    if (!result.ok) throw new Error(`Cannot create the branch ${branch}.`);
    notice(context, `${wanted} ${why}, so it was left alone. The run goes on in ${branch}.`, { warning });
  }
  return { kind: "publish", branch };
}
