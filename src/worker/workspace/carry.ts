// Untracked files of the user's checkout, such as .env, that builds and tests need.
import { readFile, stat } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { DeputantError } from "../../errors.ts";
import { isPresent, leavesOf, replaceFile } from "./files.ts";
import type { Site } from "./site.ts";

/** The paths from the checkout's top folder. */
export function carriedPaths(root: string, carry: string[]): string[] {
  return carry.map((given) => {
    const path = relative(root, resolve(root, given));
    if (path !== "" && !/^\.\.(\/|$)|(^|\/)\.git(\/|$)/i.test(path)) return path;
    throw new DeputantError(
      "bad-carry",
      `${JSON.stringify(given)} cannot be copied into workspaces.\nName a file or folder inside the checkout, such as .env.`,
    );
  });
}

/** Copies those that exist and that the commit has no file for, and resolves to their paths. */
export async function copyCarried({ store, path, carry }: Site): Promise<string[]> {
  const { root } = store.repository;
  const copied: string[] = [];
  for (const entry of carry) {
    const isFolder = (await stat(join(root, entry)).catch(() => undefined))?.isDirectory();
    for await (const file of isFolder ? leavesOf(root, entry) : [entry]) {
      const stats = await stat(join(root, file)).catch(() => undefined);
      if (!stats?.isFile() || (await isPresent(join(path, file)))) continue;
      replaceFile(path, file, await readFile(join(root, file)), stats.mode);
      copied.push(file);
    }
  }
  return copied;
}
