// File operations on folders that agents have written to. None follows a link that it finds there.
import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { chmod, lstat, readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";

/** Also removes read-only folders. */
export async function removeTree(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch {
    await unlock(path);
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Does nothing where a link or a file stands in place of one of the path's folders. */
export function replaceFile(root: string, path: string, content: string | Uint8Array, mode?: number): void {
  let folder = root;
  for (const name of dirname(path).split("/")) {
    folder = join(folder, name);
    const stats = lstatSync(folder, { throwIfNoEntry: false });
    if (!stats) mkdirSync(folder);
    else if (!stats.isDirectory()) return;
  }
  rmSync(join(root, path), { recursive: true, force: true });
  writeFileSync(join(root, path), content, { flag: "wx", mode });
}

export async function isPresent(path: string): Promise<boolean> {
  return (await lstat(path).catch(() => undefined)) !== undefined;
}

/** The files and links under a folder, and each empty folder as `path/.`. */
export async function* leavesOf(root: string, folder: string): AsyncGenerator<string> {
  const entries = await readdir(join(root, folder), { withFileTypes: true });
  if (entries.length === 0) yield `${join(folder, ".")}/.`;
  for (const entry of entries) {
    if (entry.isDirectory()) yield* leavesOf(root, join(folder, entry.name));
    else yield join(folder, entry.name);
  }
}

async function unlock(path: string): Promise<void> {
  if (!(await lstat(path).catch(() => undefined))?.isDirectory()) return;
  await chmod(path, 0o700).catch(() => {});
  for (const name of await readdir(path).catch(() => [])) await unlock(join(path, name));
}
