import { lstatSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";

/**
 * Makes way for a new file in a folder that commands write to. Whatever they left at the path goes, and so does any
 * link between `root` and it, since the engine is not confined and must follow none.
 */
export function clearPath(root: string, path: string): string {
  let folder = root;
  for (const name of relative(root, dirname(path)).split("/")) {
    folder = join(folder, name);
    if (!name || lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
    rmSync(folder, { force: true });
    mkdirSync(folder);
  }
  rmSync(path, { force: true, recursive: true });
  return path;
}
