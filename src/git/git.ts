import { execa } from "execa";
import { DeputantError } from "../errors.ts";

export interface GitOptions {
  input?: string | Uint8Array;
  /** Added to the inherited environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** Settings for this call, over all others. */
  config?: Record<string, string>;
  /** Lets the repository's hooks run, which they otherwise never do. */
  hooks?: boolean;
  signal?: AbortSignal;
}

export interface GitResult {
  code: number;
  stdout: string;
  stderr: string;
  /** Standard output exactly as git wrote it; `stdout` lacks the final newline. */
  bytes: Buffer;
}

/** Inside a git hook or alias, these would point commands at the user's repository or change how paths are read. */
const UNINHERITED =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|.*OBJECT_DIRECTOR.*|NAMESPACE|.*_PATHSPECS|DIFF_OPTS|ATTR_SOURCE)$/;

/** Runs git unconfined, so only in folders that no agent can write to. Resolves to its output, or throws. */
export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  const result = await tryGit(cwd, args, options);
  if (result.code !== 0) throw gitFailure(cwd, args, result.stderr || result.stdout);
  return result.stdout;
}

/** Like `git`, for commands whose exit code is an answer. */
export async function tryGit(cwd: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const result = await start(cwd, args, options, true);
  options.signal?.throwIfAborted();
  if (result.exitCode === undefined || result.isMaxBuffer) {
    throw new DeputantError("git-failed", `git did not run to its end in ${cwd}: ${result.shortMessage}`);
  }
  const bytes = Buffer.from(result.stdout ?? []);
  const stderr = Buffer.from(result.stderr).toString().trimEnd();
  return { code: result.exitCode, stdout: bytes.toString().replace(/\n$/, ""), stderr, bytes };
}

/** Like `git`, for output that may not fit in memory. */
export async function* streamGit(cwd: string, args: string[], options: GitOptions = {}): AsyncGenerator<string> {
  const subprocess = start(cwd, args, options, false);
  yield* subprocess.stdout.setEncoding("utf8");
  const result = await subprocess;
  if (result.failed) throw gitFailure(cwd, args, Buffer.from(result.stderr).toString());
}

export function gitFailure(cwd: string, args: string[], output: string): DeputantError {
  return new DeputantError("git-failed", `git ${args[0]} failed in ${cwd}:\n${output}`);
}

/** The fields of output that git wrote with `-z`. */
export function fieldsOf(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

function start(cwd: string, args: string[], options: GitOptions, buffer: boolean) {
  const { input = "", env, config, hooks, signal } = options;
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !UNINHERITED.test(name)));
  const settings = Object.entries({ ...(hooks ? {} : { "core.hooksPath": "/dev/null" }), ...config });
  return execa("git", [...settings.flatMap(([key, value]) => ["-c", `${key}=${value}`]), ...args], {
    cwd,
    input,
    extendEnv: false,
    env: { ...inherited, LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", ...env },
    cancelSignal: signal,
    encoding: "buffer",
    buffer: { stdout: buffer },
    stripFinalNewline: false,
    reject: false,
  });
}
