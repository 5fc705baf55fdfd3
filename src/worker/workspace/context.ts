// Where a workspace's parts lie, and the records of its last checkout and its last set-up.
import { join } from "node:path";
import { z } from "zod";
import { textIn, writeWhole } from "../../files.ts";
import { parseAs } from "../../json.ts";
import type { Store } from "../../store/git/store.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { GitSettings } from "./settings.ts";

/** In a `review` workspace an agent may run the code. Nothing is taken from it, and the next checkout undoes any write. */
export type WorkspaceKind = "build" | "check" | "review" | "read";

/** What every operation on one workspace is given. */
export interface WorkspaceContext extends WorkspacePaths {
  store: Store;
  sandbox: Sandbox;
  carry: string[];
  settings(): Promise<GitSettings>;
}

interface WorkspacePaths {
  kind: WorkspaceKind;
  /** The only part that an agent sees. */
  path: string;
  /** The engine's own git folder for `path`. Nothing in the sandbox can write to it. */
  gitDir: string;
  /** The home of the engine's scripts, with the index and the new objects. */
  scriptHome: string;
  /** The home of set-up and test commands. */
  home: string;
  /** The LFS content of the checked-out commit. */
  lfsContent: string;
  /**
   * Its name says who holds the workspace; see `pool.ts`. It contains the base of that holder's last completed
   * checkout.
   */
  tokenFile: string;
  checkoutFile: string;
  setUpFile: string;
  /** Lists the files of the commit that set-up ran on, which a later run's store may lack. */
  setUpTreeFile: string;
}

/** A workspace's place in the pool. */
export interface Slot {
  folder: string;
  kind: WorkspaceKind;
  number: number;
  token: string;
}

export function pathsOf({ folder, kind, token }: Slot): WorkspacePaths {
  return {
    kind,
    path: join(folder, "work"),
    gitDir: join(folder, "git"),
    scriptHome: join(folder, "scripts"),
    home: join(folder, "home"),
    lfsContent: join(folder, "lfs"),
    tokenFile: join(folder, token),
    checkoutFile: join(folder, "checkout.json"),
    setUpFile: join(folder, "set-up.json"),
    setUpTreeFile: join(folder, "set-up-tree"),
  };
}

const checkoutSchema = z.object({
  commit: z.string(),
  /** The untracked files that were copied in from the user's checkout. */
  carried: z.array(z.string()),
  /** Only read-only, confined processes have run in the workspace since the checkout, so its files are unchanged. */
  sealed: z.boolean(),
});

const inputsSchema = z.object({
  /** The commit that set-up ran on. */
  commit: z.string(),
  read: z.array(z.string()),
  /** The folders whose names it read. */
  listed: z.array(z.string()),
  /** It changed one of the project's files, which a checkout undoes. */
  edited: z.boolean(),
  /** It may have run code of the project or of a dependency. */
  ranCode: z.boolean(),
});

const setUpSchema = z.object({
  /** Present once set-up has succeeded. */
  key: z.string().optional(),
  inputs: inputsSchema.optional(),
  /** What set-up created. An entry is a file, `folder/` for all of a folder, or `folder/.` for an empty one. */
  made: z.array(z.string()),
  /** A digest of the names in and below those. */
  names: z.string().optional(),
  /** When it ran, if it was a package manager's install. */
  installedAt: z.number().optional(),
  /** What it left at the top of its home. */
  home: z.array(z.string()).optional(),
  /** While set-up runs: the untracked paths that were there before it. */
  before: z.array(z.string()).optional(),
});

export type CheckoutRecord = z.infer<typeof checkoutSchema>;
export type SetUpInputs = z.infer<typeof inputsSchema>;
export type SetUpRecord = z.infer<typeof setUpSchema>;

/** Undefined while a checkout is under way, and after one that was killed. */
export function lastCheckout(context: WorkspaceContext): CheckoutRecord | undefined {
  return parseAs(checkoutSchema, textIn(context.checkoutFile));
}

export function lastSetUp(context: WorkspaceContext): SetUpRecord {
  return parseAs(setUpSchema, textIn(context.setUpFile)) ?? { made: [] };
}

export function writeRecord(file: string, record: CheckoutRecord | SetUpRecord): void {
  writeWhole(file, JSON.stringify(record));
}
