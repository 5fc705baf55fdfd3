import { lstatSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { DeputantError } from "../../errors.ts";
import { isWithin } from "../../files.ts";
import type { RunLayout } from "../../store/layout.ts";
import { acquire } from "../../store/lease.ts";
import { listRuns, openRun } from "../find.ts";
import { folderLease } from "../hold/in-folder.ts";
import { takeOver } from "../hold/operate.ts";
import type { Place } from "../options.ts";
import { locate } from "../project.ts";
import {
  changesOf,
  copyFileOrLink,
  type FileChange,
  fingerprintOf,
  originalOf,
  recordAfterCrash,
  saveChanges,
  statFile,
  UNKNOWN,
} from "./record.ts";

export interface UndoOptions extends Place {
  /** The id of a delegate's run. The default is the latest one in this folder. */
  run?: string;
  /** Takes back only these files and folders. */
  paths?: string[];
  /** Also removes the files that appeared while the agent worked, which may include some of the person's. */
  removeNew?: boolean;
}

/** Paths are relative to the delegate's folder. */
export interface Undone {
  id: string;
  restored: string[];
  removed: string[];
  /** Files that appeared while the agent worked, and were left alone. */
  kept: string[];
  /** Files in ignored folders that were changed and not deleted. They are put back only if `paths` names them. */
  ignored: string[];
  /** Changed files of which there is no copy. */
  notStored: string[];
  /** The folder that holds what was overwritten or removed, where anything was. */
  replaced?: string;
}

export async function undo(options: UndoOptions = {}): Promise<Undone> {
  const { cwd } = await locate(options);
  const layout = options.run ? (await openRun(options.run)).layout : await latestDelegate(cwd);
  const { journal, lease } = await takeOver(layout);
  const turn = await acquire(folderLease(layout), 300);
  try {
    const { folder, recipe, parent } = journal.state.run;
    if (recipe.place !== "folder") {
      throw new DeputantError("bad-usage", `${layout.id} is not a delegate's run, and did not work in your folder.`);
    }
    if (!turn) throw new DeputantError("busy", "A delegate is at work here.\nWait for it, or stop it: deputant list");
    await recordAfterCrash(layout, folder);
    const within = options.paths?.length ? options.paths.map((path) => resolve(cwd, path)) : [folder];
    const changes = changesOf(layout).filter(({ path }) => within.some((each) => isWithin(join(folder, path), each)));
    if (changes.length === 0 && parent) {
      throw new DeputantError(
        "bad-usage",
        `${layout.id} was part of another's turn.\nUse: deputant undo --run ${parent}`,
      );
    }
    return await takeBack(layout, folder, changes, options);
  } finally {
    turn?.release();
    lease.release();
    journal.close();
  }
}

async function latestDelegate(cwd: string): Promise<RunLayout> {
  for (const run of (await listRuns({ cwd })).filter(({ id }) => id.startsWith("delegate-"))) {
    const { folder, parent } = run.journal.state.run;
    await run.close();
    if (folder === cwd && !parent) return run.layout;
  }
  throw new DeputantError(
    "no-run",
    `No delegate has worked in ${cwd}.\nFor one elsewhere, add --run ID: deputant list`,
  );
}

async function takeBack(
  layout: RunLayout,
  folder: string,
  recorded: FileChange[],
  { removeNew, paths = [] }: UndoOptions,
): Promise<Undone> {
  // The person's own programs write to ignored folders at any time, and a database that is half put back is broken.
  const isLeft = ({ path, ignored }: FileChange): boolean =>
    paths.length === 0 && ignored === true && statFile(join(folder, path)) !== undefined;
  const ignored = recorded.filter(isLeft);
  const changes = recorded.filter((change) => !isLeft(change));
  const wanted = changes.filter(({ before }) => before !== UNKNOWN && (before !== undefined || removeNew));
  const pending: (FileChange & { now?: string })[] = [];
  for (const change of wanted) {
    const now = await fingerprintOf(join(folder, change.path));
    if (now !== change.before) pending.push({ ...change, now });
  }
  refuseLaterEdits(layout, folder, pending);

  // The person may have edited a file while the agent worked, so what is replaced is kept too.
  const replaced = join(layout.root, "undo", `replaced-${Date.now()}`);
  for (const { path, before, now } of pending) {
    const file = join(folder, path);
    if (now) await copyFileOrLink(file, join(replaced, path));
    if (before) {
      await mkdir(dirname(file), { recursive: true });
      await copyFileOrLink(originalOf(layout, path), file);
    } else await rm(file);
  }
  const done = new Set(wanted.map(({ path }) => path));
  const left = changesOf(layout).filter(({ path }) => !done.has(path));
  if (done.size > 0) saveChanges(layout, left);

  const pathsOf = (some: FileChange[]): string[] => some.map(({ path }) => path);
  return {
    id: layout.id,
    restored: pathsOf(pending.filter(({ before }) => before)),
    removed: pathsOf(pending.filter(({ before }) => !before)),
    kept: removeNew ? [] : pathsOf(changes.filter(({ before }) => !before)),
    ignored: pathsOf(ignored),
    notStored: pathsOf(changes.filter(({ before }) => before === UNKNOWN)),
    replaced: pending.some(({ now }) => now) ? replaced : undefined,
  };
}

function refuseLaterEdits(layout: RunLayout, folder: string, pending: (FileChange & { now?: string })[]): void {
  const lines = pending.flatMap(({ path, before, after, now }) => {
    const obstacle = obstacleTo(folder, path);
    if (!obstacle && now === after) return [];
    const problem = obstacle ? `${path}: ${obstacle} is in its way.` : `${path} has been edited since.`;
    return `  ${problem}${before ? ` As it was before the delegate: ${originalOf(layout, path)}` : ""}`;
  });
  if (lines.length === 0) return;
  throw new DeputantError(
    "edited-since",
    `Undoing would overwrite later work, so nothing was changed.\n${lines.join("\n")}\n` +
      "To take back other files, name them: deputant undo PATH...",
  );
}

/** A folder where the file belongs, or a file or link where one of its folders does. A link could lead anywhere. */
function obstacleTo(folder: string, path: string): string | undefined {
  const names = path.split("/");
  let place = folder;
  for (const [index, name] of names.entries()) {
    place = join(place, name);
    const stats = lstatSync(place, { throwIfNoEntry: false });
    if (!stats) break;
    if (stats.isDirectory() === (index === names.length - 1)) return relative(folder, place);
  }
  return undefined;
}
