import type { Change } from "../../vocabulary.ts";
import { fieldsOf } from "../git.ts";
import { DIFF_TREE } from "../read-diff.ts";
import { type Store, storeGit } from "../store.ts";

const TOLD_MB = 10;
/** Where GitHub starts to warn of a file. */
const MOST_MB = 50;

/**
 * Reviewers cannot read a large file, and it stays in the history for good. So each is a fact for them, and one that
 * grows past the limit is a problem for the builder, unless it is among the `expected` paths.
 */
export async function largeFiles(
  store: Store,
  { base, tree }: Pick<Change, "base" | "tree">,
  expected: string[],
): Promise<{ facts: string[]; problems: string[] }> {
  // Two fields for each file: its modes, ids and status, then its path.
  const fields = fieldsOf(await storeGit(store, [...DIFF_TREE, "-z", "--diff-filter=d", base, tree, "--"]));
  const paths = fields.filter((_, index) => index % 2 === 1);
  const ids = fields.flatMap((field, index) => (index % 2 === 0 ? field.split(" ").slice(2, 4) : []));
  const input = ids.map((id) => `${id}\n`).join("");
  const sizes = (await storeGit(store, ["cat-file", "--batch-check=%(objectsize)"], { input }))
    .split("\n")
    .map((line) => (Number(line) || 0) / 2 ** 20);

  const facts: string[] = [];
  const problems: string[] = [];
  for (const [index, path] of paths.entries()) {
    const [before = 0, after = 0] = sizes.slice(2 * index, 2 * index + 2);
    const size = `has ${Math.ceil(after)} MB`;
    if (after > TOLD_MB) facts.push(`${JSON.stringify(path)} ${size}.`);
    if (after > MOST_MB && before <= MOST_MB && !expected.includes(path)) {
      problems.push(
        `${path} ${size}, and a file over ${MOST_MB} MB lands only if its task lists it. Delete or ignore it, or keep it in Git LFS.`,
      );
    }
  }
  return { facts, problems };
}
