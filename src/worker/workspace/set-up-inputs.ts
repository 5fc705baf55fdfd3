// Whether set-up's output has gone stale. The file system records when each file and folder was last read, so what
// set-up depends on is observed, whatever the tool. Where that record says too little, set-up runs again.

import {
  constants,
  copyFileSync,
  lstatSync,
  lutimesSync,
  readdirSync,
  readFileSync,
  rmSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined } from "../../errors.ts";
import { fieldsOf, tryGit } from "../../store/git/git.ts";
import { inStore } from "../../store/git/store.ts";
import type { SetUpInputs, WorkspaceContext } from "./context.ts";

/** Git reads one of these to learn which commit is checked out, or what is in it. */
const HISTORY = /^\.git\/(refs|packed-refs|index)(\/|$)/;
const SUBMODULE = "160000";

type Reads = Pick<SetUpInputs, "read" | "listed" | "edited">;

/** Marks all that is in the folder as unread. The function that it returns tells what has been read since. */
export function watchReads(root: string): () => Reads {
  const marked = new Map<string, Stats>();
  const unwatched: string[] = [];
  const mark = (path: string, isFolder: boolean): void => {
    try {
      for (const entry of isFolder ? readdirSync(join(root, path), { withFileTypes: true }) : []) {
        const inner = join(path, entry.name);
        if (path !== ".git" || HISTORY.test(inner)) mark(inner, entry.isDirectory());
      }
      marked.set(path, markUnread(join(root, path)));
    } catch {
      // A locked folder, or a name that is not UTF-8, cannot be marked, so it counts as read.
      unwatched.push(path);
    }
  };
  mark(".", true);

  return () => {
    const reads = { read: unwatched, listed: [] as string[], edited: false };
    for (const [path, before] of marked) {
      const after = orUndefined(() => lstatSync(join(root, path)));
      if (before.isDirectory()) {
        if (after?.atimeMs !== before.atimeMs) reads.listed.push(path);
      } else if (after?.atimeMs !== before.atimeMs || after.ctimeMs !== before.ctimeMs) {
        // A hard link to a file shows in its change time alone.
        reads.read.push(path);
        reads.edited ||= !HISTORY.test(path) && (after?.mtimeMs !== before.mtimeMs || after.mode !== before.mode);
      }
    }
    return reads;
  };
}

/** Whether set-up might make something else of this commit than it did of the last. */
export async function isStale(context: WorkspaceContext, inputs: SetUpInputs, commit: string): Promise<boolean> {
  // A builder can run set-up for itself, so only a check has to rule out what could not be observed.
  const isCheck = context.kind === "check";
  if (isCheck && inputs.edited) return true;
  if (commit === inputs.commit) return false;

  const { recordsReads, recordsClones } = recordsOf(dirname(context.path));
  const isUnknown =
    !recordsReads || (inputs.ranCode && !recordsClones) || inputs.read.some((path) => HISTORY.test(path));
  if (isCheck && isUnknown) return true;

  const args = ["diff-tree", "-r", "-t", "-z", "--no-renames", "--ignore-submodules=none", inputs.commit, commit];
  const { code, stdout } = await tryGit(context.store.path, args, inStore(context.store));
  if (code !== 0) return true;
  const read = new Set(inputs.read);
  // Nearly every tool lists the top folder, to find its own settings.
  const listed = new Set(inputs.listed.filter((folder) => folder !== "."));
  const fields = fieldsOf(stdout);
  for (let index = 0; index < fields.length; index += 2) {
    const [oldMode, newMode] = fields[index]?.slice(1).split(" ") ?? [];
    const path = fields[index + 1] ?? "";
    const cameOrWent = oldMode !== newMode;
    if (read.has(path) || newMode === SUBMODULE) return true;
    // An installer lists a folder before it copies it, even where the copying leaves no record.
    if (listed.has(dirname(path)) && (cameOrWent || !recordsClones)) return true;
    // Asking whether a file exists leaves no record, and a script may ask about any.
    if (isCheck && inputs.ranCode && cameOrWent) return true;
  }
  return false;
}

/** A disk may be mounted `noatime`, and one that can clone a file need not count that as reading it. */
function recordsOf(folder: string): { recordsReads: boolean; recordsClones: boolean } {
  const [sample, clone] = [join(folder, "sample"), join(folder, "sample-clone")];
  const records = (use: () => unknown) => {
    writeFileSync(sample, "sample".repeat(2000));
    const { atimeMs } = markUnread(sample);
    use();
    return lstatSync(sample).atimeMs !== atimeMs;
  };
  const recordsReads = records(() => readFileSync(sample));
  const recordsClones = records(() => copyFileSync(sample, clone, constants.COPYFILE_FICLONE));
  for (const path of [sample, clone]) rmSync(path);
  return { recordsReads, recordsClones };
}

/** Systems record a read at least where the last one is older than the file's contents. */
function markUnread(path: string): Stats {
  lutimesSync(path, 1, lstatSync(path).mtimeMs / 1000);
  return lstatSync(path);
}
