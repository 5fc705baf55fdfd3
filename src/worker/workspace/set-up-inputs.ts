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
import { textIn, writeWhole } from "../../files.ts";
import { fieldsOf } from "../../store/git/git.ts";
import { storeGit } from "../../store/git/store.ts";
import type { SetUpInputs, WorkspaceContext } from "./context.ts";

/** Git reads one of these to learn which commit is checked out, or what is in it. */
const HISTORY = /^\.git\/(refs|packed-refs|index)(\/|$)/;
const SUBMODULE = "160000";
const INDEX = ".git/index";

/**
 * What set-up's output is wanted for, which decides how much of what cannot be observed has to be ruled out.
 * - `agent`: nothing, since an agent can run set-up for itself.
 * - `experiment`: not the commit's id, nor a file that is taken away though set-up never read or listed it.
 * - `check`: all of it.
 * - `other-run`: all of it, and anything read that the commit does not hold, such as tags and untracked files.
 */
export type Use = "agent" | "experiment" | "check" | "other-run";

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
  // Git reads each file that is as new as its index, to see if it was edited. None has been yet, so the index is dated ahead.
  const index = orUndefined(() => lstatSync(join(root, INDEX)));
  dateIndex(root, Date.now() + 2000);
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
    if (index) dateIndex(root, index.mtimeMs);
    return reads;
  };
}

/** Remembers the commit's files, for `isStale` to compare later commits with. */
export async function rememberTree(context: WorkspaceContext, commit: string): Promise<void> {
  writeWhole(context.setUpTreeFile, await listTree(context, commit));
}

/** Whether set-up might make something else of this commit than it did of the last. */
export async function isStale(
  context: WorkspaceContext,
  inputs: SetUpInputs,
  commit: string,
  use: Use,
): Promise<boolean> {
  if (use !== "agent" && inputs.edited) return true;
  if (commit === inputs.commit && use !== "other-run") return false;

  const { recordsReads, recordsClones } = recordsOf(dirname(context.path));
  if (use !== "agent" && (!recordsReads || (inputs.ranCode && !recordsClones))) return true;
  if (use === "check" && inputs.read.some((path) => HISTORY.test(path))) return true;

  const remembered = textIn(context.setUpTreeFile);
  if (remembered === undefined) return true;
  const [before, after] = [entriesOf(remembered), entriesOf(await listTree(context, commit))];
  if (use === "other-run" && !inputs.read.every((path) => before.has(path))) return true;

  const read = new Set(inputs.read);
  // Nearly every tool lists the top folder, to find its own settings.
  const listed = new Set(inputs.listed.filter((folder) => folder !== "."));
  for (const path of new Set([...before.keys(), ...after.keys()])) {
    const [old, now] = [before.get(path), after.get(path)];
    const cameOrWent = old?.mode !== now?.mode;
    if (!cameOrWent && old?.id === now?.id) continue;
    if (read.has(path) || now?.mode === SUBMODULE) return true;
    // An installer lists a folder before it copies it, even where the copying leaves no record.
    if (listed.has(dirname(path)) && (cameOrWent || !recordsClones)) return true;
    // Asking whether a file exists leaves no record, and a script may ask about any.
    const isExcused = use === "agent" || (use === "experiment" && !now);
    if (inputs.ranCode && cameOrWent && !isExcused) return true;
  }
  return false;
}

function listTree({ store }: WorkspaceContext, commit: string): Promise<string> {
  return storeGit(store, ["ls-tree", "-r", "-t", "-z", commit]);
}

function entriesOf(tree: string): Map<string, { mode?: string; id?: string }> {
  return new Map(
    fieldsOf(tree).map((entry) => {
      const tab = entry.indexOf("\t");
      const [mode, , id] = entry.slice(0, tab).split(" ");
      return [entry.slice(tab + 1), { mode, id }];
    }),
  );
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

/** Sets the access time far back. Even a `relatime` mount then updates it at the next read. */
function markUnread(path: string): Stats {
  lutimesSync(path, 1, lstatSync(path).mtimeMs / 1000);
  return lstatSync(path);
}

/** An agent may have removed the git folder, or put a link in its place. */
function dateIndex(root: string, ms: number): void {
  orUndefined(() => lstatSync(join(root, ".git")).isDirectory() && lutimesSync(join(root, INDEX), 1, ms / 1000));
}
