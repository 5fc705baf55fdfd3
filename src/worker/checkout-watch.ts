import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../errors.ts";
import { type Repository, readStatus } from "../store/git/repository.ts";

/**
 * The returned function lists what has changed in the user's checkout since this call: working files that git does
 * not ignore, `HEAD`, `.git/config` and `.git/hooks/NAME`.
 */
export async function watchCheckout(repo: Repository): Promise<() => Promise<string[]>> {
  const before = await fingerprints(repo);
  return async () => {
    const after = await fingerprints(repo);
    return [...new Set([...before.keys(), ...after.keys()])]
      .filter((path) => before.get(path) !== after.get(path))
      .sort();
  };
}

async function fingerprints({ root, commonDir }: Repository): Promise<Map<string, string>> {
  const { head, branch, entries } = await readStatus(root);
  const prints = new Map([
    ["HEAD", `${head} ${branch}`],
    // By content, because git rewrites this file unchanged whenever a branch is deleted.
    [".git/config", orUndefined(() => readFileSync(join(commonDir, "config"), "utf8")) ?? ""],
  ]);
  for (const hook of orUndefined(() => readdirSync(join(commonDir, "hooks"))) ?? []) {
    prints.set(`.git/hooks/${hook}`, stamp(join(commonDir, "hooks", hook)));
  }
  // Status alone does not show a second edit to a file that was already dirty.
  for (const { path, state } of entries) prints.set(path, state + stamp(join(root, path)));
  return prints;
}

function stamp(path: string): string {
  const stats = orUndefined(() => lstatSync(path, { bigint: true }));
  return stats ? `${stats.mode} ${stats.size} ${stats.mtimeNs}` : "absent";
}
