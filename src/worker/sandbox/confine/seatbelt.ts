// Confines a command on macOS, with Seatbelt.
import { randomUUID } from "node:crypto";
import { dirname } from "node:path";
import { getJavaProxyAgentJarPathAsync } from "@anthropic-ai/sandbox-runtime/dist/sandbox/java-proxy-agent.js";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { quote } from "@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js";
import { type Policy, proxySettings, type Wrapped } from "./policy.ts";

const DEVICES = ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd", "/dev/tty", "/dev/dtracehelper"];
/** Go and pip check certificates through the first. Codex and Python read preferences and proxies through the rest. */
const SERVICES = [
  "com.apple.trustd.agent",
  "com.apple.cfprefsd.agent",
  "com.apple.cfprefsd.daemon",
  "com.apple.SystemConfiguration.configd",
];
/** Apple's `mktemp` ignores TMPDIR. The rest of this folder belongs to the user's other programs, and stays closed. */
const MKTEMP = ["/private/var/folders/*/*/T/tmp.*", "/private/var/folders/*/*/T/tmp.*/**"];

export async function wrapInSeatbelt(policy: Policy): Promise<Wrapped> {
  const { spec, gateway, temp, env } = policy;
  // Every process on the machine shares its loopback, so a password keeps this command's hosts to itself.
  const password = randomUUID();
  const port = await gateway.listenAsProxy({ host: "127.0.0.1", port: 0 }, password);
  const proxy = proxySettings(policy, port, `srt:${password}`);
  // Java can give a proxy's password only from code, which sandbox-runtime ships.
  const jar = await getJavaProxyAgentJarPathAsync();

  // sandbox-runtime sets these two for itself, so they are set again inside the sandbox.
  const restore = `TMPDIR=${quote([temp])} JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS $DEPUTANT_JAVA"`;
  const script = `cd ${quote([spec.cwd])} && export ${restore} && exec ${quote(spec.argv)}`;
  return {
    argv: [
      "/bin/sh",
      "-c",
      `export DEPUTANT_JAVA="$JAVA_TOOL_OPTIONS"; exec ${confined(script, policy, jar ? [jar] : [])}`,
    ],
    env: {
      ...proxy.env,
      GIT_CONFIG_PARAMETERS: "'http.proxyAuthMethod=basic'",
      // The user's keychains are hidden.
      SSL_CERT_FILE: env.SSL_CERT_FILE ?? "/etc/ssl/cert.pem",
      // Claude Code, zsh and Apple's developer tools, git among them, all ignore TMPDIR.
      CLAUDE_CODE_TMPDIR: temp,
      TMPPREFIX: `${temp}/zsh`,
      xcrun_db: `${temp}/xcrun_db`,
    },
    java: [...proxy.java, ...(jar ? [`"-javaagent:${jar}"`] : [])],
  };
}

/** The shell command that runs a script under the policy's profile. */
function confined(script: string, { spec, view, temp, sockets }: Policy, alsoReadable: string[]): string {
  const writable = view.pathsWith("writable");
  const frozen = view.pathsWith("frozen", "hidden");
  const readable = [...view.pathsWith("readable", "writable", "frozen"), ...view.links.map(({ path }) => path)];

  // sandbox-runtime write-protects git's hooks and some dotfiles below this process's current folder. So it is called
  // from an empty folder.
  const before = process.cwd();
  process.chdir(sockets);
  const command = wrapCommandWithSandboxMacOS({
    command: script,
    commandId: "deputant",
    binShell: "/bin/sh",
    needsNetworkRestriction: true,
    // This lets a command reach every port on loopback, the proxy's included.
    allowLocalBinding: true,
    allowUnixSockets: [temp, spec.home, spec.cwd, ...(spec.access?.sockets ?? [])],
    allowMachLookup: SERVICES,
    allowPty: true,
    allowGitConfig: true,
    readConfig: {
      denyOnly: view.pathsWith("hidden", "private"),
      allowWithinDeny: [...readable, ...alsoReadable, ...MKTEMP, ...listingsAbove(spec.cwd)],
    },
    writeConfig: {
      allowOnly: [...writable, ...DEVICES, ...MKTEMP],
      // In Seatbelt a denial beats an allowance, so one around a writable folder has to be left out.
      denyWithinAllow: frozen.filter((path) => !writable.some((folder) => folder.startsWith(`${path}/`))),
    },
  });
  process.chdir(before);
  // A hidden file has to look absent, as on Linux. Yarn, for one, gives up on a `~/.yarnrc` that it may not read.
  return command.replaceAll("\n(deny file-read*\n", "\n(deny file-read* (with errno ENOENT)\n");
}

/** Bun lists each folder above its own. A pattern matches the folder alone, where a plain path would open all in it. */
function listingsAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === "/"
    ? []
    : [folder.replace(/[^/]$/, (last) => (/\w/.test(last) ? `[${last}]` : "?")), ...listingsAbove(folder)];
}
