import { existsSync } from "node:fs";
import { execa } from "execa";
import { DeputantError } from "../errors.ts";
import { removeTree } from "../git/workspace/files.ts";
import { listWorkspaces, releaseWorkspaces, removeFreeWorkspaces } from "../git/workspace/pool.ts";
import { isHeld } from "../journal/lease.ts";
import type { Place } from "./options.ts";
import { locate } from "./project.ts";
import { Run } from "./run.ts";
import { holders, saveAndRelease, withStoppedRun } from "./shelve.ts";
import { runsOf } from "./stored.ts";

export interface Cleaning {
  folder: string;
  /** What the project's state takes, before and after. */
  bytesBefore: number;
  bytesAfter: number;
  /** Those that were removed or, in a dry run, would be. */
  workspaces: number;
  /** Runs that keep their workspaces, and why. */
  kept: { id: string; reason: string }[];
}

export async function clean({ dryRun = false, ...place }: Place & { dryRun?: boolean } = {}): Promise<Cleaning> {
  const { layout: project } = await locate(place);
  const bytesBefore = await sizeOf(project.root);
  const before = await listWorkspaces(project.workspaces);
  const kept: Cleaning["kept"] = [];
  let staying = 0;
  for (const { layout, count } of await holders(project)) {
    try {
      if (isHeld(layout.lease)) throw new DeputantError("already-running", "It is running.");
      if (!dryRun) await withStoppedRun(layout, saveAndRelease);
    } catch (error) {
      if (!(error instanceof DeputantError)) throw error;
      kept.push({ id: layout.id, reason: error.message });
      staying += count;
    }
  }
  if (!dryRun) {
    await releaseWorkspaces(project.workspaces, (owner) => !existsSync(`${project.runs}/${owner.split("/")[0]}`));
    await removeFreeWorkspaces(project.workspaces);
    for (const layout of runsOf(project).filter(({ homes }) => existsSync(homes))) {
      const run = new Run(layout);
      // An unfinished run may yet resume the sessions in these.
      if (run.journal.state.finished || run.view().status === "done") await removeTree(layout.homes);
      run.close();
    }
  }
  return {
    folder: project.root,
    bytesBefore,
    bytesAfter: await sizeOf(project.root),
    workspaces: before.length - staying,
    kept,
  };
}

async function sizeOf(folder: string): Promise<number> {
  const { stdout } = await execa("du", ["-sk", folder], { reject: false });
  return (Number.parseInt(stdout, 10) || 0) * 1024;
}
