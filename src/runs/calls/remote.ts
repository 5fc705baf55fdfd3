// A delegate's end of its channel.
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { DeputantError } from "../../errors.ts";
import type { Call, Caller, Reply } from "./caller.ts";
import type { ChannelLine, ChannelRequest } from "./wire.ts";

export function remoteCaller(path: string): Caller {
  return {
    delegate: (job, call) => ask(path, { method: "delegate", job }, call),
    send: (id, message, call) => ask(path, { method: "send", id, message }, call),
    output: (id, wait, call) => ask(path, { method: "output", id, wait }, call),
    stop: (id) => ask(path, { method: "stop", id }, {}),
  };
}

function ask(path: string, request: ChannelRequest, { signal, progress, patienceMs }: Call): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const lost = (): void =>
      reject(new DeputantError("no-channel", "The call to deputant was cut off. Do the work yourself."));
    const socket = connect({ path, signal }).on("close", lost);
    socket.write(`${JSON.stringify({ ...request, patienceMs })}\n`);
    createInterface({ input: socket })
      .on("error", lost)
      .on("line", (text) => {
        const line: ChannelLine = JSON.parse(text);
        if ("progress" in line) progress?.(line.progress);
        else if ("reply" in line) resolve(line.reply);
        else reject(new DeputantError(line.error.code, line.error.message));
      });
  });
}
