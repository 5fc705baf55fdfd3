// Reading files and trees from the store, and making a tree with some files replaced.

import { createHash } from "node:crypto";
import { posix } from "node:path";
import { DeputantError } from "../../errors.ts";
import { fieldsOf, gitFailure, joinFields } from "./git.ts";
import { askOnce, type Store, storeBytes, storeGit } from "./store.ts";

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

export async function treeOf(store: Store, commit: string): Promise<string> {
  return (await askOnce(store, ["rev-parse", "--verify", "--end-of-options", `${commit}^{tree}`])).toString().trim();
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
  const input = joinFields(names);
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

/** New text, or the commit whose version to take. */
type Replacement = string | { from: string };

interface Entry {
  mode: string;
  type: string;
  id: string;
}

/**
 * A tree like `tree` in which each path has the given text, or is as in commit `from`, which may mean absent.
 * Only the folders on the way to those paths are read and written.
 */
export async function replaceFiles(store: Store, tree: string, files: Record<string, Replacement>): Promise<string> {
  const paths = Object.keys(files);
  if (paths.length === 0) return tree;
  const bad = paths.find((path) => /\0|(^|\/)(\.{0,2}|\.git)(\/|$)/i.test(path));
  if (bad !== undefined) {
    throw new DeputantError("bad-path", `${JSON.stringify(bad)} is not a plain path from the repository's root.`);
  }
  return (await rewrite(store, tree, await newEntries(store, files))) ?? storeGit(store, ["mktree"]);
}

/** An entry with no mode keeps that of the file it replaces. */
type Edits = Map<string, Entry | undefined>;

async function newEntries(store: Store, files: Record<string, Replacement>): Promise<Edits> {
  const edits: Edits = new Map();
  const sources = new Map<string, string[]>();
  for (const [path, replacement] of Object.entries(files)) {
    if (typeof replacement === "string") {
      const id = await storeGit(store, ["hash-object", "-w", "--stdin"], { input: replacement });
      edits.set(rawName(path), { mode: "", type: "blob", id });
    } else sources.set(replacement.from, [...(sources.get(replacement.from) ?? []), path]);
  }
  for (const [commit, paths] of sources) {
    const entries = await listEntries(store, ["-t", "--", commit, ...paths]);
    for (const path of paths) edits.set(rawName(path), entries.get(rawName(path)));
  }
  return edits;
}

/** Resolves to undefined for a folder that ends up empty. */
async function rewrite(store: Store, tree: string | undefined, edits: Edits): Promise<string | undefined> {
  const entries: Edits = tree ? await listEntries(store, ["--", tree]) : new Map();
  const folders = new Map<string, Edits>();
  for (const [path, entry] of edits) {
    const [name = "", ...rest] = path.split("/");
    const mode = entries.get(name)?.mode === "100755" ? "100755" : "100644";
    if (rest.length > 0) folders.set(name, (folders.get(name) ?? new Map()).set(rest.join("/"), entry));
    else entries.set(name, entry && { ...entry, mode: entry.mode || mode });
  }
  for (const [name, inner] of folders) {
    const old = entries.get(name);
    const subtree = old?.type === "tree" ? old.id : undefined;
    const id = await rewrite(store, subtree, inner);
    if (id) entries.set(name, { mode: "040000", type: "tree", id });
    else if (subtree) entries.delete(name);
  }
  const lines = [...entries].map(([name, entry]) =>
    entry ? `${entry.mode} ${entry.type} ${entry.id}\t${name}\0` : "",
  );
  const input = Buffer.from(lines.join(""), "latin1");
  return input.length > 0 ? storeGit(store, ["mktree", "-z", "--missing"], { input }) : undefined;
}

async function listEntries(store: Store, args: string[]): Promise<Map<string, Entry>> {
  const lines = fieldsOf((await askOnce(store, ["ls-tree", "-z", ...args])).toString("latin1"));
  return new Map(
    lines.map((line) => {
      const [mode = "", type = "", id = ""] = line.split(/[ \t]/, 3);
      return [line.slice(line.indexOf("\t") + 1), { mode, type, id }];
    }),
  );
}

/** Names are held one character to a byte, so that a neighbour whose name is not UTF-8 is written back as it was. */
function rawName(path: string): string {
  return Buffer.from(path).toString("latin1");
}
