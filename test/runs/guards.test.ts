// @module-tag slow
// Refusals that keep a run's work, and the person's, from being lost or from landing unchecked.
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { withOwnGates } from "../../src/core/own-gates.ts";
import { RECIPES } from "../../src/core/recipes.ts";
import { clean, delegate, listRuns, spawn } from "../../src/index.ts";
import { acquire } from "../../src/store/lease.ts";
import { inProcessAgent, projectWith } from "../safety/in-process.ts";
import { planOf, project } from "../support/project.ts";
import { commitFiles } from "../support/scratch.ts";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

function commitOn({ git, cwd }, branch) {
  git("switch", "-q", branch);
  const commit = commitFiles(cwd, { "mine.txt": "x\n" });
  git("switch", "-q", "main");
  return commit;
}

test("a huge file, and a reported one that git ignores, go back to the builder", async () => {
  const script = ({ role, n, cwd, write, says }) => {
    if (role !== "builder") return;
    if (n > 1) return says({ status: "blocked", summary: "No." });
    write({ "1.txt": "x", "lib/api.js": "x", "huge.bin": "" });
    truncateSync(join(cwd, "huge.bin"), 51 * 2 ** 20);
    return says({ status: "done", summary: "Built.", changedFiles: [{ path: "lib/api.js", change: "New." }] });
  };
  const p = projectWith(script, { files: { ".gitignore": "lib/\n" } });
  await p.run();

  expect(p.calls("builder")[1].prompt).toContain("lib/api.js, which would not land");
  expect(p.calls("builder")[1].prompt).toContain("a file over 50 MB lands only if");
});

test("a spawned task whose report lists a file that it did not change goes back", async () => {
  const changedFiles = [{ path: "README.md", change: "Mended." }];
  const p = project({
    data: changedFiles,
    script: ({ role, n, data, done }) =>
      role === "builder" && n === 1 ? done({ a: "" }, { changedFiles: data }) : undefined,
  });
  await (await spawn({ tasks: [{ description: "Mend", prompt: "Mend it." }] }, p.options)).result();

  expect(p.agent.calls("builder")[1]?.prompt).toContain("The report lists README.md as changed, but it is not.");
});

test("a merge that the person declines changes nothing", async () => {
  const p = projectWith();
  const { run } = await p.run();
  const refs = p.git("for-each-ref");

  await expect(run.finish("merge", { approve: () => false })).rejects.toMatchObject({ code: "declined" });
  expect(p.git("for-each-ref")).toBe(refs);
});

test("the tests wait for a command gate", () => {
  const { gates } = withOwnGates(RECIPES.run, [{ name: "lint", command: "true" }]);

  expect(gates.find(({ name }) => name === "check").after).toContain("lint");
});

test("a discard leaves a branch with the person's commits", async () => {
  const p = projectWith();
  const { run } = await p.run();
  const mine = commitOn(p, "deputant/plan");
  await run.finish("discard", { confirm: "discard" });

  expect(p.git("rev-parse", "deputant/plan")).toBe(mine);
});

test("an edited branch that lacks the last landing is not merged", async () => {
  const p = projectWith(undefined, { plan: planOf("", "Approval: required") });
  const { run } = await p.run();
  commitOn(p, "deputant/plan");
  // As a crash between a landing and its publication leaves it.
  const { head } = run.journal.state;
  const store = (...args) => p.git(`--git-dir=${run.layout.store}`, ...args);
  const commit = store(
    "-c",
    "user.name=a",
    "-c",
    "user.email=a@example.com",
    "commit-tree",
    "-p",
    head,
    "-m",
    "Step 2",
    `${head}^{tree}`,
  );
  run.journal.append({ type: "task-landed", task: "2", commit, verdicts: {} });

  await expect(run.finish("merge", { unfinished: true })).rejects.toThrow("lacks what the run");
});

test("an amendment waits for the open tasks, and a secret in it is not stored", async () => {
  vi.stubEnv("SERVICE_TOKEN", "dummy-service-secret");
  const p = projectWith(undefined, { plan: planOf("Approval: required") });
  const { run } = await p.run();
  const amended = await run.amend("Use dummy-service-secret.", { customAgents: { fake: inProcessAgent() } });

  expect((await amended.result()).tasks[1]).toMatchObject({ id: "amend-1", status: "pending", dependsOn: ["1"] });
  expect(JSON.stringify(amended.history())).toContain("Use [masked].");
  expect(JSON.stringify(amended.history())).not.toContain("dummy-service-secret");
});

test("a secret that is escaped in a string goes back to the builder too", async () => {
  vi.stubEnv("SERVICE_TOKEN", 'dummy"quoted\\secret');
  const p = projectWith(({ role, n, write }) => {
    if (role === "builder") write({ "a.json": n === 1 ? JSON.stringify(process.env.SERVICE_TOKEN) : "" });
  });
  await p.run();

  expect(p.calls("builder")[1]?.prompt).toContain("a.json:1 holds the value of a secret");
});

test("neither a run that is held nor an old one with a skipped task's work is removed", async () => {
  const script = ({ role, task, write, says }) => {
    if (role !== "builder" || task !== "2") return;
    write({ "half.txt": "x" });
    return says({ status: "blocked", summary: "Stuck." });
  };
  const p = projectWith(script, { plan: planOf("", "") });
  const { run } = await p.run();
  run.request({ type: "skip", task: "2" });
  expect((await p.resume(run)).status).toBe("done");
  p.git("merge", "-q", "deputant/plan");
  const lease = await acquire(run.layout.lease, 5000);
  await expect(clean({ cwd: p.cwd, remove: run.id })).rejects.toThrow("is running");
  lease.release();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 31 * 86_400_000, shouldAdvanceTime: true });
  await clean({ cwd: p.cwd });

  expect((await listRuns({ cwd: p.cwd })).map(({ id }) => id)).toEqual([run.id]);
});

test("a specialist that probes targets cannot be a gate", async () => {
  const files = {
    "deputant.json": JSON.stringify({ gates: [{ name: "probe", specialist: "probe" }] }),
    ".agents/specialists/probe.md": "---\ntargets: [staging.invalid]\n---\n\nLook at its headers.\n",
  };

  await expect(project({ files }).start()).rejects.toThrow("needs your approval each time");
});

test("a prompt of over 5 MB is refused by the library too", async () => {
  await expect(delegate({ prompt: "x".repeat(6e6) }, project().options)).rejects.toMatchObject({ code: "too-large" });
});
