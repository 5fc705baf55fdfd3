import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { messageOf } from "../../errors.ts";
import { findExecutable } from "../../files.ts";

/** What every confined process gets on Linux, and so what the machine has to allow. */
export const NAMESPACES = ["--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--cap-drop", "ALL"];

/** Set by the sandboxes of the tools that call deputant. They block the sockets and hosts that its agents need. */
const OUTER_SANDBOXES = ["SANDBOX_RUNTIME", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"];
const OPT_OUT = "Or pass --no-sandbox, and agents and tests run with all your rights.";
const NESTED = `deputant is running inside a sandbox, and cannot start its own there.
Run it outside: from your own terminal, as an MCP server, or by letting the calling tool run this command unsandboxed.
${OPT_OUT}`;

/** Why this machine cannot confine a process, and what to do about it. Undefined when it can. */
export async function sandboxProblem(): Promise<string | undefined> {
  const { env, platform } = process;
  if (OUTER_SANDBOXES.some((name) => env[name])) return NESTED;
  if (platform === "darwin") {
    const failure = await failureOf("/usr/bin/sandbox-exec", ["-p", "(version 1)(allow default)", "/usr/bin/true"]);
    return failure && NESTED;
  }
  if (platform !== "linux") return `The sandbox needs Linux, macOS or WSL 2.\n${OPT_OUT}`;

  const bwrap = findExecutable("bwrap", env);
  if (!bwrap || !findExecutable("socat", env)) {
    return `The sandbox needs bubblewrap and socat, and ${bwrap ? "socat" : "bubblewrap"} is not installed.
Install them: sudo apt-get install bubblewrap socat (or the same with dnf or pacman).
${OPT_OUT}`;
  }
  const mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"];
  const failure = await failureOf(bwrap, [...NAMESPACES, ...mounts, "/bin/sh", "-c", ":"]);
  if (!failure) return undefined;
  if (env.DEPUTANT_SANDBOX) return NESTED;
  return `bubblewrap cannot start a sandbox here: ${failure}\n${adviceFor(failure, bwrap)}\n${OPT_OUT}`;
}

/** What to do about bubblewrap's complaint. */
export function adviceFor(failure: string, bwrap: string): string {
  const inDocker = `In Docker, start the container with:
  --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`;
  if (/mount proc/i.test(failure)) return inDocker;
  const profile = `abi <abi/4.0>, profile bwrap ${bwrap} flags=(unconfined) { userns, }`;
  const onUbuntu = `On Ubuntu 24.04 and later, let bubblewrap create user namespaces:
  echo '${profile}' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap
Or, on a CI runner that is thrown away:
  sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`;
  return /RTM_NEWADDR|uid map/i.test(failure)
    ? onUbuntu
    : `${inDocker}\n${onUbuntu}\nOn WSL, use WSL 2: wsl --set-version NAME 2`;
}

async function failureOf(program: string, args: string[]): Promise<string | undefined> {
  try {
    await promisify(execFile)(program, args, { cwd: "/", env: {}, timeout: 30_000 });
    return undefined;
  } catch (error) {
    return (error as { stderr?: string }).stderr?.trim() || messageOf(error);
  }
}
