import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { messageOf } from "../../errors.ts";
import type { Agent, Capabilities } from "./agent.ts";

/** One line of `doctor`. */
export interface Diagnosis {
  name: string;
  installed: boolean;
  version?: string;
  /** `ok` means that a login exists; only a call to the model could show that it still works. */
  login: "ok" | "missing" | "unknown";
  /** Absent when the agent is not installed, or its settings cannot be read. */
  capabilities?: Capabilities;
  fix?: string;
  notice?: string;
}

export async function diagnose(
  program: { name: string; executable: string; install: string },
  open: () => Promise<Agent>,
  env: NodeJS.ProcessEnv,
): Promise<Diagnosis> {
  const version = await versionOf(program.executable, env);
  const found = { name: program.name, installed: true, ...(version ? { version } : {}) };
  try {
    const agent = await open();
    const login = await agent.login?.();
    const broken = version
      ? undefined
      : `${program.executable} --version fails. To install it again: ${program.install}`;
    const fix = broken ?? (login?.found === false ? login.fix : undefined);
    const status = login && (login.found ? "ok" : "missing");
    return {
      ...found,
      login: status ?? "unknown",
      capabilities: agent.capabilities,
      notice: agent.notice,
      ...(fix ? { fix } : {}),
    };
  } catch (error) {
    return { ...found, login: "unknown", fix: messageOf(error) };
  }
}

/** Asked in an empty home, since some CLIs set theirs up on any call. */
async function versionOf(executable: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const home = await mkdtemp(join(tmpdir(), "deputant-"));
  try {
    const { stdout, failed } = await execa(executable, ["--version"], {
      cwd: home,
      env: { PATH: env.PATH, HOME: home },
      extendEnv: false,
      stdin: "ignore",
      reject: false,
      timeout: 30_000,
    });
    return failed ? undefined : /\d+\.\d+\S*/.exec(stdout)?.[0];
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}
