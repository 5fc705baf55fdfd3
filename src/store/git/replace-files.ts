import { DeputantError } from "../../errors.ts";
import { fieldsOf } from "./git.ts";
import { type Store, storeBytes, storeGit } from "./store.ts";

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
  const lines = fieldsOf((await storeBytes(store, ["ls-tree", "-z", ...args])).toString("latin1"));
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
