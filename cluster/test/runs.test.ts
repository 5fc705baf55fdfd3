import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { planOf, statuses } from "../../test/support/project.ts";
import { scratch, writeFiles } from "../../test/support/scratch.ts";
import { until } from "./network.js";
import { team, withSessions } from "./team.ts";

test("two sandboxed workers build, test, prove and review a plan, and nothing is left behind", async () => {
  const slots = scratch();
  const t = await team({
    data: { slots },
    plan: planOf(...[1, 2, 3].map((n) => `Files: \`src/${n}.js\`, \`test/${n}.test.js\`\nFollow \`notes.md\`.`)),
    files: { "package.json": '{"scripts":{"test":"node --test"}}', "test/old.test.js": "require('node:test')('old')" },
    script: async ({ role, task, n, prompt, data, fs, sh, done, fail, sleep }) => {
      if (role === "spec" && task === "1" && n === 1) return fail("Try again.");
      if (role !== "builder") return undefined;
      // Each worker has one slot. So a second builder on it would fail here, and only two machines get any further.
      const slot = `${data.slots}/${/\/(ada|bob)\//.exec(process.cwd())[1]}`;
      fs.mkdirSync(slot);
      process.on("exit", () => fs.rmdirSync(slot));
      fs.writeFileSync(`${data.slots}/task-${task}`, "");
      while (fs.readdirSync(data.slots).filter((name) => name.startsWith("task")).length < 2) await sleep(10);
      const notes = fs.readFileSync(/\/\S+notes\.md/.exec(prompt)[0], "utf8");
      return done({
        [`src/${task}.js`]: `// ${notes} ${sh("git describe --abbrev=0").trim()}, turn ${n}\nexports.double = (x) => x * 2;\n`,
        [`test/${task}.test.js`]: `require('node:test')('doubles ${task}', () => require('node:assert').equal(require('../src/${task}.js').double(3), 6));\n`,
      });
    },
  });
  t.git("tag", "--annotate", "--message", "A release", "v1");
  writeFiles(t.cwd, { "notes.md": "Not committed." });
  const owner = {
    args: ["--agent", t.agent.spec, "--jobs", "1"],
    settings: { sandbox: { writable: [t.agent.folder, slots] } },
  };
  const workers = await Promise.all([t.worker("ada", owner), t.worker("bob", owner)]);

  const { exitCode, stdout } = await t.run(["--json"]);
  const view = JSON.parse(stdout);

  expect(exitCode).toBe(0);
  expect(view.tasks.map(({ proof }) => proof.verdict)).toEqual(["proven", "proven", "proven"]);
  expect(t.read("src/1.js")).toContain("// Not committed. v1, turn 2");
  expect(new Set(t.machinesOf("builder"))).toEqual(new Set(["ada", "bob"]));
  expect(t.agent.calls("builder")).toHaveLength(4);
  const [first, fix] = t.agent.calls("builder", "1");
  expect(fix).toMatchObject({ session: first.session, cwd: first.cwd });

  const { tasks, turns } = await t.json(["report"]);
  expect(turns.filter(({ role }) => role === "builder").map(({ worker }) => worker)).toContain("bob");
  const [log] = /"log":"([^"]+\/test-[^"]+)"/.exec(JSON.stringify(tasks[0])).slice(1);
  expect(log).toContain(t.laptop.home);
  expect(readFileSync(log, "utf8")).toContain("doubles 1");
  expect((await t.cli(["logs", "1"])).stdout).toContain("Built task 1.");

  expect(t.network.refs()).toEqual([]);
  const runsOn = ({ home }) => globSync(`**/runs/${view.id}`, { cwd: home, dot: true, onlyDirectories: true });
  await until(() => workers.flatMap(runsOn).length === 0);
  expect((await t.cli(["finish", "merge"])).exitCode).toBe(0);
  expect(existsSync(join(t.cwd, "src/3.js"))).toBe(true);
});

test("status, the dashboard, tell, cancel, questions and the cost limit work on a remote turn", async () => {
  const t = await team({
    script: async ({ role, n, write, mark, hang, done }) => {
      if (role !== "builder") return undefined;
      if (n === 3) return { status: "question", summary: "Unsure.", question: "Which colour?" };
      if (n === 5) return done();
      write({ "1.txt": `Unfinished ${n}` });
      mark(`turn-${n}`);
      return hang();
    },
  });
  const settings = { agents: { mine: withSessions(t) } };
  await Promise.all([t.worker("ada", { settings }), t.worker("bob", { settings })]);
  const running = t.run(["--builder", "mine"]);
  await t.agent.until("turn-1");
  const [name] = t.machinesOf("builder");

  await until(async () => (await t.json(["status"])).tasks[0].worker === name);
  expect((await t.cli(["status"])).stdout).toContain(`on ${name}`);
  const ui = t.cli(["ui", "--json"]);
  const url = new URL(JSON.parse(await until(() => ui.said)).url);
  url.pathname = `/api/runs/${(await t.json(["status"])).id}`;
  const dashboard = async () => {
    const fetching = `console.log(await (await fetch(${JSON.stringify(url)})).text())`;
    return (await t.laptop.exec([process.execPath, "--input-type=module", "-e", fetching])).stdout;
  };
  await until(async () => (await dashboard()).includes("Build with no token"));
  expect(await dashboard()).toContain(`"worker":"${name}"`);

  await t.cli(["tell", "1", "Use tabs."]);
  await t.agent.until("turn-2");
  expect(t.agent.calls("builder")[1].prompt).toContain("Use tabs.");

  await t.cli(["cancel"]);
  expect((await running).exitCode).toBe(130);
  expect(() => process.kill(t.agent.calls("builder")[1].pid, 0)).toThrow();
  expect((await t.cli(["diff", "1"])).stdout).toContain("Unfinished 2");
  expect(t.network.refs()).toEqual([]);

  expect((await t.json(["resume"])).tasks[0]).toMatchObject({ status: "waiting", question: "Which colour?" });
  await t.cli(["answer", "1", "Green."]);
  // The fourth turn never ends by itself.
  const limited = await t.json(["resume", "--max-cost", "3.5"]);
  expect(limited.tasks[0].detail).toContain("cost limit");
  expect(limited.usage.knownCost).toBe(4);

  expect(statuses(await t.json(["resume", "--max-cost", "10"]))).toEqual({ 1: "landed" });
  expect(new Set(t.agent.calls("builder").map(({ session, cwd }) => session + cwd)).size).toBe(1);
});
