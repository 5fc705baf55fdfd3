import { join } from "node:path";
import { notice } from "../../engine/engine.ts";
import { drive } from "../../engine/loop.ts";
import { DeputantError } from "../../errors.ts";
import { type RunLayout, runLayout } from "../../store/layout.ts";
import { acquire, isHeld, type Lease } from "../../store/lease.ts";
import { firstFew } from "../../text.ts";
import { PARTIAL, recordChanges, storeFolder } from "../undo/record.ts";
import type { HeldRun } from "./services.ts";

/** The right to write in the folder. A nested run has `borrowed` it, and its changes are recorded with its parent's. */
export type FolderLease = Lease & { borrowed: boolean };

/** How many paths of one kind a notice names. */
const NAMED = 20;

/** Held by whatever writes in the person's folder. */
export function folderLease({ project }: RunLayout): string {
  return join(project.root, "folder.lease");
}

/** Stores the folder first, and says afterwards what has changed in it, however the run ends. */
export async function driveInFolder(held: HeldRun, signal?: AbortSignal): Promise<void> {
  const { journal, layout } = held;
  const { folder } = journal.state.run;
  const stored = await storeFolder(layout, folder, journal.state.settings.partialUndo ? PARTIAL : undefined).catch(
    (error: unknown) => {
      if (!(error instanceof DeputantError)) throw error;
      journal.append({ type: "halted", code: error.code, message: error.message });
      return { linked: [], left: [] };
    },
  );
  const { linked, left } = stored;
  if (linked.length > 0) {
    notice(held, `Too much to copy, so undo cannot take back an edit in place to: ${named(linked)}.`);
  }
  if (left.length > 0) notice(held, `Too much to copy, or unreadable, so undo cannot bring back: ${named(left)}.`);
  try {
    await drive(held, signal);
  } finally {
    // The project's own files come first, since a build may have rewritten many ignored ones.
    const changes = (await recordChanges(layout, folder)).sort((a, b) => Number(a.ignored) - Number(b.ignored));
    const kinds = Object.entries({
      Changed: changes.filter(({ before, after }) => before && after),
      Deleted: changes.filter(({ after }) => !after),
      New: changes.filter(({ before }) => !before),
    }).flatMap(([kind, some]) => (some.length > 0 ? `${kind}: ${named(some.map(({ path }) => path))}.` : []));
    const text = `${kinds.join(" ")} To take that back: deputant undo --run ${layout.id}`;
    if (kinds.length > 0) journal.append({ type: "notice", text });
  }
}

function named(paths: string[]): string {
  return firstFew(paths, NAMED).join(", ");
}

/**
 * Runs in the caller's folder work one at a time. A nested run borrows its parent's lease, so it waits only for its
 * siblings. Gives up, holding nothing, once the run is cancelled.
 */
export async function waitForFolder(held: HeldRun, signal?: AbortSignal): Promise<FolderLease | undefined> {
  const { journal, layout } = held;
  const { recipe, parent } = journal.state.run;
  if (recipe.place !== "folder") return undefined;
  const above = parent === undefined ? undefined : runLayout(layout.project, parent);
  // A nested run that the person resumes without its parent has no lease to borrow.
  const borrowed = above !== undefined && isHeld(above.lease);
  const path = borrowed ? join(above.root, "children.lease") : folderLease(layout);
  for (; !signal?.aborted && !journal.state.halt; journal.catchUp()) {
    const lease = await acquire(path, 100);
    if (lease) return { ...lease, borrowed };
    notice(held, "Waiting for another delegate that is at work in this project. To see it: deputant list");
  }
  return undefined;
}
