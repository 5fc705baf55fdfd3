// Which commits a run's work would bring to one of the user's branches.
import { join } from "node:path";
import { DeputantError } from "../../errors.ts";
import { git, tryGit } from "./git.ts";
import { UNCOMMITTED_WORK } from "./history.ts";
import { tipOf } from "./publish.ts";
import type { Store } from "./store.ts";

export interface ListedCommit {
  id: string;
  parents: string[];
  subject: string;
}

export interface Incoming {
  into: string;
  /** The tip of `into`. */
  from: string;
  commit: string;
  /** The run's commits that `into` lacks, and those that the user added to them. Oldest first. */
  commits: ListedCommit[];
  /** Commits that the run only started from, and that `into` lacks: it never had them, or the user removed them. */
  leftOut: ListedCommit[];
}

/** The run went from `base`, which a sync moves to what it merged in, to `head`, and `commit` is `head` as the user left it. */
interface Work {
  base: string;
  head: string;
  commit: string;
}

/** Throws where the work's own history would bring back a commit that the user took off `into`. */
export async function findIncoming(store: Store, { base, head, commit }: Work, into: string): Promise<Incoming> {
  const from = await tipOf(store.repository, into);
  if (!from) {
    throw new DeputantError("unknown-ref", `There is no branch ${into} to merge with.\ngit branch lists them.`);
  }
  // Uncommitted work that the user asked the run to include is part of its work.
  const [start] = await listCommits(store, [base], ["--no-walk"]);
  const since = start?.subject === UNCOMMITTED_WORK ? (start.parents[0] ?? base) : base;
  const { stdout: reflog } = await tryGit(store.repository.root, ["rev-list", "-g", `refs/heads/${into}`, "--"]);
  const formerTips = reflog.split("\n").filter(Boolean);
  const range = [commit, `^${from}`];
  const [all, commits, neverThere, own] = await Promise.all([
    listCommits(store, range),
    listCommits(store, [...range, `^${since}`]),
    listCommits(store, [...range, ...formerTips.map((tip) => `^${tip}`)]),
    listCommits(store, [head, `^${since}`], ["--first-parent"]),
  ]);

  const removed = without(commits, [...neverThere, ...own]);
  if (removed.length > 0) {
    throw new DeputantError(
      "removed-commits",
      `The run's branch holds commits that were removed from ${into}, so it was not taken:\n${describeCommits(removed)}\n` +
        `Drop them from it with git rebase -i ${into}, then try again. If you want them back, merge it by hand.`,
    );
  }
  return { into, from, commit, commits, leftOut: without(all, commits) };
}

/** A line for each of the last few. */
export function describeCommits(commits: ListedCommit[], most = 20): string {
  const lines = commits.slice(-most).map(({ id, subject }) => `  ${id.slice(0, 12)} ${subject}`);
  return [...(commits.length > most ? [`  (${commits.length - most} earlier ones)`] : []), ...lines].join("\n");
}

export function rebaseAdvice({ into, leftOut }: Incoming, branch: string): string {
  const since = leftOut.at(-1)?.id.slice(0, 12);
  return `To leave out the commits that ${into} lacks: git rebase --onto ${into} ${since} ${branch}, then try again.`;
}

/** Asks the user's repository, which has the branch's former tips, and lends it the store's objects. */
export async function listCommits(store: Store, revisions: string[], flags: string[] = []): Promise<ListedCommit[]> {
  const format = ["--reverse", "--topo-order", "--no-commit-header", "--encoding=UTF-8", "--format=%H%x00%P%x00%s"];
  const listing = await git(store.repository.root, ["rev-list", ...format, ...flags, "--stdin"], {
    input: `${revisions.join("\n")}\n`,
    env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(store.path, "objects")) },
  });
  return listing
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [id = "", parents = "", subject = ""] = line.split("\0");
      return { id, parents: parents.split(" ").filter(Boolean), subject };
    });
}

function without(commits: ListedCommit[], others: ListedCommit[]): ListedCommit[] {
  const ids = new Set(others.map(({ id }) => id));
  return commits.filter(({ id }) => !ids.has(id));
}
