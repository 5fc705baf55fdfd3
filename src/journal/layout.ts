import { basename, dirname, join } from "node:path";
import { digestOf } from "../digest.ts";

/** Where one repository's, or one plain folder's, state lies. */
export interface ProjectLayout {
  root: string;
  store: string;
  workspaces: string;
  runs: string;
}

export interface RunLayout {
  id: string;
  project: ProjectLayout;
  root: string;
  journal: string;
  lease: string;
  documents: string;
  checks: string;
  homes: string;
  turn(id: number): string;
  /** The prefix of the run's refs in the store. */
  refs: string;
}

/** The files in a turn's folder, beside the spool of its process. */
export const TURN_FILES = { prompt: "prompt.md", transcript: "transcript.jsonl", record: "turn.json" };

/** `key` is the repository's common git folder, so that its worktrees share their runs, or else the folder itself. */
export function projectLayout(stateFolder: string, key: string): ProjectLayout {
  const name = basename(basename(key) === ".git" ? dirname(key) : key).replace(/[^\w-]/g, "");
  return layoutAt(join(stateFolder, `${name.slice(0, 20)}-${digestOf(key).slice(0, 10)}`));
}

export function layoutAt(root: string): ProjectLayout {
  return { root, store: join(root, "store.git"), workspaces: join(root, "workspaces"), runs: join(root, "runs") };
}

export function runLayout(project: ProjectLayout, id: string): RunLayout {
  const root = join(project.runs, id);
  return {
    id,
    project,
    root,
    journal: join(root, "journal.db"),
    lease: join(root, "lease"),
    documents: join(root, "documents"),
    checks: join(root, "checks"),
    homes: join(root, "homes"),
    turn: (step) => join(root, "turns", String(step)),
    refs: `refs/runs/${id}`,
  };
}
