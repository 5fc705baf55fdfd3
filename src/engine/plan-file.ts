import { changedFiles } from "../git/diff.ts";
import { readFileAt } from "../git/objects.ts";
import { movedPlan } from "../plan/tick.ts";
import { type Context, workshopOf } from "./context.ts";

export interface PlanFile {
  path: string;
  text: string;
}

/** A tracked plan as a tree holds it: at its own path, or where a task has moved it. */
export async function planIn(context: Context, tree: string): Promise<PlanFile | undefined> {
  const { store } = workshopOf(context);
  const { source, run } = context.journal.state;
  if (!source.tracked) return undefined;
  const read = async (path?: string) => {
    const text = path && (await readFileAt(store, tree, path));
    return path && text ? { path, text } : undefined;
  };
  const unmoved = await read(source.tracked);
  if (unmoved) return unmoved;
  const added = (await changedFiles(store, run.base, tree)).filter(({ status }) => status === "added");
  return read(
    movedPlan(
      source.tracked,
      added.map(({ path }) => path),
    ),
  );
}
