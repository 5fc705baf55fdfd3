import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { withScratchFolder } from "../../files.ts";
import { fieldsOf, git, streamGit } from "./git.ts";

export interface FolderFiles {
  files: string[];
  /** The folders that were not looked into. Each ends with a slash. */
  ignored: string[];
}

/** Ignored even where no `.gitignore` says so. */
export const INSTALLED = ["node_modules/", ".venv/", "__pycache__/"];

/**
 * The files of any folder, and of the repositories inside it, without the folders that its `.gitignore` files name.
 * Git is given an empty repository of its own, so it reads no settings that lie in the folder, and writes nothing there.
 */
export async function listFolder(folder: string): Promise<FolderFiles> {
  return withScratchFolder(join(tmpdir(), "deputant-list-"), async (scratch) => {
    await git(scratch, ["init", "--quiet", "--bare", "--template="]);
    const excludes = join(scratch, "excludes");
    await writeFile(excludes, INSTALLED.join("\n"));
    const config = { "core.excludesFile": excludes, "core.fsmonitor": "false" };
    const args = ["status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching"];

    const found: FolderFiles = { files: [], ignored: [] };
    const repositories = [""];
    for (const prefix of repositories) {
      const top = join(folder, prefix);
      let listing = "";
      for await (const chunk of streamGit(top, args, { config, env: { GIT_DIR: scratch, GIT_WORK_TREE: top } })) {
        listing += chunk;
      }
      for (const entry of fieldsOf(listing)) {
        const folders = entry.startsWith("!!") ? found.ignored : repositories;
        (entry.endsWith("/") ? folders : found.files).push(prefix + entry.slice("?? ".length));
      }
    }
    return found;
  });
}
