// The files of a folder that are worth storing for `undo`.

import { type BigIntStats, lstatSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { stateFolder } from "../../config/folders.ts";
import { orUndefined } from "../../errors.ts";
import { isWithin, realPath } from "../../files.ts";
import { INSTALLED, listFolder } from "../../store/git/folder-files.ts";

/** By path from the folder. */
export type Files = Map<string, BigIntStats>;

/** Tools leave these in folders that they can make again, and backup programs heed the first. */
const REMADE = ["CACHEDIR.TAG", "pyvenv.cfg"];
const MOST_IGNORED = 200_000;
const UNREACHABLE = ["ENOENT", "ENOTDIR", "EACCES", "ELOOP"];

/** The files outside ignored folders, and those folders. */
export async function statFolder(folder: string): Promise<{ files: Files; ignored: string[] }> {
  // The agent may have removed the folder itself.
  const { files, ignored } = realPath(folder) ? await listFolder(folder) : { files: [], ignored: [] };
  return { files: statFiles(folder, files), ignored };
}

/** The files in ignored folders, but for packages and caches. `unread` are the folders past the limit. */
export function statIgnored(folder: string, ignored: string[]): { files: Files; unread: string[] } {
  const paths: string[] = [];
  const unread: string[] = [];
  // Level by level, so that one vast folder does not crowd out the others.
  const queue = [...ignored];
  for (const prefix of queue) {
    if ([".git/", ...INSTALLED].includes(`${basename(prefix)}/`)) continue;
    const entries =
      paths.length < MOST_IGNORED &&
      orUndefined(() => readdirSync(join(folder, prefix), { withFileTypes: true }), ...UNREACHABLE);
    if (!entries) unread.push(prefix);
    if (!entries || entries.some(({ name }) => REMADE.includes(name))) continue;
    for (const entry of entries) {
      if (entry.isDirectory()) queue.push(`${prefix}${entry.name}/`);
      else paths.push(prefix + entry.name);
    }
  }
  return { files: statFiles(folder, paths), unread };
}

export function statFile(path: string): BigIntStats | undefined {
  const stats = orUndefined(() => lstatSync(path, { bigint: true }), ...UNREACHABLE);
  return stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined;
}

function statFiles(folder: string, paths: string[]): Files {
  const state = realPath(stateFolder(process.env));
  const files: Files = new Map();
  for (const path of paths) {
    const stats = state && isWithin(join(folder, path), state) ? undefined : statFile(join(folder, path));
    if (stats) files.set(path, stats);
  }
  return files;
}
