// Which state folder belongs to which repository. The repository's git folder names its project, and the project
// records where that git folder is. So a project follows a repository that moves, and not a copy of it.
import { appendFileSync, existsSync, statSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { stateFolder } from "../config/folders.ts";
import { DeputantError, hasCode } from "../errors.ts";
import { namesIn, textIn, writeWhole } from "../files.ts";
import { parseAs } from "../json.ts";
import { findRepository, type Repository } from "../store/git/repository.ts";
import { openStore, type Store } from "../store/git/store.ts";
import { Journal, type Move, recordMove } from "../store/journal.ts";
import { layoutAt, type ProjectLayout, projectLayout, type RunLayout, runLayout } from "../store/layout.ts";
import type { Place } from "./options.ts";

export interface Project {
  cwd: string;
  repository?: Repository;
  layout: ProjectLayout;
}

/** In the git folder: the names of its projects, one a line, the latest last. */
const MARK = "deputant-project";
const IF_MOVED = "If a run's repository was there and has moved, go to its new place and add --run ID.";

const locationSchema = z.object({ root: z.string(), commonDir: z.string(), device: z.string(), inode: z.string() });
type Location = z.infer<typeof locationSchema>;

export async function locate({ cwd: given = process.cwd() }: Place): Promise<Project> {
  const cwd = await realpath(given).catch(() => {
    throw new DeputantError("no-folder", `The folder ${given} does not exist.\n${IF_MOVED}`);
  });
  const repository = await findRepository(cwd);
  return { cwd, repository, layout: repository ? layoutOf(repository) : projectLayout(stateFolder(process.env), cwd) };
}

export function repositoryOf({ repository, cwd }: Pick<Project, "repository" | "cwd">): Repository {
  if (repository) return repository;
  if (!existsSync(cwd)) throw new DeputantError("no-folder", `The folder ${cwd} does not exist.\n${IF_MOVED}`);
  throw new DeputantError(
    "no-repository",
    `${cwd} is not in a git repository, and the work needs one to start from.\n` +
      'Go to your project, or make one here: git init && git add -A && git commit -m "Start"',
  );
}

/** The store of a run that has been started. */
export async function storeOfRun(layout: RunLayout, { folder }: { folder: string }): Promise<Store> {
  return openStore(repositoryOf(await locate({ cwd: folder })), layout.store);
}

/** Gives the project and all its runs to a repository that has moved. */
export function moveProject(layout: ProjectLayout, repository: Repository, move: Move): void {
  for (const run of runsOf(layout)) recordMove(run.journal, move);
  link(layout, repository);
}

/** Whether the project's repository is still where the project last saw it. */
export function isInPlace(layout: ProjectLayout): boolean {
  const last = lastLocation(layout);
  return last !== undefined && isMarked(last.commonDir, layout);
}

/** Finds the repository's project, also after a move, or chooses the folder for a new one. */
function layoutOf(repository: Repository): ProjectLayout {
  const state = stateFolder(process.env);
  const here = locationOf(repository);
  for (const name of marksIn(here.commonDir).reverse()) {
    const layout = layoutAt(join(state, name));
    const last = lastLocation(layout);
    if (!last) continue;
    if (last.commonDir === here.commonDir) {
      if (last.inode !== here.inode || last.device !== here.device) link(layout, repository);
      return layout;
    }
    // Within one file system a move keeps the inode, and a copy does not.
    const isCopy = isInPlace(layout) || (last.device === here.device && last.inode !== here.inode);
    if (isCopy) continue;
    moveProject(layout, repository, { from: last.root, to: here.root });
    return layout;
  }

  // A fresh clone in a repository's place takes over its project, unless that repository lives on elsewhere.
  for (let number = 1; ; number++) {
    const layout = projectLayout(state, here.commonDir, number);
    const last = lastLocation(layout);
    if (last && (last.commonDir !== here.commonDir || wasRenamedAside(last, here))) continue;
    if (existsSync(layout.root)) link(layout, repository);
    return layout;
  }
}

/** Whether the repository that was here now lies under another name in the same parent folder. */
function wasRenamedAside(last: Location, here: Location): boolean {
  if (last.inode === here.inode) return false;
  const parent = dirname(last.root);
  return namesIn(parent).some((name) => {
    const commonDir = join(parent, name, ".git");
    return existsSync(commonDir) && String(statSync(commonDir, { bigint: true }).ino) === last.inode;
  });
}

/** Names the project in the repository's git folder, and the repository in the project. */
function link(layout: ProjectLayout, repository: Repository): void {
  try {
    if (!isMarked(repository.commonDir, layout)) {
      appendFileSync(join(repository.commonDir, MARK), `${basename(layout.root)}\n`);
    }
    writeWhole(layout.location, JSON.stringify(locationOf(repository)));
  } catch (error) {
    // A repository that cannot be marked is known by its path.
    if (!hasCode(error, "EACCES", "EPERM", "EROFS", "ENOSPC", "EDQUOT")) throw error;
  }
}

function locationOf({ root, commonDir }: Repository): Location {
  const { dev, ino } = statSync(commonDir, { bigint: true });
  // The main checkout, also where the caller is in a linked worktree.
  const main = basename(commonDir) === ".git" ? dirname(commonDir) : root;
  return { root: main, commonDir, device: String(dev), inode: String(ino) };
}

function lastLocation(layout: ProjectLayout): Location | undefined {
  return parseAs(locationSchema, textIn(layout.location));
}

function marksIn(commonDir: string): string[] {
  return textIn(join(commonDir, MARK))?.match(/^[\w-]+$/gm) ?? [];
}

function isMarked(commonDir: string, layout: ProjectLayout): boolean {
  return marksIn(commonDir).includes(basename(layout.root));
}

// The runs that are on disk.

/** Newest first. */
export function runsOf(project: ProjectLayout): RunLayout[] {
  return newestFirst(
    namesIn(project.runs)
      .map((id) => runLayout(project, id))
      .filter(hasJournal),
  );
}

/** An id is its recipe, then the time, so that runs can be picked and sorted without opening them. */
export function newRunId(recipe: string): string {
  return `${recipe}-${Date.now().toString(36)}${crypto.randomUUID().slice(0, 3)}`;
}

export function newestFirst(runs: RunLayout[]): RunLayout[] {
  const time = ({ id }: RunLayout): string => id.slice(id.indexOf("-"));
  return runs.sort((a, b) => (time(a) < time(b) ? 1 : -1));
}

export function projects(): ProjectLayout[] {
  const folder = stateFolder(process.env);
  return namesIn(folder).map((name) => layoutAt(join(folder, name)));
}

/** The run with this id, in any project. */
export function runWithId(id: string): RunLayout {
  const candidates = /^[\w-]+$/.test(id) ? projects().map((project) => runLayout(project, id)) : [];
  const layout = candidates.find(hasJournal);
  if (layout) return layout;
  throw new DeputantError("no-run", `There is no run ${id}.\nTo see the runs: deputant list`);
}

/** For looking through other runs: one whose journal cannot be read gives `undefined`, and so stops nothing. */
export function readJournal(run: RunLayout): Pick<Journal, "state" | "events"> | undefined {
  try {
    const journal = new Journal(run.journal);
    journal.close();
    return journal;
  } catch (error) {
    if (error instanceof DeputantError) return undefined;
    throw error;
  }
}

export function hasJournal(run: RunLayout): boolean {
  return existsSync(run.journal);
}
