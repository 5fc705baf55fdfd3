// A delegate works in the person's own folder. So that `undo` can take its work back, the folder's files are copied
// into the run's before it starts. When it stops, only the copies of those that changed are kept.
import { createHash } from "node:crypto";
import {
  type BigIntStats,
  copyFileSync,
  createReadStream,
  linkSync,
  lstatSync,
  readdirSync,
  readlinkSync,
  symlinkSync,
} from "node:fs";
import { constants, cp, mkdir, readlink, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { stateFolder } from "../../config/folders.ts";
import { DeputantError, hasCode, orUndefined } from "../../errors.ts";
import { digestOf, isWithin, realPath, textIn, writeWhole } from "../../files.ts";
import { INSTALLED, listFolder } from "../../store/git/folder-files.ts";
import type { RunLayout } from "../../store/layout.ts";
import { lastSignOfLife } from "../../store/lease.ts";

/** `before` and `after` are fingerprints, and are absent where there was no file. */
export interface FileChange {
  path: string;
  before?: string;
  after?: string;
  /** It lies in a folder that git ignores. */
  ignored?: boolean;
}

/** The paths that are kept only by a link, and those that are not kept at all. */
interface Shortfall {
  linked: string[];
  left: string[];
}

interface Listing {
  at: number;
  /** Each file's path and stamp. */
  stamps: [string, string][];
  ignored: string[];
  linked: string[];
}

/** The fingerprint of a file whose content was not seen. No file matches it. */
export const UNKNOWN = "unknown";

/** A folder that holds more is refused, unless the person accepts a partial undo. */
const LIMIT = { files: 200_000, bytes: 4_000_000_000 };
/** How much a partial undo copies. */
export const PARTIAL = { files: 50_000, bytes: 1_000_000_000 };
/** An engine shows life every second, and its agent is stopped just after it dies. */
const DYING_MS = 3000;

/**
 * Copies the folder's files. With a `budget`, it copies only so many, those in ignored folders last, and links to the
 * rest. A link takes no room, and keeps a file that is deleted or replaced, but not one that is edited in place.
 */
export async function storeFolder(layout: RunLayout, folder: string, budget?: typeof LIMIT): Promise<Shortfall> {
  await recordAfterCrash(layout, folder);
  const { copies, listing } = placesOf(layout);
  const { files, ignored } = await statFolder(folder);
  const inIgnored = statIgnored(folder, ignored);
  if (!budget) refuseTooMuch(folder, [...files, ...inIgnored.files]);
  const most = budget ?? LIMIT;
  await rm(copies, { recursive: true, force: true });
  await mkdir(copies, { recursive: true, mode: 0o700 });

  const newestFirst = (some: Files) => [...some].sort(([, a], [, b]) => Number(b.mtimeMs - a.mtimeMs));
  const stamps: Listing["stamps"] = [];
  const linked: string[] = [];
  const left = inIgnored.unread;
  let [count, bytes] = [0, 0];
  try {
    for (const [path, stats] of [...newestFirst(files), ...newestFirst(inIgnored.files)]) {
      const [file, copy] = [join(folder, path), join(copies, nameOf(path))];
      const fits = stats.isSymbolicLink() || (count < most.files && bytes + Number(stats.size) <= most.bytes);
      if (!keep(file, stats, copy, fits ? "copy" : "link")) left.push(path);
      else if (!fits) linked.push(path);
      else [count, bytes] = [count + 1, bytes + Number(stats.size)];
      stamps.push([path, stampOf(fits ? stats : (statFile(file) ?? stats))]);
    }
  } catch (error) {
    await rm(copies, { recursive: true, force: true });
    throw error;
  }
  writeWhole(listing, JSON.stringify({ at: Date.now(), stamps, ignored, linked } satisfies Listing));
  return { linked, left };
}

function refuseTooMuch(folder: string, files: [string, BigIntStats][]): void {
  const bytes = files.reduce((sum, [, { size }]) => sum + Number(size), 0);
  if (files.length <= LIMIT.files && bytes <= LIMIT.bytes) return;
  const shares = new Map<string, number>();
  for (const [path, { size }] of files) {
    const top = path.replace(/\/.*/s, "/");
    shares.set(top, (shares.get(top) ?? 0) + 1 / LIMIT.files + Number(size) / LIMIT.bytes);
  }
  const [largest] = [...shares].reduce((a, b) => (b[1] > a[1] ? b : a));
  throw new DeputantError(
    "folder-too-large",
    `Undo copies a folder before a delegate works in it, and ${folder} holds over ${LIMIT.files} files or ${LIMIT.bytes / 1e9} GB. The largest part is ${largest}
Work in a subfolder. Or pass --partial-undo, or set "partialUndo" in your user config file: undo then cannot take back an edit in place to what does not fit.`,
  );
}

/** Resolves to what has changed since `storeFolder`, and adds it to the run's record. Edits after `until` are not the agent's. */
export async function recordChanges(layout: RunLayout, folder: string, until = Infinity): Promise<FileChange[]> {
  const { copies, listing, originals } = placesOf(layout);
  const text = textIn(listing);
  if (!text) return [];
  const { stamps, ignored, linked }: Listing = JSON.parse(text);
  const [before, links, ignoredFolders] = [new Map(stamps), new Set(linked), new Set(ignored)];
  const isIgnored = (path: string): boolean =>
    [...path.matchAll(/\//g)].some(({ index }) => ignoredFolders.has(path.slice(0, index + 1)));
  // A folder that is no longer ignored is not new.
  const listed = [...(await statFolder(folder)).files.keys()];
  const added = listed.filter((path) => !before.has(path) && !isIgnored(path));

  const record = new Map(changesOf(layout).map((change) => [change.path, change]));
  const changes: FileChange[] = [];
  await mkdir(originals, { recursive: true });
  for (const path of [...before.keys(), ...added].sort()) {
    const stats = statFile(join(folder, path));
    if (stats && stampOf(stats) === before.get(path)) continue;
    const copy = join(copies, nameOf(path));
    const kept = !links.has(path) || isUnedited(copy, before.get(path));
    const was = before.has(path) ? (kept && (await fingerprintOf(copy))) || UNKNOWN : undefined;
    const now = await fingerprintOf(join(folder, path));
    if (now === was) continue;
    const after = stats && stats.ctimeMs > until ? UNKNOWN : now;
    const change = { path, before: was, after, ignored: isIgnored(path) };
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

/**
 * Returns whether the file could be kept. A hard link needs one file system, and the right to make it.
 * It is synchronous, since a round trip for each of many thousand files takes several times as long.
 */
function keep(file: string, stats: BigIntStats, at: string, how: "copy" | "link"): boolean {
  try {
    if (stats.isSymbolicLink()) symlinkSync(readlinkSync(file), at);
    else if (how === "copy") copyFileSync(file, at, constants.COPYFILE_FICLONE);
    else linkSync(file, at);
    return true;
  } catch (error) {
    if (hasCode(error, "EACCES", "EPERM", "ENOENT", "EXDEV", "EMLINK", "ENOTSUP")) return false;
    throw error;
  }
}

/** Without the time of the last change to the inode, which a new or lost link also moves. */
function isUnedited(file: string, stamp = ""): boolean {
  const stats = statFile(file);
  return stats !== undefined && stamp.startsWith(`${stats.mode} ${stats.size} ${stats.mtimeNs} `);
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

// The files of a folder that are worth storing for `undo`.

/** By path from the folder. */
export type Files = Map<string, BigIntStats>;

/** Tools leave these in folders that they can make again, and backup programs heed the first. */
const REMADE = ["CACHEDIR.TAG", "pyvenv.cfg"];
const UNREACHABLE = ["ENOENT", "ENOTDIR", "EACCES", "ELOOP"];

/** The files outside ignored folders, and those folders. */
async function statFolder(folder: string): Promise<{ files: Files; ignored: string[] }> {
  // The agent may have removed the folder itself.
  const { files, ignored } = realPath(folder) ? await listFolder(folder) : { files: [], ignored: [] };
  return { files: statFiles(folder, files), ignored };
}

/** The files in ignored folders, but for packages and caches. `unread` are the folders past the limit. */
function statIgnored(folder: string, ignored: string[]): { files: Files; unread: string[] } {
  const paths: string[] = [];
  const unread: string[] = [];
  // Level by level, so that one vast folder does not crowd out the others.
  const queue = [...ignored];
  for (const prefix of queue) {
    if ([".git/", ...INSTALLED].includes(`${basename(prefix)}/`)) continue;
    const entries =
      paths.length <= LIMIT.files &&
      orUndefined(() => readdirSync(join(folder, prefix), { withFileTypes: true }), ...UNREACHABLE);
    if (!entries) unread.push(prefix);
    if (!entries || entries.some(({ name }) => REMADE.includes(name))) continue;
    for (const entry of entries) {
      if (entry.isDirectory()) queue.push(`${prefix}${entry.name}/`);
      else paths.push(prefix + entry.name);
    }
  }
  return { files: statFiles(folder, paths), unread };
}

export function statFile(path: string): BigIntStats | undefined {
  const stats = orUndefined(() => lstatSync(path, { bigint: true }), ...UNREACHABLE);
  return stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined;
}

function statFiles(folder: string, paths: string[]): Files {
  const state = realPath(stateFolder(process.env));
  const files: Files = new Map();
  for (const path of paths) {
    const stats = state && isWithin(join(folder, path), state) ? undefined : statFile(join(folder, path));
    if (stats) files.set(path, stats);
  }
  return files;
}
