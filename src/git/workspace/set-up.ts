// What set-up made in a workspace is learned by watching: the untracked paths after it, less those before it.
import { join } from "node:path";
import { execa } from "execa";
import { namesIn } from "../../files.ts";
import { fieldsOf } from "../git.ts";
import { agentExcludes } from "./clone.ts";
import { isPresent, leavesOf, removeTree, replaceFile } from "./files.ts";
import { runScript } from "./script.ts";
import { lastCheckout, lastSetUp, type SetUpRecord, type Site, writeRecord } from "./site.ts";

export interface SetUpOutcome {
  passed: boolean;
}

export interface SetUp<T> {
  /** Changes whenever set-up has to run again. */
  key: string;
  run(): Promise<T>;
  /**
   * Runs in its place when the key is the same but set-up made more than dependencies: that may be stale.
   * `all` starts set-up afresh, for a command whose building part cannot be run alone.
   */
  rebuild?: (() => Promise<T>) | "all";
}

const DEPENDENCY_FOLDER = /(^|\/)(node_modules|\.venv|[^/]+\.egg-info)\/$/;
/** Where test runners and compilers keep their own files among the dependencies. */
const CACHES = [".cache", ".vite*", ".tmp", ".prisma", "*.tsbuildinfo", "__pycache__"];
/** Smaller folders are remembered file by file, so that what an agent or a test adds to them is told apart. */
const LARGE_FOLDER = 300;

export async function setUp<T extends SetUpOutcome>(
  site: Site,
  wanted: SetUp<T> | undefined,
  signal?: AbortSignal,
): Promise<T | undefined> {
  const last = lastSetUp(site);
  const isCurrent =
    wanted &&
    last.key === wanted.key &&
    (await allPresent(site, last.made)) &&
    !(await isTamperedWith(site, last.made));
  // Nothing that a test or an earlier set-up left, such as a dependency that has since been dropped, may help.
  for (const name of namesIn(site.home)) {
    if (!isCurrent || !last.home?.includes(name)) await removeTree(join(site.home, name));
  }

  if (isCurrent) {
    const { key, rebuild } = wanted;
    const built = last.made.filter((path) => !DEPENDENCY_FOLDER.test(path));
    if (!rebuild || built.every(isEmptyFolder)) return undefined;
    if (rebuild !== "all") return watch(site, { key, run: rebuild }, built, signal);
  }
  if (wanted) return watch(site, wanted, last.made, signal);
  if (last.made.length > 0) await removeAndList(site, last.made, signal);
  if (last.key !== undefined || last.made.length > 0) await remember(site, { made: [] });
  return undefined;
}

/** Removes the stale paths, runs set-up and remembers what it made, also when it fails. */
async function watch<T extends SetUpOutcome>(
  site: Site,
  wanted: SetUp<T>,
  stale: string[],
  signal?: AbortSignal,
): Promise<T> {
  const last = lastSetUp(site);
  writeRecord(site.setUpFile, { ...last, key: undefined });
  const present = await removeAndList(site, stale, signal);
  const kept = last.made.filter((path) => !stale.includes(path));
  // After a kill, what the interrupted set-up made is already there.
  const before = last.before ?? present;
  writeRecord(site.setUpFile, { made: kept, before });

  const outcome = await wanted.run();
  const known = new Set([...before, ...kept]);
  const made = (await removeAndList(site, [], signal)).filter((path) => !known.has(path));
  await remember(site, {
    key: outcome.passed ? wanted.key : undefined,
    made: [...kept, ...made],
    home: namesIn(site.home),
  });
  return outcome;
}

async function removeAndList(site: Site, stale: string[], signal?: AbortSignal): Promise<string[]> {
  // What is in a folder that set-up left empty is someone else's.
  const args = stale.filter((path) => !isEmptyFolder(path));
  const { stdout } = await runScript(site, "untracked", { args, signal });
  return (await Promise.all(fieldsOf(stdout).map((path) => expand(site.path, path)))).flat();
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

async function remember(site: Site, record: SetUpRecord): Promise<void> {
  const hidden = [...record.made, ...(lastCheckout(site)?.carried ?? [])];
  replaceFile(site.path, ".git/info/exclude", agentExcludes(await site.settings(), hidden));
  writeRecord(site.setUpFile, record);
}

async function allPresent(site: Site, paths: string[]): Promise<boolean> {
  return (await Promise.all(paths.map((path) => isPresent(join(site.path, path))))).every(Boolean);
}

/** A test that edits a dependency must not decide later checks. No program can put a file's change time back. */
async function isTamperedWith(site: Site, made: string[]): Promise<boolean> {
  const folders = made.filter((path) => DEPENDENCY_FOLDER.test(path)).map((path) => join(site.path, path.slice(0, -1)));
  if (site.kind !== "check" || folders.length === 0) return false;
  const caches = CACHES.flatMap((name) => ["-name", name, "-prune", "-o"]);
  const changed = ["!", "-type", "d", "-cnewer", site.setUpFile, "-print", "-quit"];
  const { stdout, failed } = await execa("find", [...folders, ...caches, ...changed], { reject: false });
  return failed || stdout !== "";
}
