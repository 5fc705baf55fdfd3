// A git filter that fails in workspaces would show agents the wrong content, or land what it should have encrypted.
import { existsSync } from "node:fs";
import { DeputantError } from "../../errors.ts";
import { fieldsOf, git, tryGit } from "../../store/git/git.ts";
import { lfsFolderOf, lfsObjectPath, lfsPointers } from "../../store/git/lfs.ts";
import type { Repository } from "../../store/git/repository.ts";
import type { Store } from "../../store/git/store.ts";
import type { Pool } from "./pool.ts";
import { filtersIn, readGitSettings } from "./settings.ts";
import type { Workspace } from "./workspace.ts";

/** Tries each filter that the project's files use, in a builder's workspace. A filter may need what `setUp` installs. */
export async function refuseBrokenFilters(
  { store, pool }: { store: Store; pool: Pool },
  commit: string,
  setUp: (workspace: Workspace) => Promise<unknown>,
): Promise<void> {
  const { root } = store.repository;
  const filters = await filtersUsed(store.repository);
  const lfs = filters.find(({ name }) => name === "lfs");
  if (lfs) await refuseMissingContent(store, commit, lfs.paths, lfs.isSetUp);
  const used = filters.map(({ name }) => name);
  if (used.length === 0) return;

  try {
    await pool.warm("build", 1, async (workspace) => {
      await workspace.checkout({ base: commit });
      await setUp(workspace);
      await workspace.tryFilters(used);
    });
  } catch (error) {
    if (!(error instanceof DeputantError) || error.code !== "workspace-failed") throw error;
    throw new DeputantError(
      "git-filter",
      `${root} has files under a git filter (${used.join(", ")}) that does not work in workspaces, ` +
        "which have neither your .git folder nor your keys.\n" +
        `${error.message.slice(error.message.indexOf("\n") + 1).trim()}\n` +
        "Work in a clone that lacks the filter, such as a locked one for git-crypt, or use deputant delegate.",
    );
  }
}

/** The filters that files of the checkout are under. Only LFS counts where it is not set up. */
export async function filtersUsed(
  repository: Repository,
): Promise<{ name: string; paths: string[]; isSetUp: boolean }[]> {
  const configured = filtersIn(await readGitSettings(repository));
  const used = [];
  for (const name of new Set(["lfs", ...configured])) {
    const paths = fieldsOf(await git(repository.root, ["ls-files", "-z", "--", `:(attr:filter=${name})`]));
    if (paths.length > 0) used.push({ name, paths, isSetUp: configured.includes(name) });
  }
  return used;
}

async function refuseMissingContent(store: Store, commit: string, paths: string[], isSetUp: boolean): Promise<void> {
  const { root } = store.repository;
  if (!isSetUp || (await tryGit(root, ["lfs", "version"])).code !== 0) {
    throw new DeputantError(
      "lfs",
      `${root} keeps files in Git LFS, such as ${JSON.stringify(paths[0])}, and Git LFS is not set up here.\n` +
        "Install it, then run: git lfs install && git lfs pull",
    );
  }
  // Someone who has chosen to download only some files has pointers for the rest in their own checkout too.
  for (const source of [[], ["--file", ".lfsconfig"]]) {
    const { stdout } = await tryGit(root, ["config", ...source, "--get-regexp", String.raw`^lfs\.fetch(in|ex)clude$`]);
    if (stdout) return;
  }
  const [folder, pointers] = await Promise.all([lfsFolderOf(store.repository), lfsPointers(store, commit)]);
  const missing = paths.find(
    (path) => pointers.has(path) && !existsSync(lfsObjectPath(folder, pointers.get(path) ?? "")),
  );
  if (missing === undefined) return;
  throw new DeputantError(
    "lfs",
    `${root} lacks the Git LFS content of ${JSON.stringify(missing)}, and workspaces cannot download it.\n` +
      `Get it: git lfs fetch origin ${commit}`,
  );
}
