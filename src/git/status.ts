import { fieldsOf, git } from "./git.ts";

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
