// Who holds which workspace. Each workspace's folder has exactly one token, a file named for its holder, and every
// change of hands renames it. Of two processes that race, one wins, and no kill can leave a change half made.

import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, renameSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { hasCode } from "../../errors.ts";
import { namesIn } from "../../files.ts";
import type { Store } from "../../store/git/store.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { carriedPaths } from "./checkout.ts";
import { pathsOf, type Slot, type WorkspaceContext, type WorkspaceKind } from "./context.ts";
import { removeTree } from "./files.ts";
import { type GitSettings, readGitSettings } from "./settings.ts";
import { openWorkspace, type Workspace } from "./workspace.ts";

export interface PoolOptions {
  store: Store;
  sandbox: Sandbox;
  /** One for each repository, shared by all runs and processes. */
  folder: string;
  /** Untracked files of the user's checkout to copy into build and check workspaces. */
  carry: string[];
}

type Prepare = (workspace: Workspace) => Promise<unknown>;

export interface Pool {
  /** An owner gets the workspace that it already holds, untouched; otherwise the first free one, or a new one. */
  claim(kind: WorkspaceKind, owner: string): Promise<Workspace>;
  /** Frees the owner's workspaces of every kind. What is in them is lost at the next checkout. */
  release(owner: string): Promise<void>;
  /**
   * Prepares `count` free workspaces, and adds any that are missing. A claim that comes meanwhile waits for one of
   * these, and adds none.
   */
  warm(kind: WorkspaceKind, count: number, prepare: Prepare): Promise<void>;
}

const FREE = "free";
/** Held while this process warms or removes a workspace. It counts as free once the process is gone. */
const BUSY = `busy=${process.pid}`;

export function openPool({ store, sandbox, folder, carry }: PoolOptions): Pool {
  const carried = carriedPaths(store.repository.root, carry);
  const warming = new Map<string, Promise<unknown>>();
  let settings: Promise<GitSettings> | undefined;

  const contextOf = (slot: Slot): WorkspaceContext => ({
    ...pathsOf(slot),
    store,
    sandbox,
    carry: slot.kind === "build" || slot.kind === "check" ? carried : [],
    settings: () => (settings ??= readGitSettings(store.repository)),
  });

  function take(kind: WorkspaceKind, token: string, slots: Slot[]): Slot {
    for (const slot of slots) {
      const taken = handOver(slot, token);
      if (taken) return taken;
    }
    return addSlot(folder, kind, token);
  }

  async function warmUp(slot: Slot, prepare: Prepare): Promise<void> {
    try {
      await prepare(openWorkspace(contextOf(slot)));
    } finally {
      warming.delete(slot.folder);
      handOver(slot, FREE);
    }
  }

  return {
    async claim(kind, owner) {
      const token = tokenFor(owner);
      for (;;) {
        const slots = readSlots(folder, kind);
        const free = slots.filter(isFree);
        const held = slots.find((slot) => slot.token === token);
        const almostReady = slots.flatMap((slot) => warming.get(slot.folder) ?? []);
        if (held || free.length > 0 || almostReady.length === 0) {
          return openWorkspace(contextOf(held ?? take(kind, token, free)));
        }
        await Promise.race(almostReady);
      }
    },
    release: (owner) => releaseWorkspaces(folder, (candidate) => candidate === owner),
    async warm(kind, count, prepare) {
      const slots = readSlots(folder, kind);
      const free = slots.filter(isFree);
      const length = count - slots.filter((slot) => warming.has(slot.folder)).length;
      const jobs = Array.from({ length }, () => {
        const slot = take(kind, BUSY, free);
        const job = warmUp(slot, prepare);
        warming.set(slot.folder, Promise.allSettled([job]));
        return job;
      });
      await Promise.allSettled(jobs);
      await Promise.all(jobs);
    },
  };
}

export async function listWorkspaces(folder: string): Promise<{ path: string; kind: WorkspaceKind; owner?: string }[]> {
  return readSlots(folder).map((slot) => ({ path: pathsOf(slot).path, kind: slot.kind, owner: holderOf(slot) }));
}

export async function releaseWorkspaces(folder: string, which: (owner: string) => boolean): Promise<void> {
  for (const slot of readSlots(folder)) {
    const owner = holderOf(slot);
    if (owner !== undefined && which(owner)) handOver(slot, FREE);
  }
}

/** Safe beside a live run: a workspace is taken, and moved out of the pool, before any of it is deleted. */
export async function removeFreeWorkspaces(folder: string): Promise<void> {
  for (const slot of readSlots(folder).filter(isFree)) {
    if (handOver(slot, BUSY)) await rename(slot.folder, join(folder, `trash-${randomUUID()}`));
  }
  for (const name of namesIn(folder)) if (name.startsWith("trash-")) await removeTree(join(folder, name));
}

function tokenFor(owner: string): string {
  return `owner=${owner.replace(/[%/]/g, encodeURIComponent)}`;
}

function holderOf({ token }: Slot): string | undefined {
  return token.startsWith("owner=") ? decodeURIComponent(token.slice("owner=".length)) : undefined;
}

function isFree({ token }: Slot): boolean {
  return token === FREE || (token.startsWith("busy=") && !isRunning(Number(token.slice("busy=".length))));
}

/** Lowest number first. */
function readSlots(pool: string, only?: WorkspaceKind): Slot[] {
  const slots = namesIn(pool).flatMap((name) => {
    const [, kind, number] = /^(build|check|review|read)-(\d+)$/.exec(name) ?? [];
    if (!kind || (only && kind !== only)) return [];
    const folder = join(pool, name);
    const token = namesIn(folder).find((entry) => /^(free$|owner=|busy=)/.test(entry));
    return token ? [{ folder, kind: kind as WorkspaceKind, number: Number(number), token }] : [];
  });
  return slots.sort((a, b) => a.kind.localeCompare(b.kind) || a.number - b.number);
}

/** Renames the slot's token, and empties it. Undefined if another process renamed it first. */
function handOver(slot: Slot, token: string): Slot | undefined {
  try {
    truncateSync(join(slot.folder, slot.token));
    renameSync(join(slot.folder, slot.token), join(slot.folder, token));
    return { ...slot, token };
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

function addSlot(pool: string, kind: WorkspaceKind, token: string): Slot {
  mkdirSync(pool, { recursive: true });
  const draft = mkdtempSync(join(pool, "draft-"));
  mkdirSync(join(draft, "work"));
  writeFileSync(join(draft, token), "");
  for (let number = 1; ; number++) {
    const folder = join(pool, `${kind}-${number}`);
    try {
      renameSync(draft, folder);
      return { folder, kind, number, token };
    } catch (error) {
      if (hasCode(error, "ENOTEMPTY", "EEXIST")) continue;
      rmSync(draft, { recursive: true, force: true });
      throw error;
    }
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, "EPERM");
  }
}
