import { lstatSync, mkdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { writeWhole } from "../files.ts";

// An agent owns its scratch home and may leave links in it. The engine is not confined, so it follows none of them.

const LARGEST_READ = 1024 * 1024;

/** The absolute path of a regular file in the home, or `undefined` if it is anything else or lies behind a link. */
export function fileInHome(home: string, path: string): string | undefined {
  try {
    const file = join(realpathSync(home), path);
    return realpathSync(file) === file && lstatSync(file).isFile() ? file : undefined;
  } catch {
    return undefined;
  }
}

/** A small file's text. */
export function readInHome(home: string, path: string): string | undefined {
  const file = fileInHome(home, path);
  return file && lstatSync(file).size <= LARGEST_READ ? readFileSync(file, "utf8") : undefined;
}

/** Replaces whatever is in the way. `undefined` removes the file. */
export function writeInHome(home: string, path: string, text: string | undefined): void {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  let folder = home;
  for (const name of dirname(path).split("/")) {
    folder = join(folder, name);
    if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
    rmSync(folder, { force: true });
    mkdirSync(folder);
  }
  const file = join(folder, basename(path));
  if (text === undefined || !fileInHome(home, path)) rmSync(file, { force: true, recursive: true });
  if (text !== undefined) writeWhole(file, text);
}
