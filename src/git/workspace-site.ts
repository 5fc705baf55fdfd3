// Where the parts of a workspace lie, and what the engine remembers about it.
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Slot } from "./pool-claims.ts";
import type { Store } from "./store.ts";
import type { UserSettings } from "./workspace-settings.ts";

export interface Site extends ReturnType<typeof layoutOf> {
  store: Store;
  sandbox: Sandbox;
  carry: string[];
  settings(): Promise<UserSettings>;
}

export function layoutOf({ folder, kind, token }: Slot) {
  return {
    kind,
    /** The only part that an agent sees. */
    path: join(folder, "work"),
    /** The engine's own git folder for `path`. Nothing in the sandbox can write to it. */
    gitDir: join(folder, "git"),
    /** The home of the engine's scripts, with the index and the new objects. */
    scriptHome: join(folder, "scripts"),
    /** The home of set-up and test commands. */
    home: join(folder, "home"),
    /** Holds the base of the holder's last completed checkout. */
    tokenFile: join(folder, token),
    checkoutFile: join(folder, "checkout.json"),
    setUpFile: join(folder, "set-up.json"),
  };
}

const checkoutSchema = z.object({
  commit: z.string(),
  carried: z.array(z.string()),
  /** Only the sandbox's read-only processes have been in the workspace since. */
  sealed: z.boolean(),
});

const setUpSchema = z.object({
  /** Present once set-up has succeeded. */
  key: z.string().optional(),
  /** Files; `folder/` for all of a folder; `folder/.` for an empty one. */
  made: z.array(z.string()),
  /** What it left at the top of its home. */
  home: z.array(z.string()).optional(),
  /** While set-up runs: the untracked paths that were there before it. */
  before: z.array(z.string()).optional(),
});

export type CheckoutRecord = z.infer<typeof checkoutSchema>;
export type SetUpRecord = z.infer<typeof setUpSchema>;

/** Undefined while a checkout is under way, and after one that was killed. */
export function lastCheckout(site: Site): CheckoutRecord | undefined {
  return readRecord(site.checkoutFile, checkoutSchema);
}

export function lastSetUp(site: Site): SetUpRecord {
  return readRecord(site.setUpFile, setUpSchema) ?? { made: [] };
}

export function writeRecord(file: string, record: CheckoutRecord | SetUpRecord): void {
  writeFileSync(`${file}.draft`, JSON.stringify(record));
  renameSync(`${file}.draft`, file);
}

function readRecord<T>(file: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch {
    return undefined;
  }
}
