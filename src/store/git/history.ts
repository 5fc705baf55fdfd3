// Giving a new store the history that its run may see, and no other object of the user's.
//
// Most of that is the same for every run. So a project keeps packs of the main branch's whole history, each in a
// folder named for its newest commit, and a store hard-links one whose commit is in the store's own history.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, link, mkdir, mkdtemp, readdir, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { hasCode } from "../../errors.ts";
import { namesIn, textIn, writeWhole } from "../../files.ts";
import { commitTree } from "./commits.ts";
import { FETCH, git, joinFields, LOCAL_TRANSPORT, linesOf, tryGit } from "./git.ts";
import { treeOf } from "./objects.ts";
import { mainBranchNames, type Repository, readStatus } from "./repository.ts";
import { DURABLE, keepCommit, PLAIN_INDEX, type Store, withScratchIndex, withStoreObjects } from "./store.ts";

interface Start {
  /** What the person named as the start: a branch, or any other name for `commit`. */
  base: string;
  commit: string;
  /** The project's folder of shared packs. */
  shared: string;
}

export async function importHistory(store: Store, { base, commit, shared }: Start): Promise<void> {
  const { root, commonDir } = store.repository;
  const visible = await findVisibleRefs(store.repository, base, commit);
  const tips = [...new Set([commit, ...Object.values(visible.refs)])];

  // A shallow clone shares no pack, since a later fetch can deepen its history and the pack would then lack commits.
  const isShallow = existsSync(join(commonDir, "shallow"));
  if (isShallow) await copyFile(join(commonDir, "shallow"), join(store.path, "shallow"));
  const linked = isShallow
    ? undefined
    : await linkShared(store, shared, tips, visible.refs[visible.main ?? ""] ?? commit);

  if (tips.some((tip) => tip !== linked)) {
    await packObjects(root, linked ? [...tips, `^${linked}`] : tips, join(store.path, "objects"));
  }
  saveVisibleRefs(store, visible);
  await keepCommit(store, `refs/imported/${commit}`, commit);
}

/** Packs what the revisions reach in the checkout's repository into the object folder `target`. */
export async function packObjects(checkout: string, revisions: string[], target: string): Promise<void> {
  // Git writes the pack beside the repository's own packs and then renames it, which fails across file systems.
  // So the target stands in as its object folder, and the repository's objects are only borrowed.
  const objects = await git(checkout, ["rev-parse", "--path-format=absolute", "--git-path", "objects"]);
  await mkdir(join(target, "pack"), { recursive: true });
  await git(checkout, ["pack-objects", "-q", "--revs", "--delta-base-offset", join(target, "pack", "pack")], {
    input: `${revisions.join("\n")}\n`,
    config: DURABLE,
    env: { GIT_OBJECT_DIRECTORY: target, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) },
  });
}

/** Removes the shared packs that were made before that time. A store keeps those that it has linked. */
export async function dropSharedHistory(shared: string, before: number): Promise<void> {
  for (const name of namesIn(shared)) {
    const trash = join(shared, `trash-${randomUUID()}`);
    try {
      if ((await stat(join(shared, name))).mtimeMs >= before) continue;
      // A store that is being filled must find all of a folder or none.
      await rename(join(shared, name), trash);
    } catch (error) {
      if (!hasCode(error, "ENOENT")) throw error;
    }
    await rm(trash, { recursive: true, force: true });
  }
}

/** Links a shared pack into the store, and resolves to its newest commit. Where none lies within the tips' history, it packs `main`. */
async function linkShared(store: Store, shared: string, tips: string[], main: string): Promise<string | undefined> {
  const { root } = store.repository;
  try {
    const commit = (await findShared(root, shared, tips)) ?? (await addShared(root, shared, main));
    const packs = join(shared, commit, "pack");
    for (const name of await readdir(packs)) await link(join(packs, name), join(store.path, "objects", "pack", name));
    return commit;
  } catch (error) {
    // `clean` has just removed it, so the store gets a pack of its own.
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

async function findShared(root: string, shared: string, tips: string[]): Promise<string | undefined> {
  const input = tips.map((tip) => `^${tip}\n`).join("");
  for (const commit of namesIn(shared).filter((name) => /^[0-9a-f]+$/.test(name))) {
    const beyond = await tryGit(root, ["rev-list", "-1", "--stdin", commit, "--"], { ...REAL_HISTORY, input });
    if (beyond.code === 0 && beyond.stdout === "") return commit;
  }
  return undefined;
}

async function addShared(root: string, shared: string, commit: string): Promise<string> {
  await mkdir(shared, { recursive: true, mode: 0o700 });
  const draft = await mkdtemp(join(shared, "draft-"));
  try {
    await packObjects(root, [commit], draft);
    await rename(draft, join(shared, commit));
  } catch (error) {
    const wasRemoved = !existsSync(draft);
    await rm(draft, { recursive: true, force: true });
    // Another start may have made the same pack meanwhile.
    if (!wasRemoved && !existsSync(join(shared, commit))) throw error;
  }
  return commit;
}

// Copying the user's work into the store.

/** The message of the commit that `importDirty` makes. */
export const UNCOMMITTED_WORK = "Uncommitted work";

/** Copies a commit that work will start from, with its history, and keeps it under a ref. */
export async function importCommit(store: Store, commit: string): Promise<void> {
  // The user's settings stay on, because they say whether git may read a repository that someone else owns.
  await git(store.path, [...FETCH, "--update-shallow", "--", store.repository.commonDir, commit], {
    env: { GIT_DIR: store.path },
    config: LOCAL_TRANSPORT,
  });
  await keepCommit(store, `refs/imported/${commit}`, commit);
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
      run(["update-index", ...flags, "-z", "--stdin"], joinFields(some.map(({ path }) => path)));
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
  await keepCommit(store, `refs/imported/${commit}`, commit);
  return commit;
}

// What a run's workspaces see of the user's refs: the main and base branches, their remote-tracking refs and the tags
// on them, as they were when the run started.

export interface VisibleRefs {
  /** Object ids by full name. */
  refs: Record<string, string>;
  /** The main branch's ref, on origin if it is there. */
  main?: string;
  /** Origin's address, for tests that read it. */
  origin?: string;
}

const VISIBLE_REFS = "visible-refs.json";
/** With `git replace`, a tag or a pack could seem to lie on a branch whose real history lacks it. */
const REAL_HISTORY = { env: { GIT_NO_REPLACE_OBJECTS: "1" } };

/** `base` is what the person named as the start, which need not be a branch, and `commit` is what it stands for. */
async function findVisibleRefs(repository: Repository, base: string, commit: string): Promise<VisibleRefs> {
  const { root } = repository;
  const [mainNames, baseRef, branches, url] = await Promise.all([
    mainBranchNames(repository),
    tryGit(root, ["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", base]),
    listRefs(root, ["refs/heads", "refs/remotes"]),
    tryGit(root, ["config", "remote.origin.url"]),
  ]);
  const refsOf = (name: string): string[] => {
    const upstream = branches.get(`refs/heads/${name}`)?.upstream ?? "";
    const tracked = upstream.startsWith("refs/remotes/") ? [upstream] : [];
    return [`refs/remotes/origin/${name}`, `refs/heads/${name}`, ...tracked].filter((ref) => branches.has(ref));
  };
  const main = mainNames.map(refsOf).find((refs) => refs.length > 0) ?? [];
  const own = baseRef.stdout.startsWith("refs/heads/") ? refsOf(baseRef.stdout.slice("refs/heads/".length)) : [];
  const wanted = new Set([...main, ...own, baseRef.stdout]);
  const chosen = [...branches].filter(([name]) => wanted.has(name));

  const tips = [commit, ...chosen.map(([, { id }]) => id)];
  const tags = await listRefs(root, [...tips.map((tip) => `--merged=${tip}`), "refs/tags"]);
  const refs = Object.fromEntries([...chosen, ...tags].map(([name, { id }]) => [name, id]));
  return { refs, main: main[0], origin: publicAddress(url.stdout) };
}

export function saveVisibleRefs(store: Store, visible: VisibleRefs): void {
  writeWhole(join(store.path, VISIBLE_REFS), JSON.stringify(visible), { flush: true });
}

export function visibleRefsOf(store: Store): VisibleRefs {
  const text = textIn(join(store.path, VISIBLE_REFS));
  return text ? JSON.parse(text) : { refs: {} };
}

async function listRefs(root: string, args: string[]): Promise<Map<string, { id: string; upstream: string }>> {
  const listing = await git(
    root,
    ["for-each-ref", "--format=%(refname) %(objectname) %(upstream)", ...args],
    REAL_HISTORY,
  );
  return new Map(
    linesOf(listing)
      .map((line) => line.split(" "))
      .map(([name = "", id = "", upstream = ""]) => [name, { id, upstream }]),
  );
}

/** The address without a login or a token. A folder on this machine has none that agents may learn. */
function publicAddress(address: string): string | undefined {
  if (/^[\w.-]+@[\w.-]+:/.test(address)) return address;
  if (!/^(https?|ssh|git):\/\//.test(address) || !URL.canParse(address)) return undefined;
  const { protocol, host, pathname } = new URL(address);
  return `${protocol}//${host}${pathname}`;
}
