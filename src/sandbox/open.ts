import { homedir } from "node:os";
import { DeputantError } from "../errors.ts";
import { Connection } from "./connection.ts";
import { launch } from "./launch.ts";
import type { Sandbox, SandboxOptions } from "./sandbox.ts";

export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  const problem = options.confined ? await sandboxProblem() : undefined;
  if (problem) throw new DeputantError("no-sandbox", problem);

  const setup = { options, env: { ...process.env }, realHome: homedir() };
  let connection = new Connection(setup);
  let closed = false;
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

/** Why this machine cannot confine a process, and what to do about it. Undefined when it can. */
export async function sandboxProblem(): Promise<string | undefined> {
  return "This build cannot confine processes. Pass --no-sandbox to run without the sandbox.";
}
