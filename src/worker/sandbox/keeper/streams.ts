import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { closeSync, constants, openSync, rmSync, writeFileSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";
import { join } from "node:path";
import type { Readable } from "node:stream";
import type { Job } from "../protocol.ts";
import type { Prepared } from "./command-factory.ts";

/** The bytes are valid only during the call. */
type Sink = (bytes: Buffer) => void;

export interface Spawned {
  child: ChildProcess;
  stdout: Readable;
  stderr: Readable;
}

/** Every read lands here, so a flood of output leaves no garbage. */
const buffer = Buffer.allocUnsafe(64 * 1024);

/** Spawns a command in a process group of its own. `child.stdin` exists only for an interactive job. */
export function spawnWithStreams(prepared: Prepared, job: Job, sinks: [stdout: Sink, stderr: Sink]): Spawned {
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
    if (!job.interactive) writeFileSync(input, job.input ?? "");
    const stdin = job.interactive ? "pipe" : handOver(input, constants.O_RDONLY);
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
