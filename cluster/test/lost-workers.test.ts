import { expect, test } from "vitest";
import { until } from "./network.js";
import { secondTurnWaits, team } from "./team.ts";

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
  const t = await team();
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
