import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { remoteCaller } from "../../src/runs/calls/socket.ts";
import { scratch } from "../support/scratch.ts";

test("a reply that breaks off, or an engine that is gone, fails the call and not the agent's process", async () => {
  const path = join(scratch(), "channel");
  const server = createServer((socket) => socket.resume().end('{"progress":"Working."}\n{"reply":{"kind":"res'));
  await once(server.listen(path), "listening");
  onTestFinished(() => void server.close());
  const heard = [];
  const call = remoteCaller(path).output("run", true, { progress: (text) => heard.push(text) });

  await expect(call).rejects.toMatchObject({ code: "no-channel" });
  expect(heard).toEqual(["Working."]);
  await expect(remoteCaller(`${path}-gone`).stop("run")).rejects.toMatchObject({ code: "no-channel" });
});
