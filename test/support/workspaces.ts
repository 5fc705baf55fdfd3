import { join } from "node:path";
import { onTestFinished } from "vitest";
import { importCommit } from "../../src/store/git/history.ts";
import { listFiles, readFileAt, treeOf } from "../../src/store/git/objects.ts";
import { findRepository } from "../../src/store/git/repository.ts";
import { openStore } from "../../src/store/git/store.ts";
import { openSandbox } from "../../src/worker/sandbox/open.ts";
import { sandboxProblem } from "../../src/worker/sandbox/support.ts";
import { openPool } from "../../src/worker/workspace/pool.ts";
import { commitFiles, gitIn, scratch, scratchRepository } from "./scratch.ts";

export const canConfine = (await sandboxProblem()) === undefined;

/** A repository with these files (or the given one), its store and a pool. Confined where the machine can. */
export async function scratchPool(
  files = {},
  { carry = [], root = scratchRepository(files), confined = canConfine } = {},
) {
  const state = join(scratch(), "state é");
  const store = await openStore(await findRepository(root), join(state, "store.git"));
  const sandbox = await openSandbox({
    confined,
    owner: state,
    cacheFolder: join(scratch(), "cache"),
    hidden: [root, state],
    extra: { hosts: [], readable: [], writable: [], env: [] },
  });
  onTestFinished(() => sandbox.close());
  const folder = join(state, "pool");
  const pool = openPool({ store, sandbox, folder, carry });
  const base = gitIn(root, "rev-parse", "HEAD");
  await importCommit(store, base);

  return {
    root,
    state,
    store,
    sandbox,
    folder,
    pool,
    base,
    /** A workspace with the first commit checked out. */
    async ready(kind = "build", owner = "run/1") {
      const workspace = await pool.claim(kind, owner);
      await workspace.checkout({ base });
      return workspace;
    },
    /** Commits in the user's repository and brings the commit into the store. */
    async commit(changes) {
      const commit = commitFiles(root, changes);
      await importCommit(store, commit);
      return { commit, tree: await treeOf(store, commit), verify: [] };
    },
    /** Runs a shell script as an agent would, and resolves to its output. */
    async agent(workspace, script) {
      const { path: cwd, access } = workspace;
      const launched = await sandbox.launch({ argv: ["sh", "-ec", script], cwd, access, home: join(state, "agent") });
      const { code, stdout, stderr } = await launched.exited;
      if (code !== 0) throw new Error(`The script failed: ${stdout}${stderr}`);
      return stdout.trim();
    },
    filesOf: (tree) => listFiles(store, tree),
    read: (tree, path) => readFileAt(store, tree, path),
  };
}
