// What set-up made in a workspace is learned by watching: the untracked paths after it, less those before it.
import { statSync } from "node:fs";
import { mkdir, realpath, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { digestOf, namesIn } from "../../files.ts";
import { fieldsOf } from "../../store/git/git.ts";
import { lastCheckout, lastSetUp, type SetUpRecord, type WorkspaceContext, writeRecord } from "./context.ts";
import { isPresent, leavesOf, removeTree, replaceFile } from "./files.ts";
import { runScript } from "./script.ts";
import { isStale, watchReads } from "./set-up-inputs.ts";
import { agentExcludes } from "./settings.ts";

export interface SetUpOutcome {
  passed: boolean;
}

export interface SetUp<T> {
  /** Set-up runs again when this changes, as it does when a file that it read changes. */
  key: string;
  /** The commit that the workspace holds. */
  commit: string;
  run(): Promise<T>;
  /** Whether a set-up that read and made these paths ran no code of the project or of a dependency. */
  onlyDownloaded(read: string[], made: string[]): Promise<boolean>;
}

/**
 * pnpm's store, in the workspace. There its files are hard links to the dependencies, and take no more room. A store
 * elsewhere would be a second copy in the sandbox, and outside it would let one workspace write to another's files.
 */
export const PNPM_HOME = "node_modules/.pnpm-home";

const DEPENDENCY_FOLDER = /(^|\/)(node_modules|\.venv|[^/]+\.egg-info)\/$/;
/** Where test runners and compilers keep their own files among the dependencies. */
const CACHES = [".cache", ".vite*", ".tmp", "*.tsbuildinfo", "__pycache__"];
/** Smaller folders are remembered file by file, so that what an agent or a test adds to them is told apart. */
const LARGE_FOLDER = 300;

export async function setUp<T extends SetUpOutcome>(
  context: WorkspaceContext,
  wanted: SetUp<T> | undefined,
  signal?: AbortSignal,
): Promise<T | undefined> {
  const last = lastSetUp(context);
  const isIntact = !(await isTamperedWith(context, last.made));
  const isCurrent =
    isIntact &&
    wanted &&
    last.inputs &&
    last.key === keyOf(context, wanted) &&
    !(await isStale(context, last.inputs, wanted.commit)) &&
    (await allPresent(context, last.made));
  // Nothing that a test or an earlier set-up left, such as a dependency that has since been dropped, may help.
  for (const name of namesIn(context.home)) {
    if (!isCurrent || !last.home?.includes(name)) await removeTree(join(context.home, name));
  }

  if (isCurrent) return undefined;
  if (wanted) return runAfresh(context, wanted, { keepDownloads: isIntact }, signal);
  if (last.made.length > 0) await removeAndList(context, last.made, signal);
  if (last.key !== undefined || last.made.length > 0) await remember(context, { made: [] });
  return undefined;
}

/** Carried files are in no commit, so they count through the key. */
function keyOf(context: WorkspaceContext, { key }: SetUp<unknown>): string {
  const carried = (lastCheckout(context)?.carried ?? []).map((path) => join(context.store.repository.root, path));
  return digestOf(JSON.stringify([key, carried.map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs)]));
}

/** Removes what set-up last made, runs it, and remembers what it read and made, also when it fails. */
async function runAfresh<T extends SetUpOutcome>(
  context: WorkspaceContext,
  wanted: SetUp<T>,
  { keepDownloads }: { keepDownloads: boolean },
  signal?: AbortSignal,
): Promise<T> {
  const last = lastSetUp(context);
  writeRecord(context.setUpFile, { ...last, key: undefined });
  const putBack = keepDownloads ? await setAside(context, PNPM_HOME) : undefined;
  const present = await removeAndList(context, last.made, signal);
  // After a kill, what the interrupted set-up made is already there.
  const before = last.before ?? present;
  writeRecord(context.setUpFile, { made: [], before });

  const readSince = watchReads(context.path);
  await putBack?.();
  const outcome = await wanted.run();
  const reads = readSince();
  const known = new Set(before);
  const made = (await removeAndList(context, [], signal)).filter((path) => !known.has(path));
  await remember(context, {
    key: outcome.passed ? keyOf(context, wanted) : undefined,
    inputs: { ...reads, commit: wanted.commit, ranCode: !(await wanted.onlyDownloaded(reads.read, made)) },
    made,
    home: namesIn(context.home),
  });
  return outcome;
}

/** Moves a folder out of the workspace, unless a link leads to it. Resolves to a function that moves it back. */
async function setAside(context: WorkspaceContext, folder: string): Promise<(() => Promise<void>) | undefined> {
  const [path, aside] = [join(await realpath(context.path), folder), join(dirname(context.path), "aside")];
  await removeTree(aside);
  if ((await realpath(path).catch(() => undefined)) !== path) return undefined;
  await rename(path, aside);
  return async () => {
    await mkdir(dirname(path), { recursive: true });
    await rename(aside, path);
  };
}

async function removeAndList(context: WorkspaceContext, stale: string[], signal?: AbortSignal): Promise<string[]> {
  // What is in a folder that set-up left empty is someone else's.
  const args = stale.filter((path) => !isEmptyFolder(path));
  const { stdout } = await runScript(context, "untracked", { args, signal });
  return (await Promise.all(fieldsOf(stdout).map((path) => expand(context.path, path)))).flat();
}

function isEmptyFolder(path: string): boolean {
  return path.endsWith("/.");
}

async function expand(root: string, path: string): Promise<string[]> {
  if (!path.endsWith("/") || DEPENDENCY_FOLDER.test(path)) return [path];
  const leaves: string[] = [];
  for await (const leaf of leavesOf(root, path)) {
    if (leaves.push(leaf) > LARGE_FOLDER || leaf.includes("/.git/")) return [path];
  }
  return leaves;
}

async function remember(context: WorkspaceContext, record: SetUpRecord): Promise<void> {
  const hidden = [...record.made, ...(lastCheckout(context)?.carried ?? [])];
  replaceFile(context.path, ".git/info/exclude", agentExcludes(await context.settings(), hidden));
  writeRecord(context.setUpFile, record);
}

async function allPresent(context: WorkspaceContext, paths: string[]): Promise<boolean> {
  return (await Promise.all(paths.map((path) => isPresent(join(context.path, path))))).every(Boolean);
}

/** An edit to what set-up made must not reach a later check or review. No program can put a file's change time back. */
async function isTamperedWith(context: WorkspaceContext, made: string[]): Promise<boolean> {
  const paths = made.map((path) => `./${path.replace(/\/\.?$/, "")}`);
  if (context.kind === "build" || paths.length === 0) return false;
  const caches = CACHES.flatMap((name) => ["-name", name, "-prune", "-o"]);
  const changed = ["!", "-type", "d", "-cnewer", context.setUpFile, "-print", "-quit"];
  const { stdout, failed } = await execa("find", [...paths, ...caches, ...changed], {
    cwd: context.path,
    reject: false,
  });
  return failed || stdout !== "";
}
