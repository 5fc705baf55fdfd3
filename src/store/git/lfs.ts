// Git LFS keeps a file's content outside git, under its SHA-256, and commits a pointer to it. A run reads content
// from the user's repository, and keeps what its builders add in the store until a branch needs it.
import { createHash, randomUUID } from "node:crypto";
import { constants, createReadStream, existsSync } from "node:fs";
import { copyFile, mkdir, open, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { fieldsOf, git, linesOf, tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";
import { borrowingFrom, type Store, storeGit } from "./store.ts";

const POINTER_BYTES = { least: 120, most: 1024 };
const POINTER =
  /^(\w+) blob \d+\nversion https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})$/gm;
const storages = new WeakMap<Repository, string>();

/** The content's id for each path in the commit or tree that holds a pointer. */
export async function lfsPointers(store: Store, tree: string): Promise<Map<string, string>> {
  const small = fieldsOf(await storeGit(store, ["ls-tree", "-r", "-l", "-z", tree])).flatMap((entry) => {
    const [, blob = "", size, path = ""] = /^\d+ blob (\w+) +(\d+)\t(.*)$/s.exec(entry) ?? [];
    return Number(size) >= POINTER_BYTES.least && Number(size) <= POINTER_BYTES.most ? [{ blob, path }] : [];
  });
  const input = small.map(({ blob }) => `${blob}\n`).join("");
  const texts = await storeGit(store, ["cat-file", "--batch"], { input });
  const ids = new Map([...texts.matchAll(POINTER)].map(([, blob, id = ""]) => [blob, id]));
  return new Map(small.filter(({ blob }) => ids.has(blob)).map(({ blob, path }) => [path, ids.get(blob) ?? ""]));
}

/** Git is asked once, though every checkout of a workspace needs the answer. */
export async function lfsFolderOf(repository: Repository): Promise<string> {
  const storage =
    storages.get(repository) ?? (await tryGit(repository.root, ["config", "--get", "lfs.storage"])).stdout;
  storages.set(repository, storage);
  return resolve(repository.commonDir, storage || "lfs");
}

export function storeLfsFolder(store: Store): string {
  return join(store.path, "lfs");
}

export function lfsObjectPath(folder: string, id: string): string {
  return join(folder, "objects", id.slice(0, 2), id.slice(2, 4), id);
}

/** Copies a file into an LFS folder, under the id that its content really has. It appears whole or not at all. */
export async function addLfsObject(folder: string, source: string): Promise<void> {
  const draft = join(folder, "tmp", randomUUID());
  await mkdir(dirname(draft), { recursive: true });
  try {
    await copyFile(source, draft, constants.COPYFILE_FICLONE);
    const hash = createHash("sha256");
    await pipeline(createReadStream(draft), hash);
    const file = await open(draft);
    await file.sync().finally(() => file.close());
    const target = lfsObjectPath(folder, hash.digest("hex"));
    await mkdir(dirname(target), { recursive: true });
    await rename(draft, target);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Gives the user's repository the content of every commit that it is about to gain, and of no rejected work. */
export async function sendLfsObjects(store: Store, commit: string): Promise<void> {
  const from = storeLfsFolder(store);
  if (!existsSync(from)) return;
  const to = await lfsFolderOf(store.repository);
  const gained = await git(store.repository.root, ["rev-list", commit, "--not", "--branches"], {
    env: borrowingFrom(store),
  });
  for (const each of linesOf(gained)) {
    for (const id of (await lfsPointers(store, each)).values()) {
      const source = lfsObjectPath(from, id);
      if (existsSync(source) && !existsSync(lfsObjectPath(to, id))) await addLfsObject(to, source);
    }
  }
}
