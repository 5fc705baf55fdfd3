import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openSandbox } from "../../src/worker/sandbox/open.ts";
import { sandboxProblem } from "../../src/worker/sandbox/support.ts";
import { scratch } from "../support/scratch.ts";

const problem = await sandboxProblem();
if (problem) console.warn(`Skipping the tests of the sandbox. ${problem.split("\n")[0]}`);

export const canConfine = !problem;
export const modes = canConfine ? [false, true] : [false];

/** Options and folders as a run has them: the workspace, the home and the cache all lie in the hidden state folder. */
export function layout({ extra = {}, hidden = [], state = scratch(), ...rest } = {}) {
  const [cwd, home, spool, cacheFolder] = ["work", "home", "spool", "cache"].map((name) => join(state, name));
  mkdirSync(cwd, { recursive: true });
  const options = {
    confined: true,
    owner: state,
    cacheFolder,
    hidden: [state, ...hidden],
    extra: { hosts: [], readable: [], writable: [], env: [], ...extra },
    ...rest,
  };
  return { options, state, cwd, home, spool };
}

/** An open sandbox that closes with the test. `start` and `run` take a shell command. */
export async function rig(settings) {
  const folders = layout(settings);
  const sandbox = await openSandbox(folders.options);
  onTestFinished(() => sandbox.close());
  const { cwd, home } = folders;
  const start = (script, command) => sandbox.launch({ argv: ["sh", "-c", script], cwd, home, ...command });
  const run = async (script, command) => (await start(script, command)).exited;
  return { ...folders, sandbox, start, run };
}

/** A long `sleep` that no other test runs, and a count of the living processes that run it. */
export function sleeper() {
  const command = `sleep 300.${randomInt(1e9)}`;
  const table = () => execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" }).split("\n");
  return { command, count: () => table().filter((row) => row.trim() === command).length };
}

/** A web server on a free loopback port, or on a Unix socket, that records its requests. */
export async function mockServer(path) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    response.end("from the mock");
  });
  await new Promise((resolve) => server.listen(path ? { path } : { host: "127.0.0.1", port: 0 }, resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return { requests, port: server.address().port, host: `127.0.0.1:${server.address().port}` };
}
