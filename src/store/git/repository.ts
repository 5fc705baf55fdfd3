// Questions about the user's repository. Nothing here writes to it.
import { DeputantError } from "../../errors.ts";
import { fieldsOf, git, gitFailure, tryGit } from "./git.ts";

export interface Repository {
  /** The top folder of the checkout. */
  root: string;
  /** The git folder that all worktrees of the repository share. */
  commonDir: string;
}

export async function findRepository(cwd: string): Promise<Repository | undefined> {
  const args = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"];
  const { code, stdout, stderr } = await tryGit(cwd, args);
  if (/not a git repository|must be run in a work tree/.test(stderr)) return undefined;
  const [root, commonDir] = stdout.split(/\n(?=\/)/);
  if (code !== 0 || !root || !commonDir) throw gitFailure(cwd, args, stderr);
  return { root, commonDir };
}

/**
 * `dirty` holds the staged, unstaged and untracked paths. A detached HEAD has no `branch`.
 * `nested` are those of them whose changes lie in a repository of their own, such as a submodule.
 */
export async function describeCheckout(
  repo: Repository,
): Promise<{ head: string; branch?: string; dirty: string[]; nested: string[] }> {
  const { head, branch, entries } = await readStatus(repo.root);
  if (!head) {
    throw new DeputantError(
      "no-commit",
      `${repo.root} has no commit yet, and work starts from one.\nMake one: git add -A && git commit --allow-empty -m "Start"`,
    );
  }
  const nested = entries.filter(({ path, state }) => path.endsWith("/") || /^\S \S+ S.(M|.U)/.test(state));
  return { head, branch, dirty: [...new Set(entries.map(({ path }) => path))], nested: nested.map(({ path }) => path) };
}

export async function resolveCommit(repo: Repository, ref: string): Promise<string> {
  const { code, stdout } = await tryGit(repo.root, ["rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`]);
  if (code === 0 && /^[0-9a-f]+$/.test(stdout)) return stdout;
  throw new DeputantError(
    "unknown-ref",
    `${JSON.stringify(ref)} names no commit in ${repo.root}.\nGive a branch, a tag or a commit id; git branch -a lists the branches.`,
  );
}

/** `undefined` where there is no such branch. */
export async function tipOf(repo: Repository, branch: string): Promise<string | undefined> {
  const { code, stdout } = await tryGit(repo.root, ["show-ref", "--verify", "--hash", `refs/heads/${branch}`]);
  return code === 0 ? stdout : undefined;
}

export async function hasCommit({ root }: Repository, commit: string): Promise<boolean> {
  return (await tryGit(root, ["cat-file", "-e", commit])).code === 0;
}

export async function mergeBase(repo: Repository, a: string, b: string): Promise<string> {
  const { code, stdout } = await tryGit(repo.root, ["merge-base", "--end-of-options", a, b]);
  if (code === 0) return stdout;
  for (const ref of [a, b]) await resolveCommit(repo, ref);
  throw new DeputantError(
    "unrelated-histories",
    `${a} and ${b} have no commit in common.\nIf this is a shallow clone, get the rest: git fetch --unshallow`,
  );
}

/** What the default branch may be called, likeliest first. */
export async function mainBranchNames(repo: Repository): Promise<string[]> {
  const { stdout } = await tryGit(repo.root, ["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]);
  return [...(stdout ? [stdout.replace("origin/", "")] : []), "main", "master", "trunk"];
}

/**
 * Where `commit` left the default branch, here or on origin, whichever is later.
 * Where the commit's `own` branch is the default one, only origin's counts.
 */
export async function forkPoint(repo: Repository, commit: string, own?: string): Promise<string | undefined> {
  for (const name of await mainBranchNames(repo)) {
    const wanted = [`refs/heads/${name}`, `refs/remotes/origin/${name}`].slice(name === own ? 1 : 0);
    const tips = await git(repo.root, ["for-each-ref", "--format=%(objectname)", ...wanted]);
    if (tips) return (await tryGit(repo.root, ["merge-base", commit, ...tips.split("\n")])).stdout || undefined;
    if (name === own) break;
  }
  return undefined;
}

/** `wanted`, or the nearest name that git can create beside the existing branches and the `taken` ones. */
export async function freeBranchName(repo: Repository, wanted: string, taken: string[]): Promise<string> {
  const [format, branches] = await Promise.all([
    tryGit(repo.root, ["check-ref-format", "--branch", wanted]),
    git(repo.root, ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]),
  ]);
  if (format.code !== 0 || format.stdout !== wanted) {
    throw new DeputantError(
      "bad-branch-name",
      `${JSON.stringify(wanted)} is not a valid branch name.\nUse letters, digits, dashes and slashes, as in deputant/my-plan.`,
    );
  }

  // Branches are files: one cannot also be a folder, and on macOS case does not tell two apart.
  const used = [...branches.split("\n"), ...taken].map((name) => `${name.toLowerCase()}/`);
  const isUnderBranch = used.some((name) => wanted.toLowerCase().startsWith(name));
  const stem = isUnderBranch ? wanted.replaceAll("/", "-") : wanted;
  for (let number = 1; ; number++) {
    const candidate = number === 1 ? stem : `${stem}-${number}`;
    if (!used.some((name) => name.startsWith(`${candidate.toLowerCase()}/`))) return candidate;
  }
}

/** Also false where the repository lacks one of the commits. */
export async function isAncestor(
  { root }: Pick<Repository, "root">,
  ancestor: string,
  commit: string,
): Promise<boolean> {
  return (await tryGit(root, ["merge-base", "--is-ancestor", ancestor, commit])).code === 0;
}

/** Whether the working file is as it was where `HEAD` and `commit` parted. */
export async function isUneditedSinceFork({ root }: Repository, commit: string, path: string): Promise<boolean> {
  const { stdout: fork } = await tryGit(root, ["merge-base", "HEAD", commit]);
  if (!fork) return false;
  const [then, now] = await Promise.all([
    tryGit(root, ["rev-parse", "--verify", `${fork}:${path}`]),
    tryGit(root, ["hash-object", "--", path]),
  ]);
  return then.code === 0 && then.stdout === now.stdout;
}

interface Status {
  /** Absent before the first commit. */
  head?: string;
  branch?: string;
  /** `state` is git's own description of the path, with its modes and its ids in HEAD and the index. */
  entries: { path: string; state: string }[];
}

/** A changed, an unmerged or an untracked entry, up to its path. */
const STATE = /^(1( \S+){7}|u( \S+){9}|\?) /;

/** One `git status` of the user's checkout, whatever their settings. It leaves their index as it is. */
export async function readStatus(root: string): Promise<Status> {
  const format = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"];
  const lines = fieldsOf(await git(root, ["status", ...format, "--untracked-files=all"]));
  const header = (name: string, none: string) => {
    const value = lines.find((line) => line.startsWith(`# branch.${name} `))?.split(" ")[2];
    return value === none ? undefined : value;
  };
  const entries = lines.flatMap((line) => {
    const state = STATE.exec(line)?.[0];
    return state ? [{ path: line.slice(state.length), state }] : [];
  });
  return { head: header("oid", "(initial)"), branch: header("head", "(detached)"), entries };
}
