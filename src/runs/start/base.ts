import { DeputantError } from "../../errors.ts";
import { importDirty, importHistory } from "../../store/git/history.ts";
import { describeCheckout, type Repository, resolveCommit, tipOf } from "../../store/git/repository.ts";
import { openStore, type Store } from "../../store/git/store.ts";
import { keepReserve, type RunLayout } from "../../store/layout.ts";
import { firstFew } from "../../text.ts";
import type { RunOptions } from "../options.ts";
import { type Project, repositoryOf } from "../project.ts";

interface Starting {
  project: Project;
  options: RunOptions;
  layout: RunLayout;
}

export interface Base {
  store: Store;
  /** The part of a run's info that says where it starts. */
  where: { folder: string; cwd: string; base: string; target?: string };
  /** Uncommitted paths of the user's checkout that the run does not see. */
  leftBehind: string[];
}

/** Brings the commit that the work starts from into the store. */
export async function importBase({ project, options, layout }: Starting): Promise<Base> {
  const repository = repositoryOf(project);
  const { head, branch, dirty, nested } = await describeCheckout(repository);
  const chosen = options.base === undefined ? head : await resolveCommit(repository, options.base);
  if (options.includeDirty && chosen !== head) {
    throw new DeputantError(
      "bad-setting",
      "--include-dirty starts from your checkout, so it cannot go with another --base.",
    );
  }
  const store = await createStore(repository, layout, options.base ?? "HEAD", chosen);
  const base = options.includeDirty && dirty.length > 0 ? await importDirty(store, head) : chosen;
  // Work that starts from another branch belongs on that one, not on the one that happens to be checked out.
  const target = options.base && (await tipOf(repository, options.base)) ? options.base : branch;
  return {
    store,
    where: { folder: repository.root, cwd: project.cwd, base, target },
    leftBehind: options.includeDirty ? nested : dirty,
  };
}

/** A new run's store, with the history of `commit`, which the person named as `base`, and of the main branch. */
export async function createStore(
  repository: Repository,
  layout: RunLayout,
  base: string,
  commit: string,
): Promise<Store> {
  const store = await openStore(repository, layout.store);
  keepReserve(layout.project.reserve);
  await importHistory(store, { base, commit, shared: layout.project.history });
  return store;
}

export function dirtyNotice(paths: string[], { options }: Pick<Starting, "options">): string[] {
  if (paths.length === 0) return [];
  const named = firstFew(paths, 3).join(", ");
  const advice = options.includeDirty
    ? "It lies in a repository of its own: commit it there, and add that as a submodule if it is not one."
    : "To include it, use --include-dirty.";
  return [`Your uncommitted work (${named}) is untouched, and this run does not include it. ${advice}`];
}
