// What set-up made in a workspace is learned by watching: the untracked paths after it, less those before it.
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { digestOf, namesIn } from "../../files.ts";
import { fieldsOf } from "../../store/git/git.ts";
import { lastCheckout, lastSetUp, type SetUpRecord, type WorkspaceContext, writeRecord } from "./context.ts";
import { leavesOf, removeTree, replaceFile } from "./files.ts";
import { runScript } from "./script.ts";
import { isStale, rememberTree, type Use, watchReads } from "./set-up-inputs.ts";
import { allPresent, isTamperedWith, namesOf, removeLaterFiles, setAside } from "./set-up-output.ts";
import { agentExcludes } from "./settings.ts";

export interface SetUpOutcome {
  passed: boolean;
}

export interface SetUp<T> {
  /** Set-up runs again when this changes, as it does when a file that it read changes. */
  key: string;
  /** The commit that the workspace holds. */
  commit: string;
  /** It is a package manager's install, which people do not repeat for each commit or each day's work. */
  isInstall: boolean;
  /** The commit is one of the proof's variants of a change. */
  isExperiment?: boolean;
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
/** Smaller folders are remembered file by file, so that what an agent or a test adds to them is told apart. */
const LARGE_FOLDER = 300;
/** Registries and toolchains move on, so an older install does not pass to another run. */
const KEPT_MS = 24 * 60 * 60 * 1000;

export async function setUp<T extends SetUpOutcome>(
  context: WorkspaceContext,
  wanted: SetUp<T> | undefined,
  signal?: AbortSignal,
): Promise<T | undefined> {
  const last = lastSetUp(context);
  // A builder may install what it likes.
  const isIntact = context.kind === "build" || !(await isTamperedWith(context, last));
  const isCurrent =
    isIntact &&
    wanted &&
    last.inputs &&
    last.key === keyOf(context, wanted) &&
    !(await isStale(context, last.inputs, wanted.commit, useOf(context, wanted))) &&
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

/**
 * Has `clear` remove another run's untracked files, but keeps its install where that holds none of its work: nothing has
 * written to it, and all that it was made from is the same in this commit. If only the first holds, pnpm's store stays.
 */
export async function keepingInstall(
  context: WorkspaceContext,
  commit: string,
  clear: () => Promise<unknown>,
): Promise<void> {
  const last = lastSetUp(context);
  const isSound =
    last.key !== undefined &&
    last.installedAt !== undefined &&
    last.made.some((path) => DEPENDENCY_FOLDER.test(path)) &&
    (await allPresent(context, last.made)) &&
    !(await isTamperedWith(context, last)) &&
    (await removeLaterFiles(context, last.made));
  const isRecent = Date.now() - (last.installedAt ?? 0) < KEPT_MS;
  const isCurrent = isSound && isRecent && last.inputs && !(await isStale(context, last.inputs, commit, "other-run"));

  await removeTree(context.setUpFile);
  if (!isCurrent) await removeTree(context.home);
  const putBack = await setAside(context, isCurrent ? last.made : isSound ? [PNPM_HOME] : []);
  await clear();
  const kept = await putBack();
  if (isCurrent) writeRecord(context.setUpFile, last);
  else if (kept.length > 0) {
    const made = [`${dirname(PNPM_HOME)}/`];
    writeRecord(context.setUpFile, { made, names: await namesOf(context, made) });
  }
}

function useOf({ kind }: WorkspaceContext, { isInstall, isExperiment }: SetUp<unknown>): Use {
  if (kind !== "check") return "agent";
  return isInstall && isExperiment ? "experiment" : "check";
}

/** The files that are copied in from the user's checkout are in no commit, so their times go into the key. */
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
  const putBack = await setAside(context, keepDownloads ? [PNPM_HOME] : []);
  const present = await removeAndList(context, last.made, signal);
  // After a kill, what the interrupted set-up made is already there.
  const before = last.before ?? present;
  writeRecord(context.setUpFile, { made: [], before });

  const readSince = watchReads(context.path);
  await putBack();
  const outcome = await wanted.run();
  const reads = readSince();
  const known = new Set(before);
  const made = (await removeAndList(context, [], signal)).filter((path) => !known.has(path));
  await rememberTree(context, wanted.commit);
  await remember(context, {
    key: outcome.passed ? keyOf(context, wanted) : undefined,
    inputs: { ...reads, commit: wanted.commit, ranCode: !(await wanted.onlyDownloaded(reads.read, made)) },
    made,
    names: await namesOf(context, made),
    installedAt: wanted.isInstall ? Date.now() : undefined,
    home: namesIn(context.home),
  });
  return outcome;
}

async function removeAndList(context: WorkspaceContext, stale: string[], signal?: AbortSignal): Promise<string[]> {
  // Set-up left such a folder empty, so whatever it holds now is not set-up's to remove.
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
