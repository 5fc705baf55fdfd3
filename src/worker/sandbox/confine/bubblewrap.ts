// Confines a command on Linux, with bubblewrap.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { findExecutable, isWithin, realPath } from "../../../files.ts";
import { NAMESPACES } from "../support.ts";
import { loopbackServers } from "./hosts.ts";
import { type Policy, proxySettings, type Wrapped } from "./policy.ts";
import { conceals, type Region } from "./view.ts";

// sandbox-runtime's own bubblewrap command leaves hidden folders writable, lets a readable folder bury a writable one
// inside it, and starts the command before its proxy listens. So on Linux we use only its proxy.

/** Above the ports that the kernel hands out, and unlikely to be wanted by a test. */
const PROXY_PORT = 61128;

/**
 * Runs inside the sandbox. Arguments: socat, the folder of sockets, ports, `--`, the command. Each port is bridged
 * to the socket of that name, and the command starts only once all of them listen.
 */
const ENTRY = `socat=$1 sockets=$2; shift 2
while [ "$1" != -- ]; do
  (cd "$sockets" && "$socat" -d -d "TCP4-LISTEN:$1,bind=127.0.0.1,fork,reuseaddr,backlog=512,nodelay" "UNIX-CONNECT:./$1" 2>&1 >/dev/null &) |
    while read -r line; do case $line in *"listening on"*) break; esac; done
  shift
done
shift; exec "$@"`;

export async function wrapInBubblewrap(policy: Policy): Promise<Wrapped> {
  const { spec, view, hosts, gateway, sockets, env } = policy;
  const servers = loopbackServers(hosts);
  await gateway.listenAsProxy({ path: join(sockets, `${PROXY_PORT}`) });
  for (const server of servers) await gateway.listenAsRelay(join(sockets, `${server.port}`), server);

  const hiddenFolders = view.pathsWith("hidden").filter(isFolder);
  return {
    argv: [
      findExecutable("bwrap", env) ?? "/usr/bin/bwrap",
      ...NAMESPACES,
      ...["--new-session", "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
      ...view.regions.flatMap(mount),
      ...(spec.access?.mounts ?? []).flatMap(({ file, at }) => ["--bind", file, at]),
      ...straySockets(policy).flatMap((path) => mount({ path, right: "hidden" })),
      ...view.links.flatMap(({ path, target }) => ["--symlink", target, path]),
      ...hiddenFolders.flatMap((path) => ["--remount-ro", path]),
      ...["--chdir", spec.cwd, "--", "/bin/sh", "-c", ENTRY, "sh", findExecutable("socat", env) ?? "socat", sockets],
      ...[PROXY_PORT, ...servers.map(({ port }) => port)].map(String),
      "--",
      ...spec.argv,
    ],
    ...proxySettings(policy, PROXY_PORT),
  };
}

/** Sockets of this machine that the command would see. A read-only mount does not keep it from connecting. */
function straySockets({ spec, view, sockets }: Policy): string[] {
  const granted = [sockets, ...(spec.access?.sockets ?? [])].flatMap((path) => realPath(path) ?? []);
  const bound = readFileSync("/proc/net/unix", "utf8").matchAll(/^\S+: (?:\S+ +){6}(\/.*)$/gm);
  return [...new Set([...bound].map(([, path = ""]) => path))]
    .flatMap((path) => realPath(path) ?? [])
    .filter((path) => !conceals(view.rightAt(path)) && !granted.some((grant) => isWithin(path, grant)));
}

function mount({ path, right }: Region): string[] {
  if (right === "writable") return ["--bind", path, path];
  if (right === "readable" || right === "frozen") return ["--ro-bind", path, path];
  return isFolder(path) ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}
