import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, openSync, rmSync, writeFileSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";
import { join } from "node:path";
import { PassThrough, type Readable } from "node:stream";
import { setImmediate as afterPendingReads, setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../errors.ts";
import { endFamily, markOf } from "../processes.ts";
import type { CommandSpec, Reply, Request } from "../protocol.ts";
import type { CommandFactory, Prepared } from "./command-factory.ts";
import { Recorder, Tail } from "./recorder.ts";

const COULD_NOT_START = 127;
/** How far a command may run ahead of its reader. */
const READ_AHEAD = 256 * 1024;
/** How long to wait for the output to end. A process that escaped `endFamily` may hold the pipes open for ever. */
const DRAIN_MS = 500;

/** One command, from its start until none of its descendants is left and its exit is recorded. */
export class Supervised {
  readonly finished: Promise<void>;
  private readonly recorder: Recorder;
  private readonly stdin = new PassThrough();
  private readonly unread = new Tail();
  private readonly stopping = new AbortController();
  private reader: "none" | "waiting" | "busy" = "none";
  private stdout: Readable | undefined;
  private draining = false;

  constructor(
    private readonly id: string,
    spec: CommandSpec,
    factory: CommandFactory,
    private readonly reply: (reply: Reply) => Promise<void>,
  ) {
    this.recorder = new Recorder(spec.spool, factory.secretsOf(spec));
    this.stdin.on("error", () => {});
    if (spec.interactive && spec.input) this.stdin.write(spec.input);
    this.finished = this.supervise(spec, factory);
  }

  handle(request: Request): void {
    if (request.type === "stop") this.stop();
    if (request.type === "write") this.stdin.write(request.bytes);
    if (request.type === "endInput") this.stdin.end();
    if (request.type === "read") this.reader = "waiting";
    if (request.type === "endReading") this.reader = "none";
    this.forward();
  }

  stop(): void {
    this.stopping.abort();
  }

  private async supervise(spec: CommandSpec, factory: CommandFactory): Promise<void> {
    let prepared: Prepared | undefined;
    let code: number | undefined;
    try {
      prepared = await factory.prepare(this.id, spec);
      if (!this.stopping.signal.aborted) code = await this.run(prepared, spec);
    } catch (error) {
      this.recorder.add("stderr", Buffer.from(`Could not start ${spec.argv[0]}: ${messageOf(error)}\n`));
      // If a signal interrupted the start, the command counts as stopped, not as unable to start.
      if (!(error as { signal?: string }).signal) code = COULD_NOT_START;
    }
    const output = this.recorder.output();
    const denials = this.recorder.mask(prepared?.denials(`${output.stdout}\n${output.stderr}`) ?? []);
    const exit = { ...(code === undefined ? {} : { code }), ...output, denials };
    this.recorder.finish(exit);
    await this.reply({ type: "exit", id: this.id, exit, unread: this.unread.take() });
    await prepared?.release();
  }

  /** Resolves with the exit code if the command ended by itself. */
  private async run(prepared: Prepared, spec: CommandSpec): Promise<number | undefined> {
    const { child, stdout, stderr } = spawnWithStreams(prepared, spec, [
      (bytes) => {
        this.recorder.add("stdout", bytes);
        this.unread.add(bytes);
        this.forward();
      },
      (bytes) => this.recorder.add("stderr", bytes),
    ]);
    if (child.pid === undefined) await once(child, "spawn");
    this.stdout = stdout;
    if (child.stdin) this.stdin.pipe(child.stdin).on("error", () => {});

    const closed = Promise.allSettled([once(stdout, "close"), once(stderr, "close")]);
    const code = await new Promise<number | undefined>((resolve) => {
      child.on("exit", (status) => resolve(status ?? undefined));
      this.stopping.signal.addEventListener("abort", () => resolve(undefined));
    });
    const family = { mark: markOf("command", this.id), group: child.pid };
    if (prepared.wrapped && code === undefined) await endFamily({ ...family, except: new Set([child.pid ?? 0]) });
    await endFamily(family);

    this.draining = true;
    stdout.resume();
    await Promise.race([closed, sleep(DRAIN_MS).then(() => afterPendingReads())]);
    for (const pipe of [child.stdin, stdout, stderr]) pipe?.destroy();
    return code;
  }

  private forward(): void {
    if (this.reader === "waiting" && this.unread.size > 0) {
      this.reader = "busy";
      void this.reply({ type: "output", id: this.id, bytes: this.unread.take() });
    }
    if (this.reader === "busy" && this.unread.size > READ_AHEAD && !this.draining) this.stdout?.pause();
    else this.stdout?.resume();
  }
}

/** The bytes are valid only during the call. */
type Sink = (bytes: Buffer) => void;

export interface Spawned {
  child: ChildProcess;
  stdout: Readable;
  stderr: Readable;
}

/** One buffer serves every read, so that a flood of output allocates no memory. */
const buffer = Buffer.allocUnsafe(64 * 1024);

/** Spawns a command in a process group of its own. `child.stdin` exists only for an interactive command. */
function spawnWithStreams(prepared: Prepared, spec: CommandSpec, sinks: [stdout: Sink, stderr: Sink]): Spawned {
  const { argv, cwd, env, root } = prepared;
  const handedOver: number[] = [];
  const handOver = (path: string, flags: number) => {
    const fd = openSync(path, flags);
    handedOver.push(fd);
    rmSync(path);
    return fd;
  };
  const start = (...stdio: ("pipe" | number)[]) => spawn(argv[0], argv.slice(1), { cwd, env, stdio, detached: true });

  // Node's pipes are sockets, which Linux cannot open as /dev/stdin or /dev/stderr. Scripts do that all the time.
  try {
    const input = join(root, "stdin");
    if (!spec.interactive) writeFileSync(input, spec.input ?? "");
    const stdin = spec.interactive ? "pipe" : handOver(input, constants.O_RDONLY);
    if (process.platform !== "linux") {
      const child = start(stdin, "pipe", "pipe");
      return { child, stdout: listen(child.stdout, sinks[0]), stderr: listen(child.stderr, sinks[1]) };
    }
    const [out, err] = [join(root, "stdout"), join(root, "stderr")];
    execFileSync("mkfifo", [out, err]);
    const [stdout, stderr] = [readFifo(out, sinks[0]), readFifo(err, sinks[1])];
    return {
      child: start(stdin, handOver(out, constants.O_WRONLY), handOver(err, constants.O_WRONLY)),
      stdout,
      stderr,
    };
  } finally {
    for (const fd of handedOver) closeSync(fd);
  }
}

function readFifo(path: string, sink: Sink): Socket {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const onread = { buffer, callback: (length: number) => sink(buffer.subarray(0, length)) };
  return new Socket({ fd, writable: false, onread } as SocketConstructorOpts);
}

function listen(stream: Readable | null, sink: Sink): Readable {
  if (!stream) throw new Error("too many open files");
  return stream.on("data", sink);
}
