import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Reply, Request } from "../protocol.ts";
import { CommandFactory } from "./command-factory.ts";
import { Supervised } from "./supervised.ts";

// The keeper's entry point. The engine forks it once for each sandbox; see ../protocol.ts.

/**
 * After the engine dies, the keeper waits this long before it stops the commands, so that one which has just exited is
 * recorded as finished and not as stopped.
 */
const SETTLE_MS = 200;

const running = new Map<string, Supervised>();
let factory: CommandFactory | undefined;
let leaving = false;

process.on("message", (requests: Request[]) => {
  for (const request of requests) handle(request);
});
for (const event of ["disconnect", "SIGTERM", "SIGINT", "SIGHUP", "uncaughtException"]) process.on(event, leave);
if (!process.connected) void leave();
// An idle Mac would fall asleep in the middle of a run.
if (process.platform === "darwin") {
  spawn("/usr/bin/caffeinate", ["-i", "-w", `${process.pid}`], { stdio: "ignore", env: {} }).on("error", () => {});
}

function handle(request: Request): void {
  if (leaving) return;
  if (request.type === "open") factory = new CommandFactory(request.config);
  else if (request.type !== "launch") running.get(request.id)?.handle(request);
  else if (factory) {
    const command = new Supervised(request.id, request.spec, factory, reply);
    running.set(request.id, command);
    void command.finished.then(() => running.delete(request.id));
  }
}

/** Resolves once the reply is sent, or once it is clear that the engine is gone. */
function reply(message: Reply): Promise<void> {
  return new Promise((resolve) => process.send?.(message, undefined, {}, () => resolve()));
}

async function leave(): Promise<void> {
  if (leaving) return;
  leaving = true;
  const commands = [...running.values()];
  const finished = Promise.allSettled(commands.map((command) => command.finished));
  if (!process.connected) await Promise.race([finished, sleep(SETTLE_MS)]);
  for (const command of commands) command.stop();
  await finished;
  process.exit();
}
