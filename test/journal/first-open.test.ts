// A file of its own, since the database's library loads only once in a process.
import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { openDatabase } from "../../src/store/lease.ts";

test.runIf(process.platform === "linux")("opening the first database looks up no open socket's name", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const getReport = vi.spyOn(process.report, "getReport");

  openDatabase(":memory:").close();

  const sockets = getReport.mock.results.flatMap(({ value }) => value.libuv).filter(({ type }) => type === "tcp");
  expect(sockets).not.toEqual([]);
  expect(JSON.stringify(sockets)).not.toContain("localhost");
  expect(process.report.excludeNetwork).toBe(false);
});
