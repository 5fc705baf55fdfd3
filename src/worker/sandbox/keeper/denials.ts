import { existsSync, readFileSync } from "node:fs";
import { isWithin, realPath } from "../../../files.ts";
import type { Policy } from "../confine/policy.ts";
import { conceals } from "../confine/view.ts";

const MOST = 10;
const REFUSED_WRITE = /read-only file system|EROFS|operation not permitted|EPERM/i;
const REFUSED_READ = /no such file|ENOENT|not found|cannot (find|open)|can't open|does not exist/i;
const REFUSED_CONNECTION = /ECONNREFUSED|connection refused|(couldn't|could not|failed to) connect/i;
const UNSET = /not (set|defined|present|found)|unset|undefined|unbound|missing|required|KeyError/i;
const PATH = /(?<=['"`])\/[^'"`\\]+(?=['"`])|(?<![\w./:'"`])\/[^\s'"`:,()\\]+/g;
const LOOPBACK_PORT = /(?:localhost|127\.0\.0\.1|::1)\W{0,4}(?:port )?(\d{2,5})/g;

/**
 * A sentence for each thing that the sandbox kept from a command. Only the proxy knows its refusals for certain;
 * the rest is read from the command's own complaints. `withheld` names the variables that were not passed on.
 */
export function denialsOf(output: string, withheld: string[], policy: Policy | undefined): string[] {
  const lines = output.split(/\n|\\n/).filter((line) => line.length < 1000);
  const complaints = (pattern: RegExp) => lines.filter((line) => pattern.test(line)).slice(-100);
  const words = new Set(complaints(UNSET).flatMap((line) => line.match(/\b[A-Z][A-Z\d_]{3,}\b/g) ?? []));

  const sentences = withheld
    .filter((name) => words.has(name))
    .map((name) => sentence(`did not pass on the variable ${name}`, "env"));
  if (policy) {
    const paths = (pattern: RegExp) => complaints(pattern).flatMap((line) => line.match(PATH) ?? []);
    const refused = [...complaints(REFUSED_CONNECTION).join("\n").matchAll(LOOPBACK_PORT)];
    const ports = [...new Set(refused.map(([, port]) => port))].slice(0, MOST);
    sentences.unshift(
      ...[...policy.gateway.denied].map((host) => sentence(`blocked the host ${host}`, "hosts")),
      ...ports
        .filter((port) => !policy.hosts.some((host) => host.endsWith(`:${port}`)) && listensOutside(Number(port)))
        .map((port) => sentence(`blocked the server at localhost:${port}`, "hosts")),
      ...paths(REFUSED_WRITE)
        .filter((path) => policy.view.rightAt(path) !== "writable" && !isWithin(path, policy.spec.cwd))
        .map((path) => sentence(`blocked a write to ${path}`, "writable")),
      ...paths(REFUSED_READ)
        .filter((path) => isHidden(path, policy))
        .map((path) => sentence(`hid ${path}`, "readable")),
    );
  }
  return [...new Set(sentences)].slice(0, MOST);
}

function isHidden(path: string, { view }: Policy): boolean {
  const real = realPath(path);
  return real !== undefined && conceals(view.rightAt(real));
}

/** Tells a server that the sandbox blocked from one that a test failed to start. */
function listensOutside(port: number): boolean {
  const listener = new RegExp(`:${port.toString(16).padStart(4, "0")} \\S+ 0A `, "i");
  return ["/proc/net/tcp", "/proc/net/tcp6"].some(
    (table) => existsSync(table) && listener.test(readFileSync(table, "utf8")),
  );
}

function sentence(what: string, setting: string): string {
  return `The sandbox ${what}. To allow it, add it to sandbox.${setting} in your user config file.`;
}
