// Whether what set-up made is still as it left it, and keeping it safe while the workspace is cleared.
import { mkdir, realpath, rename } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { execa } from "execa";
import { digestOf } from "../../files.ts";
import type { SetUpRecord, WorkspaceContext } from "./context.ts";
import { isPresent, removeTree } from "./files.ts";

/** Where test runners and compilers keep their own files among the dependencies. */
const CACHES = [".cache", ".vite*", ".tmp", "*.tsbuildinfo", "__pycache__"];
const WITHOUT_CACHES = CACHES.flatMap((name) => ["-name", name, "-prune", "-o"]);

/** A path with a link on the way to it is no longer the workspace's own, and counts as gone. */
export async function allPresent(context: WorkspaceContext, paths: string[]): Promise<boolean> {
  const root = join(await realpath(dirname(context.path)), basename(context.path));
  const isThere = async (path: string) =>
    (await realpath(dirname(path)).catch(() => undefined)) === dirname(path) && isPresent(path);
  return (await Promise.all(paths.map((path) => isThere(join(root, plainPath(path)))))).every(Boolean);
}

/** A change to what set-up made must not reach a later check, review or run. No program can put a change time back. */
export async function isTamperedWith(context: WorkspaceContext, { made, names }: SetUpRecord): Promise<boolean> {
  if (made.length === 0) return false;
  const edited = await findIn(context, made, [
    ...WITHOUT_CACHES,
    "!",
    "-type",
    "d",
    "-cnewer",
    context.setUpFile,
    "-print",
    "-quit",
  ]);
  return edited !== "" || names === undefined || names !== (await namesOf(context, made));
}

export async function namesOf(context: WorkspaceContext, made: string[]): Promise<string | undefined> {
  const names = made.length > 0 ? await findIn(context, made, [...WITHOUT_CACHES, "-print"]) : undefined;
  return names && digestOf(names.split("\n").sort().join("\n"));
}

/** Removes what tests have since written to set-up's home and to the caches, and says whether it could. */
export async function removeLaterFiles(context: WorkspaceContext, made: string[]): Promise<boolean> {
  await mkdir(context.home, { recursive: true });
  const later = ["-cnewer", context.setUpFile, "(", "!", "-type", "d", "-o", "-empty", ")", "-delete"];
  return (await findIn(context, [...made, relative(context.path, context.home)], later)) !== undefined;
}

/** Moves paths out of the workspace, but none that a link leads to. Resolves to a function that moves them back. */
export async function setAside(context: WorkspaceContext, paths: string[]): Promise<() => Promise<string[]>> {
  const aside = join(dirname(context.path), "aside");
  await removeTree(aside);
  const root = context.path;
  const move = async (from: string, to: string) => {
    await mkdir(dirname(to), { recursive: true });
    await rename(from, to);
  };
  const moved: string[] = [];
  for (const path of paths.map(plainPath)) {
    if (!(await allPresent(context, [path]))) continue;
    await move(join(root, path), join(aside, path));
    moved.push(path);
  }
  return async () => {
    for (const path of moved) await move(join(aside, path), join(root, path));
    return moved;
  };
}

/** Undefined where `find` fails, as it does for a path that is gone. */
async function findIn(context: WorkspaceContext, paths: string[], expression: string[]): Promise<string | undefined> {
  const args = [...paths.map((path) => `./${plainPath(path)}`), ...expression];
  const { stdout, failed } = await execa("find", args, { cwd: context.path, reject: false });
  return failed ? undefined : stdout;
}

function plainPath(made: string): string {
  return made.replace(/\/\.?$/, "");
}
