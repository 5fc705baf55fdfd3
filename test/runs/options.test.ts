import { expect, test } from "vitest";
import { listRuns } from "../../src/index.ts";
import { planOf, project } from "../support/project.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

test("custom agents with detach are refused before a run is stored or resumed", async () => {
  const p = project({ plan: planOf("Approval: required") });
  const both = { detach: true, customAgents: {} };

  await expect(p.start(both)).rejects.toThrow("cannot be detached");
  expect(await listRuns({ cwd: p.cwd })).toEqual([]);

  const { run } = await p.run();
  await expect(run.resume(both)).rejects.toThrow("cannot be detached");
  expect(run.view().status).toBe("waiting");
});

test("a relative agent command that a resume names holds for later resumes", async () => {
  const p = project({ plan: planOf("Approval: required") });
  const elsewhere = scratch();
  writeFiles(elsewhere, { "agent.sh": p.agent.spec.replace("command:", "exec ") });
  const { run } = await p.run();
  await p.resume(run, { agent: "command:sh ./agent.sh", cwd: elsewhere });
  run.request({ type: "approve", task: "1" });

  expect((await p.resume(run)).status).toBe("done");
});

test("a decision is logged under its task, however the id was typed", async () => {
  const p = project({ plan: "- [ ] T001 Sign the form (manual)\n" });
  await p.run();
  await p.cli(["approve", "t001"]);

  expect((await p.cli(["logs", "T001"])).stdout).toContain("approved");
});
