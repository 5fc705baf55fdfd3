import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { planOf } from "../../test/support/project.ts";
import { until } from "./network.js";
import { team } from "./team.ts";

/** Each builder says that it has begun, waits for the test's word, and says that it is about to finish. */
async function waits({ role, task, mark, until }) {
  if (role !== "builder") return;
  mark(`begun-${task}`);
  await until(`go-${task}`);
  mark(`ending-${task}`);
}

const hasWorker = (t, index = 0) => until(async () => (await t.json(["status"])).tasks?.[index].worker);

test("a killed engine collects what finished meanwhile, takes up what still runs, and pays for no turn twice", async () => {
  const t = await team({ plan: planOf("", ""), script: waits });
  await t.worker("ada");
  const running = t.run();
  await Promise.all([t.agent.until("begun-1"), t.agent.until("begun-2")]);
  running.kill("SIGKILL");
  await running;
  t.agent.mark("go-1");
  await t.agent.until("ending-1");

  const resumed = t.cli(["resume"]);
  await until(async () => (await t.json(["status"])).tasks[0].status === "landed");
  expect(await hasWorker(t, 1)).toBe("ada");
  t.agent.mark("go-2");

  expect((await resumed).exitCode).toBe(0);
  expect(t.agent.calls("builder")).toHaveLength(2);
  expect(t.network.refs()).toEqual([]);
});

test("cancel stops the turns that a killed engine left at its workers, and the run can go on at home", async () => {
  const t = await team({ script: waits });
  await t.worker("ada");
  const running = t.run();
  await t.agent.until("begun-1");
  running.kill("SIGKILL");
  await running;

  expect((await t.json(["cancel"])).status).toBe("cancelled");
  expect(() => process.kill(t.agent.calls("builder")[0].pid, 0)).toThrow();
  expect(t.network.refs()).toEqual([]);

  t.agent.mark("go-1");
  expect((await t.cli(["resume", "--temporal", ""])).exitCode).toBe(0);
  expect(t.machinesOf("builder")).toEqual(["ada", "laptop"]);
});

test("discarding a run stops the turns that its killed engine left", async () => {
  const t = await team({ script: waits });
  const ada = await t.worker("ada");
  const running = t.run();
  await t.agent.until("begun-1");
  await hasWorker(t);
  running.kill("SIGKILL");
  await running;

  expect((await t.cli(["finish", "discard", "--confirm", "discard"])).exitCode).toBe(0);
  await ada.says("is no longer wanted");
  expect(t.network.refs()).toEqual([]);
});

test("a server that restarts, with its database and then without, delays the run and loses nothing", async () => {
  const t = await team({ plan: planOf("", "Depends on: 1"), script: waits });
  await Promise.all([t.worker("ada"), t.worker("bob")]);
  const running = t.run(["--worker-timeout", "15s"]);

  await t.agent.until("begun-1");
  await t.network.killServer();
  await until(() => running.said.includes(`The Temporal server at ${t.network.address} is out of reach.`));
  t.agent.mark("go-1");
  await sleep(8000);
  await t.network.startServer();

  await t.agent.until("begun-2");
  await hasWorker(t, 1);
  await t.network.killServer();
  await t.network.startServer("empty.db");
  await sleep(3000);
  t.agent.mark("go-2");

  expect((await running).exitCode).toBe(0);
  expect(t.agent.calls("builder")).toHaveLength(2);
});

test("a cut network, at the only worker and then at the engine, delays the run and loses nothing", async () => {
  const t = await team({ plan: planOf("", "Depends on: 1"), script: waits });
  const ada = await t.worker("ada");
  const running = t.run();

  await t.agent.until("begun-1");
  ada.cut();
  t.agent.mark("go-1");
  await until(() => running.said.includes(`No worker answers at ${t.network.address}. The run waits.`));
  ada.mend();

  await t.agent.until("begun-2");
  t.laptop.cut();
  t.agent.mark("go-2");
  await until(() => running.said.includes("is out of reach. The run waits."));
  t.laptop.mend();

  expect((await running).exitCode).toBe(0);
  expect(t.agent.calls("builder")).toHaveLength(2);
  expect(t.network.refs()).toEqual([]);
});
