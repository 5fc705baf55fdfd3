// Reading files and trees from the store.

import { createHash } from "node:crypto";
import { posix } from "node:path";
import { fieldsOf, gitFailure } from "./git.ts";
import { type Store, storeBytes, storeGit } from "./store.ts";

interface GitObject {
  id: string;
  type: string;
  content: Buffer;
}

/** The file's exact text, or undefined where the path is no file. */
export async function readFileAt(store: Store, commitOrTree: string, path: string): Promise<string | undefined> {
  return (await readFiles(store, commitOrTree, [path])).get(path)?.content.toString();
}

/** Paths from the repository's root, of everything under `folder`. */
export async function listFiles(store: Store, commitOrTree: string, folder = "."): Promise<string[]> {
  return fieldsOf(await storeGit(store, ["ls-tree", "-r", "-z", "--name-only", "--", commitOrTree, folder || "."]));
}

/** Has an entry for each path that is a file. The paths may be any text. */
export async function lineCounts(store: Store, commitOrTree: string, paths: string[]): Promise<Map<string, number>> {
  const files = await readFiles(store, commitOrTree, paths);
  return new Map([...files].map(([path, { content }]) => [path, countLines(content)]));
}

export function treeOf(store: Store, commit: string): Promise<string> {
  return storeGit(store, ["rev-parse", "--verify", "--end-of-options", `${commit}^{tree}`]);
}

/** The empty tree, in the hash that `sample` uses. Git knows it without storing it. */
export function emptyTreeLike(sample: string): string {
  return createHash(sample.length === 64 ? "sha256" : "sha1")
    .update("tree 0\0")
    .digest("hex");
}

/** Those of the paths that are files, in one git call. A tree that the store lacks is an error, not an empty tree. */
export async function readFiles(store: Store, commitOrTree: string, paths: string[]): Promise<Map<string, GitObject>> {
  const inside = [...new Set(paths)].filter((path) => !/\0|^\.\.?(\/|$)/.test(posix.normalize(path)));
  const files = new Map<string, GitObject>();
  if (inside.length === 0) return files;

  const names = inside.map((path) => `${commitOrTree}:${posix.normalize(path)}`);
  const [tree, ...objects] = await readObjects(store, [`${commitOrTree}^{tree}`, ...names]);
  if (!tree) throw gitFailure(store.path, ["cat-file"], `${commitOrTree} is not in the store.`);
  for (const [index, path] of inside.entries()) {
    const object = objects[index];
    if (object?.type === "blob") files.set(path, object);
  }
  return files;
}

async function readObjects(store: Store, names: string[]): Promise<(GitObject | undefined)[]> {
  const input = names.map((name) => `${name}\0`).join("");
  const bytes = await storeBytes(store, ["cat-file", "--batch", "-z"], { input });

  let offset = 0;
  return names.map((name) => {
    // Git echoes a missing name, and that may hold newlines.
    const missing = Buffer.from(`${name} missing\n`);
    if (missing.equals(bytes.subarray(offset, offset + missing.length))) {
      offset += missing.length;
      return undefined;
    }
    const start = bytes.indexOf("\n", offset) + 1;
    const [id = "", type = "", size] = bytes.toString("utf8", offset, start - 1).split(" ");
    // Newer versions answer for a submodule with one line that has no size.
    offset = size === undefined ? start : start + Number(size) + 1;
    return { id, type, content: bytes.subarray(start, offset - 1) };
  });
}

function countLines(content: Buffer): number {
  let lines = 0;
  for (let start = 0; start < content.length; lines++) start = content.indexOf(10, start) + 1 || content.length;
  return lines;
}
