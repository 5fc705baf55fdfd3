import { randomUUID } from "node:crypto";
import { Writable } from "node:stream";
import type { Connection } from "./connection.ts";
import type { Command, Exit, Launched } from "./sandbox.ts";

/** Asks the keeper to start a command, and stands for that process in the engine. */
export function launch(connection: Connection, { signal, ...job }: Command): Launched {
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

  connection.send({ type: "launch", id, job });
  if (signal?.aborted) void stop();
  else signal?.addEventListener("abort", stop);
  return { stdin, stdout, exited, stop };
}
