import { chmodSync, lstatSync, mkdirSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { copyCarried } from "./carry.ts";
import { agentExcludes, removeOtherRunsFiles, writeGitFolders } from "./clone.ts";
import { exactPatterns } from "./excludes.ts";
import { removeTree, replaceFile } from "./files.ts";
import { provideLfsObjects } from "./lfs.ts";
import { runScript } from "./script.ts";
import { lastCheckout, lastSetUp, type Site, writeRecord } from "./site.ts";
import { findSubmodules } from "./submodules.ts";

export interface Target {
  base: string;
  commit?: string;
}

export async function checkout(site: Site, { base, commit = base }: Target, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  // This fails once the claim is gone, so a former owner cannot wipe the next one's work.
  truncateSync(site.tokenFile);
  await removeOtherRunsFiles(site, signal);
  const last = lastCheckout(site);
  const unchanged = last?.sealed ? last.commit : undefined;
  const carried = unchanged === commit ? [] : await writeFiles(site, { commit, unchanged }, signal);
  writeRecord(site.checkoutFile, { commit, carried, sealed: site.kind === "read" && site.sandbox.confined });
  writeFileSync(site.tokenFile, base, { flag: "r+" });
}

/** Resolves to the files that were carried in. */
async function writeFiles(
  site: Site,
  { commit, unchanged = "" }: { commit: string; unchanged?: string },
  signal?: AbortSignal,
): Promise<string[]> {
  rmSync(site.checkoutFile, { force: true });
  restoreFolder(site.path);
  const [settings, submodules] = await Promise.all([
    site.settings(),
    findSubmodules(site.store, commit),
    removeTree(join(site.path, ".git")),
  ]);
  writeGitFolders(site, { commit, settings, submodules });
  await provideLfsObjects(site, commit, submodules);

  const { made, before } = lastSetUp(site);
  if (before) writeRecord(site.setUpFile, { made });
  await runScript(site, "checkout", {
    excludes: exactPatterns(made),
    env: { COMMIT: commit, UNCHANGED: unchanged },
    signal,
  });

  const carried = await copyCarried(site);
  replaceFile(site.path, ".git/info/exclude", agentExcludes(settings, [...made, ...carried]));
  return carried;
}

/** Without the sandbox, an agent can lock, delete or replace the folder itself. */
function restoreFolder(path: string): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) chmodSync(path, 0o755);
  else {
    rmSync(path, { force: true });
    mkdirSync(path);
  }
}
