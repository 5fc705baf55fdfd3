import { homedir } from "node:os";
import { DeputantError } from "../../errors.ts";
import { Connection, launch } from "./connection.ts";
import type { Sandbox, SandboxOptions } from "./sandbox.ts";
import { sandboxProblem } from "./support.ts";

export { sandboxProblem };

const LOOPBACK_WITHOUT_PORT = /^(localhost|127\.0\.0\.1|\[?::1\]?)$/i;
const HOST = /^(\*|(\*\.)?[\w.-]+|\[[\da-f:]+\])(:\d{1,5})?$/i;

export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  if (options.confined) options.extra.hosts.forEach(checkHost);
  const setup = { options, env: { ...process.env }, realHome: homedir() };
  let connection = new Connection(setup);
  let closed = false;

  const problem = options.confined ? await sandboxProblem() : undefined;
  if (problem) {
    await connection.close();
    throw new DeputantError("no-sandbox", problem);
  }
  return {
    confined: options.confined,
    async launch(command) {
      if (closed) throw new Error("The sandbox is closed.");
      if (!connection.open) connection = new Connection(setup);
      return launch(connection, command);
    },
    close() {
      closed = true;
      return connection.close();
    },
  };
}

function checkHost(host: string): void {
  if (HOST.test(host) && !LOOPBACK_WITHOUT_PORT.test(host)) return;
  throw new DeputantError(
    "bad-host",
    `sandbox.hosts cannot use ${JSON.stringify(host)}.
Write a host as example.com, *.example.com or example.com:8443, and a server on this machine with its port, as localhost:5432.`,
  );
}
