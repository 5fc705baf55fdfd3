import { rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { importCommit } from "../../src/store/git/history.ts";
import { treeOf } from "../../src/store/git/objects.ts";
import { findRepository } from "../../src/store/git/repository.ts";
import { openStore } from "../../src/store/git/store.ts";
import { commitFiles, gitIn, scratch, scratchRepository, writeFiles } from "../support/scratch.ts";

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
  gitIn(clone, "fetch", "-q", "origin", base);
  gitIn(clone, "checkout", "-q", base);
  const deleted = Object.keys(files).filter((path) => files[path] === null);
  if (deleted.length > 0) gitIn(clone, "rm", "-q", "--", ...deleted);
  const commit = commitFiles(clone, Object.fromEntries(Object.entries(files).filter(([, text]) => text !== null)));
  gitIn(clone, "--git-dir", store.path, "fetch", "-q", clone, commit);
  return { base, commit, tree: await treeOf(store, commit) };
}

/** Global git settings that would change a result if they applied, for the rest of the test. */
export function useAwkwardSettings() {
  const settings = `[diff]\nnoprefix\nexternal = false\n[color]\nui = always\n[core]\nautocrlf\nbigFileThreshold = 1
    [merge]\ndefault = union\nautoStash\nverifySignatures\nff = false\n[safe]\nbareRepository = explicit
    [fetch]\nprune\npruneTags\n[protocol]\nversion = 0\n[protocol "file"]\nallow = never\n`;
  const files = { ".gitconfig": settings, ".config/git/attributes": "* -diff merge=union\n" };
  writeFiles(homedir(), files);
  onTestFinished(() => {
    for (const path of Object.keys(files)) rmSync(join(homedir(), path));
  });
}
