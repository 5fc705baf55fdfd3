import { existsSync } from "node:fs";
import { appendFile, mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { DeputantError } from "../../errors.ts";
import { git, tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";
import { configText, DURABLE, inStore, type Store } from "./store.ts";
import { gitVersion } from "./version.ts";

const SETTINGS = {
  ...DURABLE,
  "core.hooksPath": "/dev/null",
  "core.attributesFile": "/dev/null",
  "core.quotePath": "false",
  // Workspaces borrow objects that no ref here may hold.
  "gc.auto": "0",
  "gc.pruneExpire": "never",
  "maintenance.auto": "false",
};

/** Creates an empty store if there is none. It appears whole or not at all, also when two callers make it at once. */
export async function openStore(repository: Repository, path: string): Promise<Store> {
  const store = { path: resolve(path), repository };
  if (!exists(store)) await create(store);
  return store;
}

function exists(store: Store): boolean {
  return existsSync(join(store.path, "HEAD"));
}

async function create(store: Store): Promise<void> {
  const { problem } = await gitVersion();
  if (problem) throw new DeputantError("old-git", problem);
  const [format] = await Promise.all([
    git(store.repository.root, ["rev-parse", "--show-object-format"]),
    refusePartialClone(store.repository),
  ]);
  await mkdir(dirname(store.path), { recursive: true, mode: 0o700 });
  const draft = await mkdtemp(`${store.path}.draft-`);
  try {
    const options = inStore({ ...store, path: draft }, { env: { GIT_DEFAULT_REF_FORMAT: "files" } });
    await git(draft, ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`], options);
    await appendFile(join(draft, "config"), configText(Object.entries(SETTINGS)));
    // This file outranks every .gitattributes, so no tree can hide its diff or choose how it is merged.
    await mkdir(join(draft, "info"), { recursive: true });
    await writeFile(join(draft, "info", "attributes"), "* !diff !merge !conflict-marker-size\n");
    await rename(draft, store.path);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    if (!exists(store)) throw error;
  }
}

async function refusePartialClone({ root }: Repository): Promise<void> {
  const { stdout } = await tryGit(root, ["config", "--get-regexp", String.raw`^remote\..*\.partialclonefilter$`]);
  const remote = /^remote\.(.*)\.partialclonefilter /.exec(stdout)?.[1];
  if (remote === undefined) return;
  throw new DeputantError(
    "partial-clone",
    `${root} is a partial clone, and workspaces cannot download the objects that it lacks.\n` +
      `Complete it: git config --unset remote.${remote}.partialclonefilter && git fetch --refetch ${remote}`,
  );
}
