// The few files of a commit that decide how it is set up and tested.
import { join } from "node:path/posix";
import type { Folder } from "../../kinds/folder.ts";
import { testLanguageOf } from "../../kinds/languages.ts";
import { MANIFEST } from "../../kinds/table.ts";
import { fieldsOf } from "../../store/git/git.ts";
import { emptyTreeLike, readFiles } from "../../store/git/objects.ts";
import { type Store, storeGit } from "../../store/git/store.ts";

/** Object ids by path. */
export type Listing = ReadonlyMap<string, string>;

/**
 * The other files that detection looks at. One named `test` or `check` matters, since it can hide a Makefile's target.
 */
const ALSO_READ = /(^|\/)(conftest\.py|__init__\.py|pytest\.ini|\.gitignore)$|(^|\/)(test|check)(\/|$)/;

const latest = new WeakMap<Store, { commit: string; listing: Listing }>();

/**
 * Lists the commit's manifests and test files. It starts from the last commit that it listed and applies the
 * difference, so a large repository is hardly slower.
 */
export async function listProject(store: Store, commit: string): Promise<Listing> {
  const from = latest.get(store) ?? { commit: emptyTreeLike(commit), listing: new Map() };
  if (from.commit === commit) return from.listing;

  const fields = fieldsOf(await storeGit(store, ["diff-tree", "-r", "-z", "--no-renames", from.commit, commit]));
  const listing = new Map(from.listing);
  for (let index = 0; index < fields.length; index += 2) {
    const path = fields[index + 1] ?? "";
    if (!MANIFEST.test(path) && !ALSO_READ.test(path) && !testLanguageOf(path)) continue;
    const [, , , id = "", status] = fields[index]?.split(" ") ?? [];
    if (status === "D") listing.delete(path);
    else listing.set(path, id);
  }
  latest.set(store, { commit, listing });
  return listing;
}

const texts = new Map<string, string>();
const REMEMBERED = 4096;

/** Returns a function that opens any folder of the commit. */
export async function openProject(store: Store, commit: string): Promise<(path: string) => Folder> {
  const listing = await listProject(store, commit);
  const inside = new Map<string, string[]>([[".", []]]);
  for (const path of [...listing.keys()].sort()) {
    const parts = path.split("/");
    for (const depth of parts.keys()) {
      const folder = parts.slice(0, depth).join("/") || ".";
      if (!inside.has(folder)) inside.set(folder, []);
      inside.get(folder)?.push(parts.slice(depth).join("/"));
    }
  }

  async function readAll(paths: string[]): Promise<string[]> {
    const known = paths.map((path) => (listing.has(path) ? texts.get(listing.get(path) ?? "") : ""));
    const unread = paths.filter((_, index) => known[index] === undefined);
    const files = await readFiles(store, commit, unread);
    if (texts.size >= REMEMBERED) texts.clear();
    return paths.map((path, index) => {
      const text = known[index] ?? new TextDecoder().decode(files.get(path)?.content);
      texts.set(listing.get(path) ?? "", text);
      return text;
    });
  }

  return (folder) => ({
    path: folder,
    paths: inside.get(folder) ?? [],
    has: (path) => listing.has(join(folder, path)),
    read: async (path) => (await readAll([join(folder, path)])).join(""),
    readAll: (paths) => readAll(paths.map((path) => join(folder, path))),
  });
}
