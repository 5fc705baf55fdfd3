import { execa } from "execa";
import { DeputantError } from "../errors.ts";

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Record<string, string>;
  signal?: AbortSignal;
}

export interface GitResult {
  code: number;
  stdout: string;
  stderr: string;
}

/** Runs git unconfined, so only in folders that no agent can write to. Resolves to its output, or throws. */
export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  const { code, stdout, stderr } = await tryGit(cwd, args, options);
  if (code !== 0) throw new DeputantError("git-failed", `git ${args[0]} failed in ${cwd}:\n${stderr || stdout}`);
  return stdout;
}

/** Like `git`, for commands whose exit code is an answer. */
export async function tryGit(cwd: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const result = await execa("git", args, {
    cwd,
    input: options.input ?? "",
    extendEnv: false,
    env: { ...inheritedEnvironment(), LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", ...options.env },
    cancelSignal: options.signal,
    reject: false,
  });
  options.signal?.throwIfAborted();
  if (result.exitCode === undefined) throw new DeputantError("git-failed", `git did not run: ${result.shortMessage}`);
  return { code: result.exitCode, stdout: result.stdout, stderr: result.stderr };
}

/** Inside a git hook, these variables would point every command at the user's repository. */
function inheritedEnvironment(): NodeJS.ProcessEnv {
  const { GIT_DIR, GIT_WORK_TREE, GIT_INDEX_FILE, GIT_COMMON_DIR, GIT_OBJECT_DIRECTORY, ...rest } = process.env;
  return rest;
}
