// Copying the user's work into the store.
import { commitTree } from "./commits.ts";
import { FETCH, LOCAL_TRANSPORT } from "./fetch.ts";
import { git } from "./git.ts";
import { treeOf } from "./objects.ts";
import { keep } from "./refs.ts";
import { readStatus } from "./status.ts";
import { PLAIN_INDEX, type Store, withScratchIndex, withStoreObjects } from "./store.ts";

/** The message of the commit that `importDirty` makes. */
export const UNCOMMITTED_WORK = "Uncommitted work";

/** Copies a commit that work will start from, with its history, and keeps it under a ref. */
export async function importCommit(store: Store, commit: string): Promise<void> {
  // The user's settings stay on, because they say whether git may read a repository that someone else owns.
  await git(store.path, [...FETCH, "--update-shallow", "--", store.repository.commonDir, commit], {
    env: { GIT_DIR: store.path },
    config: LOCAL_TRANSPORT,
  });
  await keep(store, `refs/imported/${commit}`, commit);
}

/** A commit on `head`, which is already imported, that holds the checkout as it is now; `head` if that is clean. */
export async function importDirty(store: Store, head: string): Promise<string> {
  const { root } = store.repository;
  const { entries } = await readStatus(root);
  if (entries.length === 0) return head;

  const tree = await withScratchIndex(async (env) => {
    const run = (args: string[], input?: string) =>
      git(root, args, withStoreObjects(store, { env, input, config: PLAIN_INDEX }));
    const update = (flags: string[], some: typeof entries) =>
      run(["update-index", ...flags, "-z", "--stdin"], some.map(({ path }) => `${path}\0`).join(""));
    // A file that the user stopped tracking may still be on disk, ignored.
    const isDeleted = ({ state }: { state: string }) => /^1 (D.|.D)/.test(state);
    const present = entries.filter((entry) => !isDeleted(entry));

    await run(["read-tree", head]);
    if (present.length < entries.length) await update(["--force-remove"], entries.filter(isDeleted));
    await update(["--add", "--remove", "--replace"], present);
    return run(["write-tree"]);
  });
  if (tree === (await treeOf(store, head))) return head;

  const commit = await commitTree(store, { tree, parent: head, message: UNCOMMITTED_WORK });
  await keep(store, `refs/imported/${commit}`, commit);
  return commit;
}
