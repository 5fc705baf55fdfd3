// Holding a run's lease, and driving the run while it is held.

import { spawn } from "node:child_process";
import { open, readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { runStatus } from "../../core/status.ts";
import { notice, ownerOf } from "../../engine/engine.ts";
import { drive } from "../../engine/loop.ts";
import { DeputantError } from "../../errors.ts";
import { packagePath } from "../../files.ts";
import { Journal } from "../../store/journal.ts";
import { type RunLayout, runLayout } from "../../store/layout.ts";
import { acquire, isHeld, type Lease } from "../../store/lease.ts";
import { attentionWatcher } from "../../views/attention.ts";
import { runView } from "../../views/view.ts";
import { stopSurvivors } from "../../worker/sandbox/open.ts";
import { removeTree } from "../../worker/workspace/files.ts";
import { releaseWorkspaces } from "../../worker/workspace/pool.ts";
import type { RunOptions } from "../options.ts";
import { PARTIAL, recordChanges, storeFolder } from "../undo/record.ts";
import { standInsOf } from "./secrets.ts";
import type { ChannelOpener, HeldRun } from "./services.ts";

export interface Driven {
  journal: Journal;
  done: Promise<void>;
}

/** What a nested run changes during a `borrowed` turn is recorded with its parent's changes. */
type FolderTurn = Lease & { borrowed: boolean };

/** How many paths of one kind a notice names. */
const NAMED = 20;

/** Takes over a run that no process drives, and first ends whatever a dead one left running. */
export async function takeOver(layout: RunLayout): Promise<{ journal: Journal; lease: Lease }> {
  const journal = new Journal(layout.journal);
  // An engine that has stopped still holds the lease while it tidies up.
  const lease = await acquire(layout.lease, journal.state.active ? 300 : 10_000);
  journal.catchUp();
  if (!lease) {
    journal.close();
    throw alreadyRunning(journal);
  }
  if (journal.state.active) await stopSurvivors(layout.id);
  return { journal, lease };
}

/** Closes what was opened to hold a run that this process does not drive. */
export async function letGo(journal: Journal, lease: Lease, held?: HeldRun): Promise<void> {
  await held?.close();
  lease.release();
  journal.close();
}

export function alreadyRunning({ state }: Pick<Journal, "state">): DeputantError {
  const { id } = state.run;
  return new DeputantError(
    "already-running",
    `The run ${id} is being driven by process ${state.pid}.\nFollow it with: deputant logs -f --run ${id}\nOr stop it: deputant cancel --run ${id}`,
  );
}

export async function stopOrphans(layout: RunLayout): Promise<void> {
  if (!isHeld(layout.lease)) await stopSurvivors(layout.id);
}

/** Drives the run until it stops, then closes its sandbox and frees its lease. */
export async function operate(
  held: HeldRun,
  lease: Lease,
  signal?: AbortSignal,
  openChannel?: ChannelOpener,
): Promise<void> {
  held.openChannel = openChannel && ((turn) => openChannel(held, turn));
  const notifying = notifyDuring(held);
  if (held.journal.state.run.shareJobs) held.takeJobSlots = (wanted) => takeJobSlots(held, wanted);
  let turn: FolderTurn | undefined;
  try {
    turn = await waitForFolder(held, signal);
    await (turn && !turn.borrowed ? driveInFolder(held, signal) : drive(held, signal));
    await releaseUnused(held);
    if (runStatus(held.journal.state, false) === "done") {
      held.cluster?.forget();
      await removeTree(held.layout.caches);
    }
  } finally {
    await held.close();
    turn?.release();
    lease.release();
    await notifying.end();
  }
}

/** Frees all of the run's workspaces but those of its unfinished tasks. */
export function releaseUnused({ journal, layout }: HeldRun): Promise<void> {
  const { run, tasks } = journal.state;
  const kept = new Set(tasks.filter((task) => task.end?.kind !== "landed").map((task) => ownerOf(run.id, task.id)));
  return releaseWorkspaces(layout.project.workspaces, (owner) => owner.startsWith(`${run.id}/`) && !kept.has(owner));
}

/** Held by whatever writes in the person's folder. */
export function folderLease({ project }: RunLayout): string {
  return join(project.root, "folder.lease");
}

/** Stores the folder first, and says afterwards what has changed in it, however the run ends. */
async function driveInFolder(held: HeldRun, signal?: AbortSignal): Promise<void> {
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
  return `${paths.slice(0, NAMED).join(", ")}${paths.length > NAMED ? ` and ${paths.length - NAMED} more` : ""}`;
}

/**
 * Runs in the caller's folder take turns. A nested run borrows its parent's turn, so it queues only behind its
 * siblings. Gives up, holding nothing, once the run is cancelled.
 */
async function waitForFolder(held: HeldRun, signal?: AbortSignal): Promise<FolderTurn | undefined> {
  const { journal, layout } = held;
  const { recipe, parent } = journal.state.run;
  if (recipe.place !== "folder") return undefined;
  const above = parent === undefined ? undefined : runLayout(layout.project, parent);
  // One that the person resumes by itself has no turn to borrow.
  const borrowed = above !== undefined && isHeld(above.lease);
  const path = borrowed ? join(above.root, "children.lease") : folderLease(layout);
  for (; !signal?.aborted && !journal.state.halt; journal.catchUp()) {
    const turn = await acquire(path, 100);
    if (turn) return { ...turn, borrowed };
    notice(held, "Waiting for another delegate that is at work in this project. To see it: deputant list");
  }
  return undefined;
}

/**
 * Takes as many of the project's `jobs` slots as are wanted and free, across processes. A tool call is a run of its
 * own, so without them `jobs` would bound each call and not their sum.
 */
async function takeJobSlots(held: HeldRun, wanted: number): Promise<Lease[]> {
  const { jobs, serial } = held.journal.state.settings;
  const slots = serial ? 1 : jobs;
  const taken: Lease[] = [];
  for (let slot = 1; slot <= slots && taken.length < wanted; slot++) {
    const lease = await acquire(join(held.layout.project.root, `job-${slot}.lease`), 0);
    if (lease) taken.push(lease);
  }
  if (taken.length < wanted) {
    notice(held, `Waiting for agents of other calls to finish: at most ${slots} may work at once.`);
  }
  return taken;
}

/** Call before anything is stored. */
export function checkDetach({ detach, customAgents }: RunOptions): void {
  if (detach && customAgents) {
    throw new DeputantError("bad-setting", "A run with custom agents cannot be detached: they live in this process.");
  }
}

/** Resumes the run in a process of its own, and returns once that has taken it over. */
export async function detach(layout: RunLayout, { cwd }: RunOptions): Promise<void> {
  const journal = new Journal(layout.journal);
  const path = join(layout.root, "engine.log");
  const log = await open(path, "w");
  const args = [packagePath("dist/cli/main.js"), "resume", "--run", layout.id];
  const child = spawn(process.execPath, args, { cwd, detached: true, stdio: ["ignore", log.fd, log.fd] });
  let ended = false;
  for (const event of ["exit", "error"]) child.once(event, () => (ended = true));
  try {
    for (;;) {
      const gone = ended;
      journal.catchUp();
      if (journal.state.pid === child.pid) return;
      if (gone) {
        throw new DeputantError(
          "detach-failed",
          `The run could not go on in the background:\n${await readFile(path, "utf8")}`,
        );
      }
      await journal.changed(20);
    }
  } finally {
    child.unref();
    journal.close();
    await log.close();
  }
}

const LOOK_EVERY_MS = 500;
const TIMEOUT_MS = 10_000;

/** Runs the user's `notify` command whenever the run needs a person, and when it ends. The event goes to its stdin. */
function notifyDuring({ journal }: HeldRun): { end(): Promise<void> } {
  const command = journal.state.settings.notify;
  // A nested run's questions and ending go to its parent.
  if (!command || journal.state.run.parent) return { end: async () => undefined };

  const standIns = standInsOf(journal.state);
  const news = attentionWatcher();
  let sending = Promise.resolve();
  const look = (live: boolean): void => {
    for (const event of news(runView(journal.state, journal.events, runStatus(journal.state, live)))) {
      sending = sending
        .then(async () => {
          const result = await execa("sh", ["-c", standIns.reveal(command)], {
            input: `${JSON.stringify(event)}\n`,
            stdout: "ignore",
            stderr: "ignore",
            timeout: TIMEOUT_MS,
            reject: false,
          });
          if (result.failed) {
            journal.append({
              type: "notice",
              text: `The notify command failed: ${standIns.hide(result.shortMessage)}`,
            });
          }
        })
        .catch(() => undefined);
    }
  };
  let seen = 0;
  const timer = setInterval(() => {
    if (journal.state.active && journal.events.length > seen) look(true);
    seen = journal.events.length;
  }, LOOK_EVERY_MS);
  return {
    end(): Promise<void> {
      clearInterval(timer);
      look(false);
      return sending;
    },
  };
}
