// Files that tools write, and that a reviewer need not read line by line.
import { posix } from "node:path";
import { fieldsOf } from "./git.ts";
import { readFiles } from "./objects.ts";
import { type Store, storeGit, withScratchIndex } from "./store.ts";

const LOCKFILE =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go(\.work)?\.sum|packages\.lock\.json|[^/]+\.lock)$/;
const GENERATED = /\.(min\.(js|css)|(js|css)\.map|pb\.go)$|_pb2(_grpc)?\.py$/;

/** Says of each such path what it is. Only the attributes in `base` count, so a change cannot exempt itself. */
export async function generatedFiles(store: Store, base: string, paths: string[]): Promise<Map<string, string>> {
  const marked = await markedAsGenerated(store, base, paths);
  const kinds = new Map<string, string>();
  for (const path of paths) {
    if (LOCKFILE.test(path)) kinds.set(path, "lockfile");
    else if (GENERATED.test(path) || marked.has(path)) kinds.set(path, "generated");
  }
  return kinds;
}

async function markedAsGenerated(store: Store, base: string, paths: string[]): Promise<Set<string>> {
  const found = await readFiles(store, base, paths.flatMap(attributeFilesFor));
  const files = [...found].filter(([, { content }]) => content.includes("linguist-generated"));
  if (files.length === 0) return new Set();

  // Git 2.39 reads attributes from an index but not from a tree.
  const answers = await withScratchIndex(async (env) => {
    const entries = files.map(([path, { id }]) => `100644 ${id}\t${path}\0`).join("");
    await storeGit(store, ["update-index", "-z", "--index-info"], { env, input: entries });
    const input = paths.map((path) => `${path}\0`).join("");
    return fieldsOf(
      await storeGit(store, ["check-attr", "--cached", "-z", "--stdin", "linguist-generated"], { env, input }),
    );
  });
  return new Set(paths.filter((_, index) => ["set", "true"].includes(answers[3 * index + 2] ?? "")));
}

function attributeFilesFor(path: string): string[] {
  const folder = posix.dirname(path);
  return [posix.join(folder, ".gitattributes"), ...(folder === "." ? [] : attributeFilesFor(folder))];
}
