// @module-tag slow
import { expect, test } from "vitest";
import { planOf, project } from "../support/project.ts";
import { commitFiles, writeFiles } from "../support/scratch.ts";

test("diff and merge take the branch as the person left it, and merge says what it takes", {
  tags: "sample",
}, async () => {
  const p = project({ plan: planOf("", "Depends on: 1") });
  const { run } = await p.run();
  p.git("switch", "-q", "deputant/plan");
  p.git("reset", "-q", "--hard", "HEAD~");
  writeFiles(p.cwd, { "1.txt": "corrected\n" });
  p.git("commit", "-qa", "--amend", "--no-edit");
  p.git("switch", "-q", "main");
  const shown = await run.diff();
  const { stderr } = await p.cli(["finish", "merge"]);

  expect(stderr).toBe(`Merge deputant/plan into main:\n  ${p.git("log", "-1", "--abbrev=12", "--format=%h")} Step 1`);
  expect([p.read("1.txt", "main"), p.filesOn("main").includes("2.txt")]).toEqual(["corrected", false]);
  expect([shown.trimEnd(), await run.diff()]).toEqual([p.git("diff", "main~", "main"), shown]);
});

test("a commit that the person removed from main stays out of it, and out of a pull request", async () => {
  const p = project();
  const removed = commitFiles(p.cwd, { "secret.txt": "x\n" }, "Regretted");
  const { run } = await p.run();
  p.git("reset", "-q", "--hard", "HEAD~");
  await expect(run.finish("pr")).rejects.toThrow(/nothing was pushed.*Regretted.*git rebase --onto main/s);

  commitFiles(p.cwd, { "later.txt": "x\n" }, "Regretted too");
  const landed = p.git("rev-parse", "deputant/plan");
  p.git("rebase", "-q", "--onto", "main", removed, "deputant/plan");
  p.git("switch", "-q", "main");
  p.git("reset", "-q", "--hard", "HEAD~");
  await expect(run.finish("merge")).rejects.toThrow(/removed from main.*Regretted too/s);

  p.git("branch", "-f", "deputant/plan", landed);
  await run.finish("merge");
  expect([p.git("log", "--format=%s"), p.filesOn("main")]).toEqual([
    "Step 1\nStart",
    ["1.txt", "README.md", "plan.md"],
  ]);
});

test.each(["merge", "discard"])("%s of an old run leaves a later run's branch of the same name alone", async (how) => {
  const p = project();
  const { run } = await p.run();
  p.git("merge", "-q", "deputant/plan");
  p.git("branch", "-qd", "deputant/plan");
  const plan = how === "merge" ? planOf("Files: `half.txt`", "Approval: required") : planOf("Approval: required");
  writeFiles(p.cwd, { "plan.md": plan });
  p.agent.play(({ role, done }) => (role === "builder" ? done({ "half.txt": "x\n" }) : undefined));
  await p.run();
  const refs = p.git("for-each-ref");
  await run.finish(how, { confirm: "discard" });

  expect(refs).toContain("refs/heads/deputant/plan");
  expect(p.git("for-each-ref")).toBe(refs);
});

test("a run does not put back commits that the person dropped from its branch while it waited", async () => {
  const p = project({ plan: planOf("", "Approval: required") });
  const { run } = await p.run();
  p.git("branch", "-f", "deputant/plan", "main");
  run.request({ type: "approve", task: "2" });

  expect(await p.resume(run)).toMatchObject({
    branch: "deputant/plan-2",
    warnings: [expect.stringContaining("edits")],
  });
  expect(p.git("rev-parse", "deputant/plan")).toBe(p.git("rev-parse", "main"));
});

test("where a pull request needs a branch of another name, the run keeps that one", async () => {
  const p = project();
  const { run } = await p.run();
  p.git("branch", "-qD", "deputant/plan");
  await p.run();
  for (const _ of ["first", "second"]) {
    await expect(run.finish("pr", { approve: () => false })).rejects.toMatchObject({ code: "declined" });
  }

  expect(p.git("branch", "--format=%(refname:short)", "--list", "deputant/*")).toBe("deputant/plan\ndeputant/plan-2");
  expect(run.view().branch).toBe("deputant/plan-2");
});
