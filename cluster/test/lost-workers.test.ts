import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf } from "../../test/support/project.ts";
import { scratch } from "../../test/support/scratch.ts";
import { PREFIX, until } from "./network.js";
import { team } from "./team.ts";

/** The first turn's work is stored and sent back. The second adds to it, and waits. */
async function secondTurnWaits({ role, n, fs, done, fail, mark, until }) {
  if (role === "spec" && n === 1) return fail("Add a line.");
  if (role !== "builder") return undefined;
  fs.appendFileSync("1.txt", `turn ${n}\n`);
  mark(`turn-${n}`);
  if (n > 1) await until(`go-${n}`);
  return done();
}

const isHeard = (t) => until(async () => (await t.json(["status"])).tasks[0].worker);

test("a killed worker's task goes on elsewhere from its last stored work", async () => {
  const t = await team({ script: secondTurnWaits });
  const ada = await t.worker("ada");
  const running = t.run();
  await t.agent.until("turn-2");
  await isHeard(t);
  ada.process.kill("SIGKILL");
  await t.worker("bob");
  t.agent.mark("go-3");

  expect((await running).exitCode).toBe(0);
  expect(running.said).toContain("Its worker, ada, was lost.");
  expect(t.machinesOf("builder")).toEqual(["ada", "ada", "bob"]);
  expect(t.agent.calls("builder")[2].prompt).toContain("Add a line.");
  expect(t.read("1.txt")).toBe("turn 1\nturn 3");
  expect(t.network.refs()).toEqual([]);
});

test("a worker that is stopped hands its unfinished work on, and one that is killed and started again keeps it", async () => {
  const t = await team({ script: secondTurnWaits });
  const ada = await t.worker("ada");
  const running = t.run(["--worker-timeout", "20s"]);
  await t.agent.until("turn-2");
  const bob = await t.worker("bob");
  ada.process.kill("SIGTERM");
  expect((await ada.process).exitCode).toBe(0);

  await t.agent.until("turn-3");
  bob.process.kill("SIGKILL");
  await bob.start();
  t.agent.mark("go-4");

  expect((await running).exitCode).toBe(0);
  expect(t.machinesOf("builder")).toEqual(["ada", "ada", "bob", "bob"]);
  expect(t.read("1.txt")).toBe("turn 1\nturn 2\nturn 3\nturn 4");
});

test.each(["has finished", "is still at work"])(
  "a worker that was given up for lost, and %s, is ignored",
  async (state) => {
    const t = await team({ script: secondTurnWaits });
    const ada = await t.worker("ada");
    const running = t.run();
    await t.agent.until("turn-2");
    await t.worker("bob");
    ada.cut();
    if (state === "has finished") t.agent.mark("go-2");

    await t.agent.until("turn-3");
    ada.mend();
    await ada.says("is no longer wanted, so its result is dropped.");
    t.agent.mark("go-3");

    expect((await running).exitCode).toBe(0);
    expect(t.machinesOf("builder")).toEqual(["ada", "ada", "bob"]);
    expect(t.read("1.txt")).toBe("turn 1\nturn 3");
    expect(t.network.refs()).toEqual([]);
  },
);

test("a check whose worker is killed runs on another", async () => {
  const t = await team({ plan: planOf("") });
  const ada = await t.worker("ada");
  const hangsOnce = `test ! -e 1.txt || ! mkdir ${t.agent.folder}/mark-checking || sleep 600`;
  const running = t.run(["--test", hangsOnce]);
  await t.agent.until("checking");
  expect(await isHeard(t)).toBe("ada");
  ada.process.kill("SIGKILL");
  const bob = await t.worker("bob");

  expect((await running).exitCode).toBe(0);
  expect(bob.process.said).toContain(": check");
  expect(t.agent.calls("builder")).toHaveLength(1);
});

test("with no worker, or one of another version, the run says so and stops", async () => {
  const t = await team({ script: secondTurnWaits });
  const alone = await t.run();
  expect(alone.exitCode).toBe(2);
  expect(alone.stderr).toContain(
    `No worker answers at ${t.network.address}.\nStart one of this version: deputant worker`,
  );

  await t.worker("old", { prefix: installOfVersion("0.0.1") });
  const mismatched = await t.json(["run", "plan.md", ...t.flags, ...t.network.flags]);
  expect(mismatched.error.code).toBe("no-worker");
  expect(mismatched.error.message).toMatch(/has this run's version of deputant, \S+: old has 0\.0\.1\./);
  expect((await t.json(["list"])).runs).toEqual([]);

  // The last worker of the right version goes in the middle of a turn.
  const ada = await t.worker("ada");
  const running = t.run(["--worker-timeout", "5s"]);
  await t.agent.until("turn-2");
  ada.process.kill("SIGKILL");
  expect((await running).exitCode).toBe(1);
  expect(running.said).toContain("Nothing is lost. Once that is mended: deputant resume");

  await ada.start();
  t.agent.mark("go-3");
  expect((await t.cli(["resume"])).exitCode).toBe(0);
  expect(t.read("1.txt")).toBe("turn 1\nturn 2\nturn 3");
});

/** A copy of both packages that gives another version. */
function installOfVersion(version) {
  const prefix = scratch();
  cpSync(PREFIX, prefix, {
    recursive: true,
    verbatimSymlinks: true,
    filter: (path) => !/deputant[^/]*\/node_modules$/.test(path),
  });
  for (const name of ["deputant", "deputant-cluster"]) {
    const [from, to] = [PREFIX, prefix].map((root) => join(root, "lib/node_modules", name));
    symlinkSync(join(from, "node_modules"), join(to, "node_modules"));
    const manifest = JSON.parse(readFileSync(join(to, "package.json"), "utf8"));
    writeFileSync(join(to, "package.json"), JSON.stringify({ ...manifest, version }));
  }
  return prefix;
}
