// @module-tag slow
import { readdirSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { clean, openRun } from "../../src/index.ts";
import { sleeper } from "../sandbox/rig.ts";
import { planOf, project } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";
import { family } from "./processes.ts";

/** A project whose first builder leaves half its work and a running command, and hangs. */
function busyProject() {
  const command = sleeper();
  const script = async ({ role, n, write, sh, data, mark, hang }) => {
    if (role !== "builder" || n > 1) return;
    write({ "half.txt": "Half.\n" });
    sh(`${data.command} >/dev/null 2>&1 &`);
    mark("busy");
    await hang();
  };
  const p = project({ script, data: { command: command.command } });
  const processes = family();
  const launch = async (...flags) => {
    const engine = p.cli(["run", "plan.md", ...p.flags, ...flags], { env: processes.env, detached: true });
    await p.agent.until("busy");
    return { engine, run: await openRun(undefined, { cwd: p.cwd }) };
  };
  return { ...p, command, processes, launch };
}

test("Ctrl-C ends the agent and its commands, exits 130, and a resume goes on from the work so far", {
  tags: "sample",
}, async () => {
  const p = busyProject();
  const { engine, run } = await p.launch();
  process.kill(-engine.pid, "SIGINT");

  expect((await engine).exitCode).toBe(130);
  expect(p.processes.living()).toEqual([]);
  expect((await p.resume(run)).status).toBe("done");
  expect(p.filesOn()).toContain("half.txt");
});

test("a detached run refuses a second start and a resume, naming itself, until cancel ends all of it", {
  tags: "sample",
}, async () => {
  const p = busyProject();
  const { engine, run } = await p.launch("--detach");
  expect((await engine).exitCode).toBe(0);
  expect(run.view().status).toBe("running");

  const refusal = { code: "already-running", message: expect.stringContaining(run.id) };
  await expect(p.start()).rejects.toMatchObject(refusal);
  await expect(run.resume()).rejects.toMatchObject(refusal);

  expect(JSON.parse((await p.cli(["cancel", "--json"])).stdout).status).toBe("cancelled");
  expect(p.command.count()).toBe(0);
  await vi.waitUntil(() => p.processes.living().length === 0, 30_000);
});

test("after a reboot, a resume clears its stale lock, keeps the unfinished work and counts the time that had been spent", async () => {
  const p = busyProject();
  const { engine, run } = await p.launch();
  const { elapsed } = run.view();
  await vi.waitUntil(() => run.view().elapsed > elapsed + 2500, 30_000);
  // All are frozen first, so that none sees another die and tidies up.
  const all = p.processes.living();
  for (const signal of ["SIGSTOP", "SIGKILL"]) for (const { pid } of all) process.kill(pid, signal);
  await engine;
  expect(run.view().status).toBe("cancelled");
  writeFiles(p.cwd, { ".git/refs/heads/deputant/plan.lock": "" });

  const resumed = await run.resume();
  expect(resumed.view().elapsed).toBeGreaterThan(elapsed + 1000);
  expect((await resumed.result()).status).toBe("done");
  expect(p.filesOn()).toContain("half.txt");
});

test("a resume ends an agent that has outlived both the engine and its keeper", async () => {
  const p = busyProject();
  const { engine, run } = await p.launch();
  const both = p.processes.living().filter(({ command }) => /(cli|keeper)\/main\.js/.test(command));
  for (const signal of ["SIGSTOP", "SIGKILL"]) for (const { pid } of both) process.kill(pid, signal);
  await engine;
  expect(p.command.count()).toBe(1);

  expect((await p.resume(run)).status).toBe("done");
  expect(p.processes.living()).toEqual([]);
});

test("an agent that finishes but never exits, with a server in a session of its own on its pipe, is done", async () => {
  const server = sleeper();
  const script = async ({ role, block, done, data, hang }) => {
    if (role !== "builder") return;
    const { spawn } = process.getBuiltinModule("node:child_process");
    spawn("sh", ["-c", `exec ${data.command}`], { detached: true, stdio: "inherit" });
    process.stdout.write(block(done({ "1.txt": "Done.\n" })));
    await hang();
  };
  const p = project({ script, data: { command: server.command } });
  const run = await p.start();
  await vi.waitUntil(() => server.count() === 1, { timeout: 60_000, interval: 200 });

  expect((await run.result()).status).toBe("done");
  expect(p.agent.calls("builder")).toHaveLength(1);
  expect(server.count()).toBe(0);
});

test("cancel ends a running test command, which counts as no failure", async () => {
  const { command, count } = sleeper();
  const p = project();
  const run = await p.start({ test: `test ! -e 1.txt || ${command}` });
  await vi.waitUntil(() => count() === 1, { timeout: 60_000, interval: 200 });

  expect(await run.cancel()).toMatchObject({ status: "cancelled", tasks: [{ status: "checking", round: 0 }] });
  expect(count()).toBe(0);
});

test("an agent cannot start or steer a run through the command line", async () => {
  const p = project();
  for (const args of [
    ["approve", "1"],
    ["run", "plan.md"],
  ]) {
    const { exitCode, stderr } = await p.cli(args, { env: { DEPUTANT_TURN: "token" } });
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("An agent cannot start or steer a run.")]);
  }
});

test("a turn that finished during a crash is kept by clean, whatever agent a ticked task names", async () => {
  const p = project({
    plan: planOf("Agent: retired", "").replace("[ ]", "[x]"),
    script: async ({ role, mark, until }) => {
      if (role !== "builder") return;
      mark("busy");
      await until("frozen");
    },
  });
  const engine = p.cli(["run", "plan.md", ...p.flags]);
  await p.agent.until("busy");
  const run = await openRun(undefined, { cwd: p.cwd });
  const turn = run.layout.turn(run.view().tasks[1].turn.id);
  engine.kill("SIGSTOP");
  p.agent.mark("frozen");
  await vi.waitUntil(() => readdirSync(turn).some((name) => name.startsWith("exit")), 30_000);
  engine.kill("SIGKILL");
  await engine;
  await clean({ cwd: p.cwd });

  expect((await p.resume(run)).status).toBe("done");
  expect(p.agent.calls("builder")).toHaveLength(1);
});
