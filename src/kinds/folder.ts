// What a kind of project is shown of a folder, and what it answers.
import { shellWord } from "../text.ts";

/** A folder of a commit. Paths start from it. Only manifests, settings and files that may hold tests are there. */
export interface Folder {
  /** From the repository's top, which is ".". */
  path: string;
  paths: string[];
  has(path: string): boolean;
  /** Empty for a file that is missing. */
  read(path: string): Promise<string>;
  /** The texts in the same order, for one call to git. */
  readAll(paths: string[]): Promise<string[]>;
}

/** A folder that holds a project of one kind, and what is around it. */
export interface ProjectFolder extends Folder {
  /** The files that may hold tests in the kind's language, less those of the `inner` projects. */
  testFiles: string[];
  /** Whether a test is really written in one of `testFiles`. */
  hasTests(): Promise<boolean>;
  /** The projects of the same kind that hold this one, nearest first. */
  outer: Folder[];
  /** The folders of the projects of the same kind inside this one. */
  inner: string[];
  isInstalled(program: string): boolean;
}

export interface Commands {
  setup?: string;
  /** One command for each way to test the folder. */
  tests: string[];
  /** Test commands that are passed over on purpose, each with the reason. */
  leftOut?: string[];
  /** The project is part of an outer one, which installs what it needs. */
  isMember?: boolean;
}

export const NO_COMMANDS: Commands = { tests: [] };

export function isInside(path: string, folder: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}

/** Arguments for a command that runs in the folder. */
export function pathWords(paths: string[]): string {
  return [...new Set(paths)].map((path) => shellWord(`./${path}`)).join(" ");
}
