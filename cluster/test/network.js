// A Temporal server, a git remote and machines that reach them, all real. It has to run under installed.sh.
// A machine is a network namespace and a home folder, joined to the server's namespace by a link that can be cut.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";

export const PREFIX = process.env.DEPUTANT_TEST_PREFIX;
export const HOST = "10.255.255.1";

const run = (...[program, ...args]) => execFileSync(program, args, { encoding: "utf8" }).trimEnd();

export async function until(isTrue, ms = 120_000) {
  const deadline = Date.now() + ms;
  for (;;) {
    const value = await isTrue();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Still not true: ${isTrue}`);
    await sleep(100);
  }
}

export async function freePort() {
  const server = createServer().listen(0);
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function startNetwork(folder) {
  if (!PREFIX) throw new Error("Run this through npm run test:cluster or npm run bench:cluster.");
  const processes = [];
  const start = (program, args, options = {}) => {
    const child = execa(program, args, { reject: false, all: true, stdin: "ignore", extendEnv: false, ...options });
    child.said = "";
    child.all.on("data", (bytes) => (child.said += bytes));
    processes.push(child);
    return child;
  };
  const homeOf = (name) => {
    const HOME = join(folder, name);
    mkdirSync(HOME, { recursive: true });
    return { HOME, PATH: process.env.PATH, LANG: "C.UTF-8", GIT_CONFIG_NOSYSTEM: "1" };
  };
  run("ip", "address", "replace", `${HOST}/32`, "dev", "lo");

  const [port, gitPort] = [await freePort(), await freePort()];
  const address = `${HOST}:${port}`;
  const relay = join(folder, "remote", "relay.git");
  run("git", "init", "--quiet", "--bare", relay);
  const daemon = [`--port=${gitPort}`, "--export-all", "--enable=receive-pack", "--max-connections=0"];
  start(join(run("git", "--exec-path"), "git-daemon"), [...daemon, `--base-path=${join(folder, "remote")}`], {
    env: homeOf("remote"),
  });

  const temporal = (...args) => start("temporal", [...args, "--address", address], { env: homeOf("server") });
  let server;
  const startServer = async (database = "temporal.db") => {
    const args = [
      "server",
      "start-dev",
      "--headless",
      "--ip",
      "0.0.0.0",
      "--port",
      `${port}`,
      "--db-filename",
      database,
    ];
    server = start("temporal", args, { env: homeOf("server"), cwd: join(folder, "server") });
    await until(async () => server.exitCode !== null || server.said.includes(`:${port}`));
    if (server.exitCode !== null) throw new Error(server.said);
  };
  await startServer();

  const remote = `git://${HOST}:${gitPort}/relay.git`;
  return {
    address,
    relay,
    flags: ["--temporal", address, "--git-remote", remote],
    temporal,
    startServer,
    async killServer() {
      server.kill("SIGKILL");
      await server;
    },
    refs: () => run("git", "-C", relay, "for-each-ref", "--format=%(refname)").split("\n").filter(Boolean),

    async machine(name) {
      const { pid } = start("unshare", ["--net", "sleep", "infinity"], { env: homeOf(name) });
      await until(() => readlinkSync(`/proc/${pid}/ns/net`) !== readlinkSync("/proc/self/ns/net"));
      const inside = ["--target", `${pid}`, "--net"];
      const [link, subnet] = [`to${pid}`, `10.${(pid >> 14) & 127}.${(pid >> 6) & 255}`];
      const [near, far] = [1, 2].map((end) => `${subnet}.${(pid & 63) * 4 + end}`);
      run("ip", "link", "add", "name", link, "type", "veth", "peer", "name", "eth0", "netns", `${pid}`);
      run("ip", "address", "add", `${near}/30`, "dev", link);
      run("ip", "link", "set", link, "up");
      const up = `ip link set lo up; ip address add ${far}/30 dev eth0; ip link set eth0 up; ip route add default via ${near}`;
      run("nsenter", ...inside, "sh", "-ec", up);
      const exec = (argv, { env, cwd = homeOf(name).HOME } = {}) =>
        start("nsenter", [...inside, ...argv], { cwd, env: { ...homeOf(name), ...env } });
      return {
        name,
        home: homeOf(name).HOME,
        exec,
        deputant: (args, { prefix = PREFIX, ...options } = {}) =>
          exec([join(prefix, "bin/deputant"), ...args], options),
        /** Packets vanish, and neither side is told. */
        cut: () => run("ip", "link", "set", link, "down"),
        mend: () => run("ip", "link", "set", link, "up"),
      };
    },

    /** All that the processes have printed, to explain a failure. */
    output: () =>
      processes.map(({ spawnargs, said }) => said && `$ ${spawnargs.join(" ").slice(0, 200)}\n${said}`).filter(Boolean),
    async stop() {
      for (const child of processes) child.kill("SIGKILL");
      await Promise.all(processes.map((child) => child.exitCode ?? child.signalCode ?? once(child, "exit")));
    },
  };
}
