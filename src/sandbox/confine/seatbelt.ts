import { randomUUID } from "node:crypto";
import type { Cell, Wrapped } from "./cell.ts";

const DEVICES = ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd", "/dev/tty", "/dev/dtracehelper"];

export async function wrapInSeatbelt({ job, view, gateway, temp }: Cell): Promise<Wrapped> {
  const [{ wrapCommandWithSandboxMacOS }, { quote }] = await Promise.all([
    import("@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js"),
    import("@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js"),
  ]);
  // Every process on the machine shares its loopback, so a password keeps this command's hosts to itself.
  const password = randomUUID();
  const port = await gateway.listenAsProxy({ host: "127.0.0.1", port: 0 }, password);
  const writable = view.pathsWith("writable");
  const frozen = view.pathsWith("frozen", "hidden");

  // The library write-protects git's hooks and some dotfiles below the process's own folder. An empty one has none.
  process.chdir("/var/empty");
  const command = wrapCommandWithSandboxMacOS({
    // The library's own TMPDIR is shared between commands, so it is set again inside the sandbox.
    command: `cd ${quote([job.cwd])} && export TMPDIR=${quote([temp])} && exec ${quote(job.argv)}`,
    commandId: "deputant",
    binShell: "/bin/sh",
    needsNetworkRestriction: true,
    httpProxyPort: port,
    proxyAuthToken: password,
    allowLocalBinding: true,
    allowUnixSockets: [temp, job.home, job.cwd, ...(job.access?.sockets ?? [])],
    allowPty: true,
    allowGitConfig: true,
    readConfig: {
      denyOnly: view.pathsWith("hidden", "private"),
      allowWithinDeny: [...view.pathsWith("readable", "writable", "frozen"), ...view.links.map(({ path }) => path)],
    },
    writeConfig: {
      allowOnly: [...writable, ...DEVICES],
      // In Seatbelt a denial beats an allowance, so one around a writable folder has to be left out.
      denyWithinAllow: frozen.filter((path) => !writable.some((folder) => folder.startsWith(`${path}/`))),
    },
  });
  return { argv: ["/bin/sh", "-c", `exec ${command}`], env: { NODE_USE_ENV_PROXY: "1" }, java: [] };
}
