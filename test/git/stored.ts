import { join } from "node:path";
import { findRepository } from "../../src/git/repository.ts";
import { importCommit, openStore, treeOf } from "../../src/git/store.ts";
import { commitFiles, gitIn, scratch, scratchRepository } from "../support/scratch.ts";

/** A repository with these files, and its store. */
export function storedProject(files = { "a.txt": "a\n" }) {
  return storeOf(scratchRepository(files, "my prøject"));
}

export async function storeOf(root) {
  const repo = await findRepository(root);
  const store = await openStore(repo, join(scratch(), "state", "store.git"));
  const base = gitIn(root, "rev-parse", "HEAD");
  await importCommit(store, base);
  return { root, repo, store, base };
}

/** A change from `base` that only the store holds. A file given as null is deleted. */
export async function changeIn({ store, base }, files) {
  const clone = scratch();
  gitIn(clone, "clone", "-q", "-n", "-c", "user.name=Test", "-c", "user.email=test@example.com", store.path, ".");
  gitIn(clone, "checkout", "-q", base);
  const deleted = Object.keys(files).filter((path) => files[path] === null);
  if (deleted.length > 0) gitIn(clone, "rm", "-q", "--", ...deleted);
  const commit = commitFiles(clone, Object.fromEntries(Object.entries(files).filter(([, text]) => text !== null)));
  gitIn(clone, "--git-dir", store.path, "fetch", "-q", clone, commit);
  return { base, commit, tree: await treeOf(store, commit) };
}
