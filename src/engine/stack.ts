// Commits that show candidates as they would land, ticks included, so that a check there holds at the landing.
import type { RunState } from "../core/state.ts";
import type { Layer } from "../core/steps.ts";
import { taskOf } from "../core/tasks.ts";
import { commitTree, rebase } from "../store/git/commits.ts";
import type { Store } from "../store/git/store.ts";
import { oneLine } from "../text.ts";
import { ticked } from "./plan-file.ts";

/** By the commit below and the candidate. Every task of a stack stands on the same lower layers. */
const made = new WeakMap<Store, Map<string, Promise<string>>>();

/** `head` as it will be once these candidates have landed on it. */
export async function stackOn(
  store: Store,
  state: RunState,
  head: string,
  layers: Omit<Layer, "submitted">[] = [],
): Promise<string> {
  const commits = made.get(store) ?? new Map<string, Promise<string>>();
  made.set(store, commits);
  let top = head;
  for (const layer of layers) {
    const key = JSON.stringify([top, layer.commit, layer.task]);
    const commit = commits.get(key) ?? addLayer(store, state, top, layer);
    commits.set(key, commit);
    top = await commit;
  }
  return top;
}

async function addLayer(store: Store, state: RunState, top: string, layer: Omit<Layer, "submitted">): Promise<string> {
  const { change, conflicts } = await rebase(store, layer, top);
  // Its own builder resolves a conflict. Until then, those above stand on it as it was.
  const { tree, base } = conflicts.length > 0 ? layer : change;
  const message = `Task ${oneLine(layer.task, 60)}, not yet landed`;
  const withTick = await ticked(store, state, taskOf(state, layer.task), tree);
  return commitTree(store, { tree: withTick, parent: base, message });
}
