// A store is a bare repository that the engine owns, one for each run. It holds the history that the run may see and
// every candidate and landing, and the run's workspaces borrow its objects. These are the ways to run git on it.

import { existsSync } from "node:fs";
import { appendFile, mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { DeputantError } from "../../errors.ts";
import { withScratchFolder } from "../../files.ts";
import { type GitOptions, git, gitFailure, tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";

export interface Store {
  path: string;
  repository: Repository;
}

/** The journal names commits, so they have to survive a power cut as it does. */
export const DURABLE = { "core.fsync": "objects,reference", "core.fsyncMethod": "batch" };

/** With any of these on, writing a scratch index would leave files in the user's git folder, or leave paths out. */
export const PLAIN_INDEX = { "core.splitIndex": "false", "core.sparseCheckout": "false", "core.fsmonitor": "false" };

/** Runs git in the store, where none of the user's settings apply. */
export function storeGit(store: Store, args: string[], options: GitOptions = {}): Promise<string> {
  return git(store.path, args, inStore(store, options));
}

/** Like `storeGit`, for output that is not text. */
export async function storeBytes(store: Store, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const { code, bytes, stderr } = await tryGit(store.path, args, inStore(store, options));
  if (code !== 0) throw gitFailure(store.path, args, stderr);
  return bytes;
}

const answers = new LRUCache<string, Buffer, { store: Store; args: string[] }>({
  maxSize: 4_000_000,
  sizeCalculation: (bytes, key) => bytes.length + key.length,
  ignoreFetchAbort: true,
  fetchMethod: (_key, _stale, { context }) => storeBytes(context.store, context.args),
});

/** Like `storeBytes`, for a question about objects that are named by their ids. Those never change, so it is asked once. */
export function askOnce(store: Store, args: string[]): Promise<Buffer> {
  return answers.forceFetch(JSON.stringify([store.path, args]), { context: { store, args } });
}

/** The options behind `storeGit`, for `tryGit` and `streamGit`. */
export function inStore(store: Store, options: GitOptions = {}): GitOptions {
  const env = {
    GIT_DIR: store.path,
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_COUNT: undefined,
    GIT_CONFIG_PARAMETERS: undefined,
    GIT_ATTR_NOSYSTEM: "1",
    GIT_LITERAL_PATHSPECS: "1",
  };
  return { ...options, env: { ...env, ...options.env } };
}

/** Options for git in the user's checkout, under their settings, that reads and writes the store's objects alone. */
export function withStoreObjects(store: Store, options: GitOptions = {}): GitOptions {
  return {
    ...options,
    env: { GIT_OBJECT_DIRECTORY: join(store.path, "objects"), ...options.env },
    config: { ...DURABLE, ...options.config },
  };
}

/** The environment for git in the user's checkout that reads the store's objects beside its own. */
export function borrowingFrom(store: Store): Record<string, string> {
  return { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(store.path, "objects")) };
}

/** Calls `use` with the environment for an empty index that lasts as long as the call. */
export async function withScratchIndex<T>(use: (env: Record<string, string>) => Promise<T>): Promise<T> {
  const prefix = join(tmpdir(), "deputant-index-");
  return withScratchFolder(prefix, (folder) => use({ GIT_INDEX_FILE: join(folder, "index") }));
}

/** Settings as the text of a git config file. */
export function configText(entries: [string, string][]): string {
  const quote = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const blocks = entries.map(([key, value]) => {
    const [section, ...rest] = key.split(".");
    const name = rest.pop();
    return `[${section}${rest.length > 0 ? ` ${quote(rest.join("."))}` : ""}]\n\t${name} = ${quote(value)}\n`;
  });
  return blocks.join("");
}

/** A live git holds a lock for milliseconds. One that outlasts this wait was left by a killed process. */
export const LOCK_WAIT = { "core.filesRefLockTimeout": "1000", "core.packedRefsTimeout": "1000" };

/** Points `ref`, a full name under `refs/`, at the commit. It removes any lock that a killed git has left. */
export async function keepCommit(store: Store, ref: string, commit: string): Promise<void> {
  const input = `update ${ref}\0${commit}\0\0`;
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

/** The first git with `merge-tree --write-tree`. */
const OLDEST = [2, 38] as const;

/** `problem` says why this git will not do, and how to get one that will. */
export async function gitVersion(): Promise<{ version?: string; problem?: string }> {
  const version = /\d+\.\d+\S*/.exec(await git("/", ["--version"]).catch(() => ""))?.[0];
  const [major = 0, minor = 0] = version?.split(".").map(Number) ?? [];
  if (major > OLDEST[0] || (major === OLDEST[0] && minor >= OLDEST[1])) return { version };
  const install =
    process.platform === "darwin"
      ? "Install it with: brew install git"
      : "On Ubuntu: sudo add-apt-repository ppa:git-core/ppa && sudo apt-get install git\nOthers: https://git-scm.com/install/linux";
  return {
    version,
    problem: `deputant needs git ${OLDEST.join(".")} or later, and found ${version ?? "none"}.\n${install}`,
  };
}
