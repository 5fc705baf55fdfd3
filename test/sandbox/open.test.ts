import { afterEach, expect, test, vi } from "vitest";
import { openSandbox } from "../../src/worker/sandbox/open.ts";
import { adviceFor } from "../../src/worker/sandbox/support.ts";
import { scratch } from "../support/scratch.ts";
import { layout } from "./rig.ts";

afterEach(() => vi.unstubAllEnvs());

test.skipIf(process.platform !== "linux")("without bubblewrap, the error names the install command", async () => {
  vi.stubEnv("PATH", scratch());
  await expect(openSandbox(layout().options)).rejects.toThrow(/apt-get install bubblewrap socat.*--no-sandbox/s);
});

test("inside another tool's sandbox, the error says so and names the way out", async () => {
  vi.stubEnv("CODEX_SANDBOX_NETWORK_DISABLED", "1");
  await expect(openSandbox(layout().options)).rejects.toThrow(/inside a sandbox.*your own terminal.*--no-sandbox/s);
});

test.each(["https://example.com/", "localhost"])("the host %s is refused, with the forms that work", async (host) => {
  const { options } = layout({ extra: { hosts: [host] } });
  await expect(openSandbox(options)).rejects.toThrow(/sandbox.hosts cannot use.*localhost:5432/s);
});

test.each([
  ["bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", "profile bwrap /usr/bin/bwrap"],
  ["bwrap: Can't mount proc on /newroot/proc: Operation not permitted", "systempaths=unconfined"],
])("%s is answered with a command that mends it", (failure, advice) => {
  expect(adviceFor(failure, "/usr/bin/bwrap")).toContain(advice);
});
