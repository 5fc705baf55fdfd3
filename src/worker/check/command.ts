import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { awakeNow, awakeTimeout } from "../../clock.ts";
import type { Store } from "../../store/git/store.ts";
import type { CommandRun } from "../../vocabulary.ts";
import { SPOOL_FILES } from "../sandbox/protocol.ts";
import type { Access, Sandbox } from "../sandbox/sandbox.ts";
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
  /** Keeps as much output as for a failure, where the exit code does not settle it. */
  mayHaveFailed?: boolean;
}

// One stream keeps messages in order. A virtual environment is active, as it would be in the person's shell.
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
    access: {
      ...workspace.access,
      readable: [...(workspace.access.readable ?? []), ...(access.readable ?? [])],
      writable: [...(workspace.access.writable ?? []), ...(access.writable ?? [])],
      env: { ...workspace.access.env, CI: "1", ...access.env },
    },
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
