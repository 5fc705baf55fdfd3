// Stores a workspace's files as a tree. Git reads them inside the sandbox, and only the pack that it makes comes out.
import { constants } from "node:fs";
import { open, realpath } from "node:fs/promises";
import { join, relative } from "node:path";
import { execa } from "execa";
import { DeputantError } from "../../errors.ts";
import { fieldsOf, gitFailure } from "../../store/git/git.ts";
import { treeOf } from "../../store/git/objects.ts";
import { type Store, storeGit } from "../../store/git/store.ts";
import { lastCheckout, lastSetUp, type WorkspaceContext } from "./context.ts";
import { keepLfsObjects } from "./lfs.ts";
import { runScript } from "./script.ts";
import { hiddenPatterns } from "./settings.ts";

export interface Snapshot {
  /** Where git refuses the files, this is the tree that was checked out, and `problems` says why. */
  tree: string;
  /** Sentences for the builder. Any of them fails the check. */
  problems: string[];
  refused?: boolean;
  /** The message of the first commit that the agent made since the checkout. */
  message?: string;
}

/** What the builder is told for each kind of line that the script prints. */
const LEFT_OUT = {
  submodule: "is a submodule, and edits inside it cannot land. Undo them, and report what it needs.",
  copy: "is a second copy of the project, and the work in it cannot land. Move that work to the project's own folder, and remove the copy.",
  hidden:
    "would not land, since the virtual environment beside it ignores its whole folder. Move the environment to .venv.",
};
const IGNORED =
  "which would not land: git ignores it, or it is a dependency, a cache or made by set-up. " +
  "If it is source that git ignores, mend .gitignore or use git add -f. Otherwise leave it out of the report.";

const REFUSED = 3;
const OUT_OF_SPACE = /No space left|quota exceeded/i;

export async function snapshot(
  context: WorkspaceContext,
  reported: string[] = [],
  signal?: AbortSignal,
): Promise<Snapshot> {
  const last = lastCheckout(context);
  if (!last) throw new Error(`${context.path} has no completed checkout to take a snapshot of.`);

  const exit = await runScript(context, "snapshot", {
    excludes: hiddenPatterns([...lastSetUp(context).made, ...last.carried]),
    env: { COMMIT: last.commit },
    allow: REFUSED,
    signal,
  });
  const values = (label: string) =>
    exit.stdout.split("\n").flatMap((line) => (line.startsWith(`${label} `) ? [line.slice(label.length + 1)] : []));

  const refusal =
    exit.code === REFUSED ? exit.stderr : await importPack(context.store, join(context.scriptHome, "pack"), signal);
  if (refusal !== undefined) {
    if (OUT_OF_SPACE.test(refusal)) {
      throw new DeputantError("disk-full", `The disk that holds ${context.path} is full.`);
    }
    const reason = refusal.trim().slice(-1000).replaceAll(context.path, ".");
    return {
      tree: await treeOf(context.store, last.commit),
      problems: [`Git refuses to record the files: ${reason}`],
      refused: true,
    };
  }

  await keepLfsObjects(context);
  const [tree = ""] = values("tree");
  await storeGit(context.store, ["cat-file", "-e", "--end-of-options", `${tree}^{tree}`], { signal });
  const problems = Object.entries(LEFT_OUT).flatMap(([label, why]) => values(label).map((path) => `${path} ${why}`));
  for (const path of await missingFrom(context, tree, reported)) problems.push(`The report lists ${path}, ${IGNORED}`);
  return { tree, problems, message: values("message").join("\n").trim() || undefined };
}

/** Those of the paths that are in the workspace and not in the tree. They may be any text. */
async function missingFrom(context: WorkspaceContext, tree: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const root = await realpath(context.path);
  const stored = new Set(fieldsOf(await storeGit(context.store, ["ls-tree", "-r", "-t", "-z", "--name-only", tree])));
  const missing: string[] = [];
  for (const path of new Set(paths.map((given) => relative(root, join(root, given))))) {
    if (stored.has(path) || /^(\.\.)?(\/|$)/.test(path)) continue;
    // A path through a link names another file, perhaps one outside the workspace.
    if ((await realpath(join(root, path)).catch(() => undefined)) === join(root, path)) missing.push(path);
  }
  return missing;
}

/**
 * The pack comes out of the sandbox, so it is only data: git hashes each object anew, and checks its form and that
 * all it refers to exists. Resolves to git's complaint about the contents, if it has one.
 */
async function importPack(store: Store, pack: string, signal?: AbortSignal): Promise<string | undefined> {
  const file = await open(pack, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const { failed, stderr } = await execa("git", ["unpack-objects", "-q", "--strict"], {
      cwd: store.path,
      stdin: file.fd as 3,
      extendEnv: false,
      env: { PATH: process.env.PATH, LC_ALL: "C", GIT_DIR: store.path, GIT_CONFIG_NOSYSTEM: "1" },
      cancelSignal: signal,
      reject: false,
    });
    signal?.throwIfAborted();
    if (failed && !/fsck error|^error: object /m.test(stderr)) throw gitFailure(store.path, ["unpack-objects"], stderr);
    return failed ? stderr : undefined;
  } finally {
    await file.close();
  }
}
