// The engine's end of a channel. All that arrives comes from an agent.
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { DeputantError, messageOf } from "../../errors.ts";
import type { Call, Caller, Reply } from "./caller.ts";
import { type ChannelLine, type ChannelRequest, requestSchema } from "./wire.ts";

const REQUEST_BYTES = 12_000_000;
const CONNECTIONS = 32;

/** Serves the caller on a Unix socket, until the returned function is called. */
export async function listen(path: string, caller: Caller): Promise<() => void> {
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    const hungUp = new AbortController();
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket) && hungUp.abort());
    socket.on("data", () => socket.bytesRead > REQUEST_BYTES && socket.destroy());
    socket.on("error", () => socket.destroy());
    createInterface({ input: socket })
      .on("error", () => socket.destroy())
      .once("line", (line) => void answer(line, socket, { caller, signal: hungUp.signal }));
  });
  server.maxConnections = CONNECTIONS;
  await once(server.listen(path), "listening");
  return () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
}

async function answer(
  line: string,
  socket: Socket,
  { caller, signal }: { caller: Caller; signal: AbortSignal },
): Promise<void> {
  const write = (value: ChannelLine): void => void socket.write(`${JSON.stringify(value)}\n`);
  try {
    const request = requestSchema.parse(JSON.parse(line));
    const call = { signal, patienceMs: request.patienceMs, progress: (progress: string) => write({ progress }) };
    write({ reply: await dispatch(caller, request, call) });
  } catch (error) {
    write({ error: { code: error instanceof DeputantError ? error.code : "bad-request", message: messageOf(error) } });
  }
  socket.end();
}

function dispatch(caller: Caller, request: ChannelRequest, call: Call): Promise<Reply> {
  switch (request.method) {
    case "delegate":
      return caller.delegate(request.job, call);
    case "send":
      return caller.send(request.id, request.message, call);
    case "output":
      return caller.output(request.id, request.wait, call);
    case "stop":
      return caller.stop(request.id);
  }
}
