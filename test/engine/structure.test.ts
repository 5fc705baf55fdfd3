import { homedir, tmpdir } from "node:os";
import { expect, onTestFinished, test, vi } from "vitest";
import { RECIPES } from "../../src/core/recipes.ts";
import { resultText } from "../../src/index.ts";
import { LocalWorker } from "../../src/worker/local.ts";
import { projectWith, rejection } from "../safety/in-process.ts";
import { planOf } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";

test("gates that are added as data run, reject, and appear in the report", async () => {
  const { gates } = RECIPES.run;
  const lint = { name: "lint", kind: "command", after: ["scope"], runs: { command: "! grep 'turn 1' 1.txt" } };
  const naming = { ...gates.at(-1), name: "naming", after: ["check"] };
  const later = [...gates.slice(1), naming].map((gate) => ({ ...gate, after: [...gate.after, "lint"] }));
  RECIPES.run.gates = [gates[0], lint, ...later];
  onTestFinished(() => void Object.assign(RECIPES.run, { gates }));
  const p = projectWith();
  const { status, run } = await p.run({ test: "true" });

  expect(status).toBe("done");
  expect(p.calls("builder")[1].prompt).toContain("grep 'turn 1'");
  expect(p.calls("quality")).toHaveLength(2);
  expect(resultText(run.details())).toMatch(/\*\*lint\*\*: passed.*\*\*naming\*\*: passed/s);
});

test("no job and no step's event holds a path of this machine", async () => {
  const spy = vi.spyOn(LocalWorker.prototype, "run");
  onTestFinished(() => spy.mockRestore());
  const p = projectWith(
    ({ role, task, n, says }) => (role === "spec" && task === "1" && n === 1 ? says(rejection()) : undefined),
    {
      plan: planOf("See `notes.md`.", "Depends on: 1"),
    },
  );
  writeFiles(p.cwd, { "notes.md": "Uncommitted, so agents get a copy.\n" });
  const { run } = await p.run({ test: "true" });
  const jobs = spy.mock.calls.map(([job]) => job);
  const events = run.history().filter(({ type }) => type !== "started" && type !== "notice");

  expect(p.calls("builder")[0].prompt).toContain("1-notes.md");
  expect(new Set(jobs.map(({ kind }) => kind))).toEqual(new Set(["turn", "check", "proof", "warm", "release"]));
  for (const path of [p.cwd, homedir(), `${tmpdir()}/`]) expect(JSON.stringify([jobs, events])).not.toContain(path);
});

test("a worker that is given a turn again repeats its result, and starts no agent", async () => {
  const { run } = LocalWorker.prototype;
  const spy = vi.spyOn(LocalWorker.prototype, "run").mockImplementation(async function (job, io) {
    if (job.kind === "turn") await run.call(this, job, io);
    return run.call(this, job, io);
  });
  onTestFinished(() => spy.mockRestore());
  const p = projectWith();

  expect((await p.run()).status).toBe("done");
  expect([p.calls("builder").length, p.read("1.txt")]).toEqual([1, "Task 1, turn 1"]);
});
