import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Access } from "../sandbox/sandbox.ts";
import { checkout, type Target } from "./checkout.ts";
import type { WorkspaceKind } from "./context.ts";
import { lastCheckout, lastSetUp, type WorkspaceContext, writeRecord } from "./context.ts";
import { runScript } from "./script.ts";
import { PNPM_HOME, type SetUp, type SetUpOutcome, setUp } from "./set-up.ts";
import { type Snapshot, snapshot } from "./snapshot.ts";

/** A private clone that borrows the store's objects and can reach no remote. Use it for one call at a time. */
export interface Workspace {
  kind: WorkspaceKind;
  path: string;
  /** What a sandboxed process needs to use git and pnpm here. */
  access: Access;
  /** The scratch home for set-up and test commands. Agents have their own. */
  home: string;
  /** The base of this owner's last checkout, if that ran to its end and the folder is still there. */
  base(): Promise<string | undefined>;
  /**
   * Makes the files exactly those of `commit ?? base`, apart from what set-up made and Cargo's build folder.
   * Whatever runs in a `read` workspace must be launched `readOnly`: in the sandbox, it is trusted to be unchanged.
   */
  checkout(target: Target, signal?: AbortSignal): Promise<void>;
  /** The files as they are, committed or not, as a tree in the store. A `reported` path that stays out is a problem. */
  snapshot(reported?: string[], signal?: AbortSignal): Promise<Snapshot>;
  /** Runs set-up unless it is up to date. What it makes outlasts checkouts and stays out of snapshots. */
  setUp<T extends SetUpOutcome>(wanted: SetUp<T> | undefined, signal?: AbortSignal): Promise<T | undefined>;
  /** Throws unless these git filters work here. */
  tryFilters(names: string[]): Promise<unknown>;
  /** Makes the next set-up start afresh. */
  expireSetUp(): void;
}

export function openWorkspace(context: WorkspaceContext): Workspace {
  const last = context.sandbox.confined ? undefined : lastCheckout(context);
  if (last?.sealed) writeRecord(context.checkoutFile, { ...last, sealed: false });

  return {
    kind: context.kind,
    path: context.path,
    access: {
      readable: [join(context.store.path, "objects"), context.lfsContent],
      env: context.kind === "read" ? {} : { PNPM_HOME: join(context.path, PNPM_HOME) },
    },
    home: context.home,
    base: async () => (existsSync(context.path) && (await readFile(context.tokenFile, "utf8"))) || undefined,
    checkout: (target, signal) => checkout(context, target, signal),
    snapshot: (reported, signal) => snapshot(context, reported, signal),
    setUp: (wanted, signal) => setUp(context, wanted, signal),
    tryFilters: (args) => runScript(context, "filters", { args }),
    expireSetUp: () => writeRecord(context.setUpFile, { ...lastSetUp(context), key: undefined }),
  };
}
