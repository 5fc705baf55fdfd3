import type { Change } from "../../../vocabulary.ts";
import { gitFailure, tryGit } from "../git.ts";
import { inStore, type Store } from "../store.ts";

const PATHS_AT_ONCE = 200;

/**
 * For the builder: where these files hold a secret, binary files too. A value that the base already holds, such as
 * the password of a local database, is no secret.
 */
export async function copiedSecrets(
  store: Store,
  { base, tree, files }: Pick<Change, "base" | "tree"> & { files: string[] },
  secrets: string[],
): Promise<string[]> {
  const values = secrets.map(longestLine).filter(Boolean);
  if (values.length === 0) return [];
  const isPublic = new Map<string, boolean>();
  const places = new Map<string, string>();
  for (let from = 0; from < files.length; from += PATHS_AT_ONCE) {
    const paths = files.slice(from, from + PATHS_AT_ONCE);
    const found = await search(store, values, ["--null", "--line-number", "--only-matching", tree, "--", ...paths]);
    for (const [, path = "", line, value = ""] of found?.matchAll(/[0-9a-f]+:([^\0]+)\0(\d+)\0([^\n]*)/g) ?? []) {
      if (!isPublic.has(value)) isPublic.set(value, (await search(store, [value], ["--quiet", base])) !== undefined);
      if (!isPublic.get(value) && !places.has(path)) places.set(path, `${path}:${line}`);
    }
  }
  return [...places.values()].map(
    (place) =>
      `${place} holds the value of a secret from the environment or an untracked file. Read it from there at run time, or use a made-up value.`,
  );
}

/** Git searches line by line, and the short lines of a key, such as its header, are no secret. */
function longestLine(secret: string): string {
  return secret.split(/\r?\n/).reduce((longest, line) => (line.length > longest.length ? line : longest));
}

/** `undefined` where nothing matches. The values go through stdin, since any process can read a command line. */
async function search(store: Store, values: string[], args: string[]): Promise<string | undefined> {
  const grep = ["grep", "--text", "--fixed-strings", "-f", "-", ...args];
  const { code, stdout, stderr } = await tryGit(store.path, grep, inStore(store, { input: values.join("\n") }));
  if (code > 1) throw gitFailure(store.path, grep, stderr);
  return code === 0 ? stdout : undefined;
}
