import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkPlan, runPlan } from "../../src/index.ts";
import { planOf, project } from "../support/project.ts";

test("plan --from asks again for a split that drops a line, and saves one with boxes", async () => {
  const p = project({
    script: ({ n }) => `# Budget\n\n${n === 1 ? "" : "Risks: data loss.\n\n"}## Task 1: Screens\n\nAdd the list.\n`,
  });
  writeFileSync(join(p.cwd, "design.md"), "# Budget\n\n## 1. Screens\n\nAdd the list.\n\n## 2. Risks\n\nData loss.\n");
  const { exitCode } = await p.cli(["plan", "--from", "design.md", "-o", "split.md", ...p.flags]);

  expect(exitCode).toBe(0);
  expect(p.agent.calls()[0].prompt).toContain("## 2. Risks");
  expect(p.agent.calls()[1].prompt).toContain("9: Data loss.");
  expect(readFileSync(join(p.cwd, "split.md"), "utf8")).toMatch(/data loss[\s\S]*- \[ \] Screens/);
});

test("a task that moves the plan leaves one copy, which the engine goes on ticking", async () => {
  const p = project({
    plan: `${planOf("Move this plan to `done/`.", "Depends on: 1", "Depends on: 2")}\n## Later\n\n- [ ] Tell the team\n`,
    script: ({ role, task, fs }) => {
      if (role !== "builder" || task !== "1") return;
      fs.mkdirSync("done");
      fs.writeFileSync("done/plan.md", fs.readFileSync("plan.md", "utf8").replaceAll("[ ]", "[x]"));
      fs.rmSync("plan.md");
    },
  });
  const { branch, notices } = await p.run({ only: ["1", "2"] });

  expect(p.git("ls-tree", "-r", "--name-only", branch).match(/.*plan\.md/g)).toEqual(["done/plan.md"]);
  expect(p.git("show", `${branch}:done/plan.md`).match(/\[.\]/g)).toEqual(["[x]", "[x]", "[ ]", "[ ]"]);
  expect(JSON.stringify(notices)).toMatch(/line \d+: - \[ \] Tell the team/);
});

test("a merge ticks an untracked plan, for the tasks that landed", async () => {
  const p = project();
  writeFileSync(join(p.cwd, "todo.md"), planOf("", ""));
  const run = await runPlan({ path: "todo.md" }, { ...p.options, only: ["1"] });
  await run.result();
  await run.finish("merge");

  const { tasks } = await checkPlan({ path: "todo.md" }, p.options);
  expect(tasks.map(({ done }) => done)).toEqual([true, false]);
});
