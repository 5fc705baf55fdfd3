import { lstatSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../../errors.ts";
import { writeWhole } from "../../files.ts";
import { clearPath } from "../sandbox/clear-path.ts";

// An agent owns its scratch home and may leave links in it. The engine is not confined, so it follows none of them.

const LARGEST_READ = 1024 * 1024;

/** The absolute path of a regular file in the home, or `undefined` if it is anything else or lies behind a link. */
export function fileInHome(home: string, path: string): string | undefined {
  return orUndefined(() => {
    const file = join(realpathSync(home), path);
    return realpathSync(file) === file && lstatSync(file).isFile() ? file : undefined;
  });
}

/** A small file's text. */
export function readInHome(home: string, path: string): string | undefined {
  const file = fileInHome(home, path);
  return file && lstatSync(file).size <= LARGEST_READ ? readFileSync(file, "utf8") : undefined;
}

/** Replaces whatever is in the way. `undefined` removes the file. */
export function writeInHome(home: string, path: string, text: string | undefined): void {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const file = join(home, path);
  // A file that is only being rewritten stays in place, since the agent may be reading it.
  if (text === undefined || !fileInHome(home, path)) clearPath(home, file);
  if (text !== undefined) writeWhole(file, text);
}
