import { rm } from "node:fs/promises";
import { gitFailure, tryGit } from "./git.ts";
import { inStore, type Store } from "./store.ts";

/** A live git holds a lock for milliseconds. One that outlasts this wait was left by a killed process. */
export const LOCK_WAIT = { "core.filesRefLockTimeout": "1000", "core.packedRefsTimeout": "1000" };

/** Points `ref`, a full name under `refs/`, at the commit. */
export function keep(store: Store, ref: string, commit: string): Promise<void> {
  return updateRefs(store, `update ${ref}\0${commit}\0\0`);
}

async function updateRefs(store: Store, input: string): Promise<void> {
  const args = ["update-ref", "-z", "--stdin"];
  const removed = new Set<string>();
  for (;;) {
    const { code, stderr } = await tryGit(store.path, args, inStore(store, { input, config: LOCK_WAIT }));
    if (code === 0) return;
    const stale = /unable to create (?:file )?'?(\/.*\.(?:lock|new))'?: File exists/is.exec(stderr)?.[1];
    if (!stale || removed.has(stale)) throw gitFailure(store.path, args, stderr);
    removed.add(stale);
    await rm(stale, { force: true });
  }
}
