import { existsSync } from "node:fs";
import { join } from "node:path";
import { fieldsOf, tryGit } from "../../store/git/git.ts";
import { packObjects } from "../../store/git/history.ts";
import { emptyTreeLike } from "../../store/git/objects.ts";
import { askOnce, inStore, type Store } from "../../store/git/store.ts";

export interface Submodule {
  path: string;
  /** Its tree in the store. That is the empty tree where the user has no copy of the submodule. */
  tree: string;
}

/** All the submodules of a commit or tree, outer ones first, with their files brought into the store. */
export async function findSubmodules(store: Store, tree: string, prefix = ""): Promise<Submodule[]> {
  const submodules: Submodule[] = [];
  for (const entry of fieldsOf((await askOnce(store, ["ls-tree", "-r", "-d", "-z", tree])).toString())) {
    const [, commit, name] = /^160000 commit (\w+)\t([^\n]+)$/.exec(entry) ?? [];
    if (!commit) continue;
    const path = `${prefix}${name}`;
    const inner = await importTree(store, join(store.repository.root, path), commit);
    submodules.push({ path, tree: inner ?? emptyTreeLike(commit) });
    if (inner) submodules.push(...(await findSubmodules(store, inner, `${path}/`)));
  }
  return submodules;
}

async function importTree(store: Store, copy: string, commit: string): Promise<string | undefined> {
  if (!existsSync(join(copy, ".git"))) return undefined;
  const { code, stdout: tree } = await tryGit(copy, ["rev-parse", "--verify", `${commit}^{tree}`]);
  if (code !== 0) return undefined;
  if ((await tryGit(store.path, ["cat-file", "-e", tree], inStore(store))).code === 0) return tree;
  await packObjects(copy, [tree], join(store.path, "objects"));
  return tree;
}
