// Running git. It uses Node's own functions, since every command calls git and execa is slow to load and to call.
import { type ExecFileException, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { DeputantError, messageOf } from "../../errors.ts";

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

const MOST_OUTPUT = 100_000_000;

/** Runs git unconfined, so only in folders that no agent can write to. Resolves to its output, or throws. */
export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  const result = await tryGit(cwd, args, options);
  if (result.code !== 0) throw gitFailure(cwd, args, result.stderr || result.stdout);
  return result.stdout;
}

/** Like `git`, for commands whose exit code is an answer. */
export async function tryGit(cwd: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const { argv, env } = commandOf(args, options);
  const { signal, input } = options;
  const [error, bytes, stderr] = await new Promise<[ExecFileException | null, Buffer, Buffer]>((resolve) => {
    const settings = { cwd, env, signal, encoding: "buffer", maxBuffer: MOST_OUTPUT } as const;
    const { stdin } = execFile("git", argv, settings, (...result) => resolve(result));
    // Git may end without reading its input, and then its exit code says why.
    stdin?.on("error", () => undefined).end(input);
  });
  signal?.throwIfAborted();
  const code = error ? error.code : 0;
  if (typeof code !== "number") {
    throw new DeputantError("git-failed", `git did not run to its end in ${cwd}: ${error?.signal ?? error?.message}`);
  }
  return { code, stdout: bytes.toString().replace(/\n$/, ""), stderr: stderr.toString().trimEnd(), bytes };
}

/** Like `git`, for output that may not fit in memory. It gives git no input. */
export async function* streamGit(cwd: string, args: string[], options: GitOptions = {}): AsyncGenerator<string> {
  const { argv, env } = commandOf(args, options);
  const child = spawn("git", argv, { cwd, env, signal: options.signal, stdio: ["ignore", "pipe", "pipe"] });
  const ending = Promise.all([once(child, "close"), text(child.stderr)]).then(
    ([[code], stderr]) => (code === 0 ? undefined : stderr),
    messageOf,
  );
  yield* child.stdout.setEncoding("utf8");
  const failure = await ending;
  if (failure !== undefined) throw gitFailure(cwd, args, failure);
}

export function gitFailure(cwd: string, args: string[], output: string): DeputantError {
  return new DeputantError("git-failed", `git ${args[0]} failed in ${cwd}:\n${output}`);
}

/** The fields of output that git wrote with `-z`. */
export function fieldsOf(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** The input for git's `-z`. */
export function joinFields(fields: string[]): string {
  return fields.map((field) => `${field}\0`).join("");
}

export function linesOf(output: string): string[] {
  return output.split("\n").filter(Boolean);
}

function commandOf(args: string[], { env, config, hooks }: GitOptions): { argv: string[]; env: NodeJS.ProcessEnv } {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !UNINHERITED.test(name)));
  const settings = Object.entries({ ...(hooks ? {} : { "core.hooksPath": "/dev/null" }), ...config });
  return {
    argv: [...settings.flatMap(([key, value]) => ["-c", `${key}=${value}`]), ...args],
    env: { ...inherited, LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", ...env },
  };
}

/** A fetch between two local repositories that brings what it is asked for and does nothing else. */
export const FETCH = [
  "fetch",
  "--no-tags",
  "--no-prune",
  "--no-write-fetch-head",
  "--no-write-commit-graph",
  "--no-recurse-submodules",
  "--no-auto-maintenance",
];

/** Version 2 of the protocol serves a commit that is under no ref. */
export const LOCAL_TRANSPORT = { "protocol.version": "2", "protocol.file.allow": "always" };
