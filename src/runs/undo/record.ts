// A delegate works in the person's own folder. So that `undo` can take its work back, the folder's files are copied
// into the run's before it starts. When it stops, only the copies of those that changed are kept.
import { createHash } from "node:crypto";
import { type BigIntStats, createReadStream, lstatSync } from "node:fs";
import { constants, cp, mkdir, readlink, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { stateFolder } from "../../config/folders.ts";
import { hasCode } from "../../errors.ts";
import { digestOf, textIn, writeWhole } from "../../files.ts";
import { listFolder } from "../../store/git/folder-files.ts";
import type { RunLayout } from "../../store/layout.ts";
import { lastSignOfLife } from "../../store/lease.ts";
import { isWithin, realPath } from "../../worker/sandbox/confine/view.ts";

/** `before` and `after` are fingerprints, and are absent where there was no file. */
export interface FileChange {
  path: string;
  before?: string;
  after?: string;
}

interface Listing {
  at: number;
  /** Each file's path and stamp. */
  stamps: [string, string][];
  ignored: string[];
}

/** The fingerprint of a file whose content was not seen. No file matches it. */
export const UNKNOWN = "unknown";

const MOST_FILES = 50_000;
const MOST_BYTES = 1_000_000_000;
/** An engine shows life every second, and its agent is stopped just after it dies. */
const DYING_MS = 3000;

/** Copies the folder's files, the most recently edited first. Resolves to those that are past the limits or unreadable. */
export async function storeFolder(layout: RunLayout, folder: string): Promise<string[]> {
  await recordAfterCrash(layout, folder);
  const { copies, listing } = placesOf(layout);
  const { files, ignored } = await statFolder(folder);
  await rm(copies, { recursive: true, force: true });
  await mkdir(copies, { recursive: true, mode: 0o700 });

  const left: string[] = [];
  let [count, bytes] = [0, 0];
  try {
    for (const [path, { size }] of [...files].sort(([, a], [, b]) => Number(b.mtimeMs - a.mtimeMs))) {
      const fits = count < MOST_FILES && bytes + Number(size) <= MOST_BYTES;
      if (fits && (await copyIfReadable(join(folder, path), join(copies, nameOf(path))))) {
        count++;
        bytes += Number(size);
      } else left.push(path);
    }
  } catch (error) {
    await rm(copies, { recursive: true, force: true });
    throw error;
  }
  const stamps = [...files].map(([path, stats]): [string, string] => [path, stampOf(stats)]);
  writeWhole(listing, JSON.stringify({ at: Date.now(), stamps, ignored } satisfies Listing));
  return left;
}

/** Resolves to what has changed since `storeFolder`, and adds it to the run's record. Edits after `until` are not the agent's. */
export async function recordChanges(layout: RunLayout, folder: string, until = Infinity): Promise<FileChange[]> {
  const { copies, listing, originals } = placesOf(layout);
  const text = textIn(listing);
  if (!text) return [];
  const { stamps, ignored }: Listing = JSON.parse(text);
  const before = new Map(stamps);
  // A folder that is no longer ignored is not new.
  const listed = [...(await statFolder(folder)).files.keys()];
  const added = listed.filter((path) => !before.has(path) && !ignored.some((prefix) => path.startsWith(prefix)));

  const record = new Map(changesOf(layout).map((change) => [change.path, change]));
  const changes: FileChange[] = [];
  await mkdir(originals, { recursive: true });
  for (const path of [...before.keys(), ...added].sort()) {
    const stats = statFile(join(folder, path));
    if (stats && stampOf(stats) === before.get(path)) continue;
    const copy = join(copies, nameOf(path));
    const was = before.has(path) ? ((await fingerprintOf(copy)) ?? UNKNOWN) : undefined;
    const now = await fingerprintOf(join(folder, path));
    if (now === was) continue;
    const change = { path, before: was, after: stats && stats.ctimeMs > until ? UNKNOWN : now };
    changes.push(change);
    // A later turn of the same run goes on from an earlier one, unless the person edited the file in between.
    const earlier = record.get(path);
    const goesOn = earlier !== undefined && earlier.after === was;
    if (!goesOn && was && was !== UNKNOWN) await copyFileOrLink(copy, originalOf(layout, path));
    record.set(path, goesOn ? { ...change, before: earlier.before } : change);
  }
  saveChanges(layout, [...record.values()]);
  await rm(listing);
  await rm(copies, { recursive: true, force: true });
  return changes;
}

/** Finishes the record of an engine that was killed. */
export async function recordAfterCrash(layout: RunLayout, folder: string): Promise<void> {
  const text = textIn(placesOf(layout).listing);
  if (!text) return;
  const { at }: Listing = JSON.parse(text);
  await recordChanges(layout, folder, Math.max(at, lastSignOfLife(layout.lease)) + DYING_MS);
}

/** What the run has changed, and has not been undone. */
export function changesOf(layout: RunLayout): FileChange[] {
  return JSON.parse(textIn(placesOf(layout).changes) ?? "[]");
}

export function saveChanges(layout: RunLayout, changes: FileChange[]): void {
  const left = changes.filter(({ before, after }) => before !== after);
  writeWhole(placesOf(layout).changes, JSON.stringify(left), { flush: true });
}

/** Where the file lies as it was before the run changed it. */
export function originalOf(layout: RunLayout, path: string): string {
  return join(placesOf(layout).originals, nameOf(path));
}

/** Tells a file or link by its mode and content. `undefined` where there is neither. */
export async function fingerprintOf(path: string): Promise<string | undefined> {
  const stats = statFile(path);
  if (!stats) return undefined;
  if (stats.isSymbolicLink()) return `link ${await readlink(path)}`;
  const hash = createHash("sha256");
  try {
    for await (const chunk of createReadStream(path)) hash.update(chunk);
  } catch (error) {
    if (hasCode(error, "EACCES", "ENOENT")) return `unreadable ${stampOf(stats)}`;
    throw error;
  }
  return `${stats.mode} ${hash.digest("hex")}`;
}

/** Replaces whatever file or link is at `to`, and follows no link. */
export async function copyFileOrLink(from: string, to: string): Promise<void> {
  await rm(to, { force: true });
  await cp(from, to, { verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
}

async function copyIfReadable(from: string, to: string): Promise<boolean> {
  try {
    await copyFileOrLink(from, to);
    return true;
  } catch (error) {
    if (hasCode(error, "EACCES", "EPERM", "ENOENT")) return false;
    throw error;
  }
}

async function statFolder(folder: string): Promise<{ files: Map<string, BigIntStats>; ignored: string[] }> {
  // The agent may have removed the folder itself.
  const { files: paths, ignored } = realPath(folder) ? await listFolder(folder) : { files: [], ignored: [] };
  const state = realPath(stateFolder(process.env));
  const files = new Map<string, BigIntStats>();
  for (const path of paths) {
    const stats = state && isWithin(join(folder, path), state) ? undefined : statFile(join(folder, path));
    if (stats) files.set(path, stats);
  }
  return { files, ignored };
}

function statFile(path: string): BigIntStats | undefined {
  try {
    const stats = lstatSync(path, { bigint: true });
    return stats.isFile() || stats.isSymbolicLink() ? stats : undefined;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "EACCES", "ELOOP")) return undefined;
    throw error;
  }
}

function stampOf({ mode, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return `${mode} ${size} ${mtimeNs} ${ctimeNs}`;
}

/** Copies lie side by side, since a path can be a file in one turn and a folder in the next. */
function nameOf(path: string): string {
  return `${digestOf(path).slice(0, 16)}-${basename(path).slice(-50)}`;
}

function placesOf({ root }: RunLayout): Record<"copies" | "listing" | "originals" | "changes", string> {
  const folder = join(root, "undo");
  return {
    copies: join(folder, "copies"),
    listing: join(folder, "listing.json"),
    originals: join(folder, "originals"),
    changes: join(folder, "changes.json"),
  };
}
