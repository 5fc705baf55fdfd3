import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { awakeNow, awakeTimeout } from "../../clock.ts";
import { namesIn } from "../../files.ts";
import type { Store } from "../../store/git/store.ts";
import type { CommandRun } from "../../vocabulary.ts";
import { SPOOL_FILES } from "../sandbox/protocol.ts";
import { type Access, mergeAccess, type Sandbox } from "../sandbox/sandbox.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { cutFailure, cutPass, plainText } from "./output.ts";

export interface CommandOptions {
  store: Store;
  sandbox: Sandbox;
  /** For each command. */
  timeoutMs: number;
  logFolder: string;
  /** Masked in the names of tests. The sandbox masks output. */
  secrets?: string[];
}

export interface CommandStep extends Pick<CommandRun, "kind" | "command"> {
  /** Shell code that runs first. */
  prelude?: string;
  access?: Access;
  /** Keeps as much output as for a failure. Set it where the command exits 0 even if tests fail. */
  mayHaveFailed?: boolean;
}

// Stderr goes to stdout, which keeps their order. A virtual environment is activated, as in the person's own shell.
const START = 'exec 2>&1; if [ -d .venv/bin ]; then PATH="$PWD/.venv/bin:$PATH"; fi';
// People write for bash, and a pipe must not hide a failure. Set-up has no `pipefail`, which `yes | install` would fail.
const STRICT_SHELL = '"$(command -v bash || echo sh)" -o pipefail';
const SHELLS = { setup: "sh", test: STRICT_SHELL, verify: STRICT_SHELL };

export async function runCommand(
  { store, sandbox, timeoutMs, logFolder }: CommandOptions,
  workspace: Workspace,
  { kind, command, prelude = "", access = {}, mayHaveFailed }: CommandStep,
  signal?: AbortSignal,
): Promise<CommandRun> {
  const spool = join(logFolder, `${kind}-${randomUUID().slice(0, 8)}`);
  const started = awakeNow();
  const launched = await sandbox.launch({
    argv: ["sh", "-c", `${START}\n${prelude}\nexec ${SHELLS[kind]} -c "$1"`, "sh", command],
    cwd: workspace.path,
    home: workspace.home,
    access: mergeAccess([workspace.access, { env: { CI: "1" } }, access]),
    // Agents can write to their package cache, so checks have another.
    cache: workspace.kind === "check" ? "checks" : "agents",
    purpose: kind === "setup" ? "setup" : "test",
    spool,
    signal,
  });
  let timedOut = false;
  const cancelTimeout = awakeTimeout(timeoutMs, () => {
    timedOut = true;
    void launched.stop();
  });
  const exit = await launched.exited;
  cancelTimeout();
  signal?.throwIfAborted();

  const passed = exit.code === 0 && !timedOut;
  const clean = (text: string) =>
    plainText(text, [
      [`${pathToFileURL(workspace.path).href}/`, ""],
      [`${workspace.path}/`, ""],
      [workspace.path, "."],
      [workspace.home, "~"],
      [store.repository.root, "<checkout>"],
      [dirname(workspace.path), "<deputant>"],
      [dirname(store.path), "<deputant>"],
      [`${homedir()}/`, "~/"],
    ]);
  const text = clean(`${exit.stdout}\n${exit.stderr}`);
  const ending = timedOut
    ? `[Stopped at the time limit of ${timeoutMs / 1000} s]`
    : `[${exit.code === undefined ? "Killed by a signal" : `Exit code ${exit.code}`}]`;
  const output = passed
    ? (mayHaveFailed ? cutFailure : cutPass)(text)
    : [cutFailure(text), ending, ...exit.denials.map(clean)].join("\n").trim();
  const ms = Math.round(awakeNow() - started);
  const denials = passed || exit.denials.length === 0 ? undefined : exit.denials;
  return { kind, command, passed, timedOut, ms, output, denials, log: join(spool, SPOOL_FILES.stdout) };
}

const ENV_FILE = /^\.env(\.[\w.-]+)?$/;
const NO_DOCKER = /docker\.sock|Docker daemon|valid Docker environment|working container runtime|DockerException/i;

/** Adds to a failed baseline what the person's checkout has and the workspace lacks, where that may be the cause. */
export function withObstacles({ store, sandbox }: CommandOptions, workspace: Workspace, run: CommandRun): CommandRun {
  const missing = namesIn(store.repository.root).filter(
    (name) => ENV_FILE.test(name) && !existsSync(join(workspace.path, name)),
  );
  const sentences = missing.map(
    (name) =>
      `Your checkout has ${name}, which is not committed, so the tests ran without it. ` +
      "If they need it, add it to sandbox.files in your user config file.",
  );
  if (sandbox.confined && NO_DOCKER.test(run.output)) {
    sentences.push(
      "The sandbox does not reach Docker. Name tests that need none with --test, or run with --no-sandbox.",
    );
  }
  return { ...run, output: [run.output, ...sentences].join("\n") };
}
