// The engine's side of a sandbox: it starts a keeper, has that run commands, and ends what a dead engine left.

import { type ChildProcess, fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { Writable } from "node:stream";
import { DeputantError } from "../../errors.ts";
import { packagePath } from "../../files.ts";
import { loopbackServers } from "./confine/hosts.ts";
import { endFamily, markOf, withMarks } from "./processes.ts";
import type { KeeperConfig, Reply, Request } from "./protocol.ts";
import type { Command, Exit, Launched, Sandbox, SandboxOptions } from "./sandbox.ts";
import { sandboxProblem } from "./support.ts";

const LOOPBACK_WITHOUT_PORT = /^(localhost|127\.0\.0\.1|\[?::1\]?)$/i;
const HOST = /^(\*|(\*\.)?[\w.-]+|\[[\da-f:]+\])(:\d{1,5})?$/i;

export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  if (options.confined) options.extra.hosts.forEach(checkHost);
  const config = { options, env: { ...process.env }, realHome: homedir() };
  let connection = new Connection(config);
  let closed = false;

  const problem = options.confined ? await sandboxProblem() : undefined;
  if (problem) {
    await connection.close();
    throw new DeputantError("no-sandbox", problem);
  }
  return {
    confined: options.confined,
    keepsApart: options.confined && process.platform === "linux" && loopbackServers(options.extra.hosts).length === 0,
    async launch(command) {
      if (closed) throw new Error("The sandbox is closed.");
      if (!connection.open) connection = new Connection(config);
      return launch(connection, command);
    },
    close() {
      closed = true;
      return connection.close();
    },
  };
}

function checkHost(host: string): void {
  if (HOST.test(host) && !LOOPBACK_WITHOUT_PORT.test(host)) return;
  throw new DeputantError(
    "bad-host",
    `sandbox.hosts cannot use ${JSON.stringify(host)}.
Write a host as example.com, *.example.com or example.com:8443, and a server on this machine with its port, as localhost:5432.`,
  );
}

const KEEPER = packagePath("dist/worker/sandbox/keeper/main.js");

/** The keepers that this process started, which `stopSurvivors` must leave alone. */
const ownKeepers = new Set<number>();

/** The engine's connection to one keeper. */
class Connection {
  private readonly keeper: ChildProcess;
  private readonly listeners = new Map<string, (reply: Reply) => void>();
  private readonly gone: Promise<void>;
  private outbox: Request[] = [];

  constructor(config: KeeperConfig) {
    this.keeper = fork(KEEPER, {
      cwd: "/",
      env: { PATH: config.env.PATH, ...withMarks(config.env, markOf("keeper", config.options.owner)) },
      execArgv: [],
      // In a session of its own, a signal to the engine's process group does not reach it.
      detached: true,
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    if (this.keeper.pid) ownKeepers.add(this.keeper.pid);
    this.keeper.on("message", (reply: Reply) => this.deliver(reply));
    this.gone = new Promise((resolve) => this.keeper.on("close", resolve).on("error", resolve)).then(() =>
      this.endOrphans(),
    );
    this.keeper.send([{ type: "open", config }], () => {});
    this.holdEventLoop(false);
  }

  get open(): boolean {
    return this.keeper.connected;
  }

  /** The last reply for an id is always an `exit`. */
  listen(id: string, listener: (reply: Reply) => void): void {
    this.listeners.set(id, listener);
    this.holdEventLoop(true);
  }

  send(request: Request): void {
    if (this.outbox.push(request) > 1) return;
    setImmediate(() => {
      this.keeper.send(this.outbox, () => {});
      this.outbox = [];
    });
  }

  async close(): Promise<void> {
    this.keeper.kill("SIGTERM");
    this.holdEventLoop(true);
    await this.gone;
  }

  private deliver(reply: Reply): void {
    this.listeners.get(reply.id)?.(reply);
    if (reply.type === "exit") this.listeners.delete(reply.id);
    if (this.listeners.size === 0 && !this.keeper.killed) this.holdEventLoop(false);
  }

  private async endOrphans(): Promise<void> {
    ownKeepers.delete(this.keeper.pid ?? 0);
    const exit = { stdout: "", stderr: "The process that watched this command has ended.\n", denials: [] };
    await Promise.all(
      [...this.listeners.keys()].map(async (id) => {
        await endFamily({ mark: markOf("command", id) });
        this.deliver({ type: "exit", id, exit, unread: new Uint8Array() });
      }),
    );
  }

  /** An idle keeper does not keep the engine from exiting. */
  private holdEventLoop(hold: boolean): void {
    for (const handle of [this.keeper, this.keeper.channel]) handle?.[hold ? "ref" : "unref"]();
  }
}

/** Asks the keeper to start a command, and returns a handle on that process. */
function launch(connection: Connection, { signal, ...spec }: Command): Launched {
  const id = randomUUID();
  const arrived: Uint8Array[] = [];
  let ended = false;
  let wake = () => {};

  const exited = new Promise<Exit>((resolve) => {
    connection.listen(id, (reply) => {
      arrived.push(reply.type === "exit" ? reply.unread : reply.bytes);
      wake();
      if (reply.type !== "exit") return;
      ended = true;
      signal?.removeEventListener("abort", stop);
      resolve(reply.exit);
    });
  });

  function stop(): Promise<Exit> {
    if (!ended) connection.send({ type: "stop", id });
    return exited;
  }

  async function* stdout(): AsyncIterable<Uint8Array> {
    try {
      while (!ended || arrived.length > 0) {
        if (arrived.length === 0) {
          connection.send({ type: "read", id });
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
        }
        yield* arrived.splice(0).filter((bytes) => bytes.length > 0);
      }
    } finally {
      if (!ended) connection.send({ type: "endReading", id });
    }
  }

  const stdin = new Writable({
    write(bytes, _encoding, done) {
      connection.send({ type: "write", id, bytes });
      done();
    },
    final(done) {
      connection.send({ type: "endInput", id });
      done();
    },
  });

  connection.send({ type: "launch", id, spec });
  if (signal?.aborted) void stop();
  else signal?.addEventListener("abort", stop);
  return { stdin, stdout, exited, stop };
}

const KEEPER_GRACE_MS = 10_000;

/** Ends every process that a dead engine left. Afterwards, its spools no longer change. */
export async function stopSurvivors(owner: string): Promise<void> {
  // The keeper goes first: it alone knows which commands ended by themselves, and it writes their spools as it leaves.
  await endFamily({ mark: markOf("keeper", owner), except: ownKeepers }, KEEPER_GRACE_MS);
  await endFamily({ mark: markOf("owner", owner) });
}
