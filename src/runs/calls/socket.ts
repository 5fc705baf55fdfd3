// The engine's end of a channel. All that arrives comes from an agent.
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { z } from "zod";
import { DeputantError, messageOf } from "../../errors.ts";
import type { Call, Caller, Reply } from "./reply.ts";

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

// A delegate's end of its channel.

export function remoteCaller(path: string): Caller {
  return {
    delegate: (job, call) => ask(path, { method: "delegate", job }, call),
    send: (id, message, call) => ask(path, { method: "send", id, message }, call),
    output: (id, wait, call) => ask(path, { method: "output", id, wait }, call),
    stop: (id) => ask(path, { method: "stop", id }, {}),
  };
}

async function ask(path: string, request: ChannelRequest, { signal, progress, patienceMs }: Call): Promise<Reply> {
  const socket = connect({ path, signal });
  socket.write(`${JSON.stringify({ ...request, patienceMs })}\n`);
  try {
    for await (const text of createInterface({ input: socket })) {
      const line: ChannelLine = JSON.parse(text);
      if ("reply" in line) return line.reply;
      if ("error" in line) throw new DeputantError(line.error.code, line.error.message);
      progress?.(line.progress);
    }
  } catch (error) {
    // Any other error is that of a broken connection, or of the half line that it left.
    if (error instanceof DeputantError) throw error;
  } finally {
    socket.destroy();
  }
  throw new DeputantError("no-channel", "The call to deputant was cut off. Do the work yourself.");
}

// What crosses a channel: one request a connection, then lines of progress and one ending. Hanging up cancels.

const id = z.string();
const patienceMs = z.number().optional();
const job = z.strictObject({ prompt: z.string(), description: z.string().optional() });

const requestSchema = z.discriminatedUnion("method", [
  z.strictObject({ method: z.literal("delegate"), job, patienceMs }),
  z.strictObject({ method: z.literal("send"), id, message: z.string(), patienceMs }),
  z.strictObject({ method: z.literal("output"), id, wait: z.boolean(), patienceMs }),
  z.strictObject({ method: z.literal("stop"), id, patienceMs }),
]);

type ChannelRequest = z.infer<typeof requestSchema>;

type ChannelLine = { progress: string } | { reply: Reply } | { error: { code: string; message: string } };
