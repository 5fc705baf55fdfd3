import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { Gateway } from "../../src/worker/sandbox/confine/gateway.ts";

vi.mock("node:dns/promises", { spy: true });

test("many connections to one host cost one look-up of its name, and one that failed or is old is made again", async () => {
  const server = createServer((socket) => socket.on("error", () => {}).end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  const host = `localhost:${server.address().port}`;
  const gateway = new Gateway([host], {});
  onTestFinished(() => {
    vi.useRealTimers();
    gateway.close();
    server.close();
  });
  const port = await gateway.listenAsProxy({ host: "127.0.0.1", port: 0 });
  async function connect() {
    const [response, socket] = await once(
      request({ host: "127.0.0.1", port, method: "CONNECT", path: host }).end(),
      "connect",
    );
    socket.destroy();
    return response.statusCode;
  }

  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  lookup.mockRejectedValueOnce(new Error("EAI_AGAIN"));
  expect(await connect()).toBe(502);
  expect(await Promise.all(Array.from({ length: 20 }, connect))).toEqual(Array(20).fill(200));
  expect(lookup).toHaveBeenCalledTimes(2);

  vi.advanceTimersByTime(30_000);
  expect(await connect()).toBe(200);
  expect(lookup).toHaveBeenCalledTimes(3);
});
