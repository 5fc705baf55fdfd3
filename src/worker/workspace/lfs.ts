// LFS content on its way into and out of a workspace. Git LFS itself runs in the sandbox, and downloads nothing.
import { existsSync } from "node:fs";
import { copyFile, link, mkdir, realpath, symlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { addLfsObject, lfsFolderOf, lfsObjectPath, lfsPointers, storeLfsFolder } from "../../store/git/lfs.ts";
import { findRepository } from "../../store/git/repository.ts";
import type { WorkspaceContext } from "./context.ts";
import { isPresent, leavesOf, removeTree } from "./files.ts";
import type { Submodule } from "./submodules.ts";

/**
 * Puts the content that the commit names, and no other, in a folder that the sandbox can only read. Both of the
 * workspace's git folders hold links to it, so it takes room on the disk only in the checked-out files.
 */
export async function provideLfsObjects(
  context: WorkspaceContext,
  commit: string,
  submodules: Submodule[],
): Promise<void> {
  const { store } = context;
  const users = [join(context.scriptHome, "lfs"), join(context.gitDir, "clone", "lfs")];
  for (const folder of [context.lfsContent, ...users]) await removeTree(folder);
  await mkdir(context.lfsContent);

  for (const { tree, path } of [{ tree: commit, path: "" }, ...submodules]) {
    const copy = join(store.repository.root, path);
    const repository = path ? existsSync(copy) && (await findRepository(copy)) : store.repository;
    const folders = [storeLfsFolder(store), ...(repository ? [await lfsFolderOf(repository)] : [])].filter(existsSync);
    if (folders.length === 0) continue;

    for (const id of (await lfsPointers(store, tree)).values()) {
      const source = folders.map((folder) => lfsObjectPath(folder, id)).find(existsSync);
      const content = join(context.lfsContent, id);
      if (!source || existsSync(content)) continue;
      // A hard link cannot cross from one disk to another.
      await link(source, content).catch(() => copyFile(source, content));
      for (const entry of users.map((folder) => lfsObjectPath(folder, id))) {
        await mkdir(dirname(entry), { recursive: true });
        await symlink(content, entry);
      }
    }
  }
}

/** Keeps in the store the content that a snapshot added. Only real files count, so no link leads out of the sandbox. */
export async function keepLfsObjects({ scriptHome, store }: WorkspaceContext): Promise<void> {
  if (!(await isPresent(join(scriptHome, "lfs/objects")))) return;
  const home = await realpath(scriptHome);
  for await (const leaf of leavesOf(home, "lfs/objects")) {
    const path = join(home, leaf);
    const isNew = !leaf.endsWith("/.") && !existsSync(lfsObjectPath(storeLfsFolder(store), basename(leaf)));
    const isReal = (await realpath(path).catch(() => undefined)) === path;
    if (isNew && isReal) await addLfsObject(storeLfsFolder(store), path);
  }
}
