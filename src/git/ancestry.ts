// Questions about the history of the user's repository. Nothing here writes to it.
import { tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";

/** Also false where the repository lacks one of the commits. */
export async function isAncestor({ root }: Repository, ancestor: string, commit: string): Promise<boolean> {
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
