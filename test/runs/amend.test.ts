// @module-tag slow
import { expect, test } from "vitest";
import { fixFindings, review } from "../../src/index.ts";
import { connect } from "../mcp/client.ts";
import { planOf, project, statuses } from "../support/project.ts";
import { commitFiles, writeFiles } from "../support/scratch.ts";

const BRANCH = "deputant/plan";
const rolesOn = (p, task) => p.agent.calls(undefined, task).map(({ role }) => role);

/** Commits to the run's branch as a person would, and comes back. */
function commitOnBranch(p, files, message) {
  p.git("switch", "-q", BRANCH);
  const commit = commitFiles(p.cwd, files, message);
  p.git("switch", "-q", "main");
  return commit;
}

test("a kept run takes an amendment, with the plan and the person's own commit, through every gate", {
  tags: "sample",
}, async () => {
  const p = project({
    plan: planOf("Spell it COLOUR."),
    script: ({ role, task, write, sh, done }) => {
      if (role !== "builder" || task !== "1") return;
      write({ "1.txt": "one\n" });
      sh("git add -A && git commit -qm 'feat: add one' -m 'Why. Closes #4' -m 'Co-authored-by: A <a@example.com>'");
      sh("git commit -q --allow-empty -m 'chore: tidy'");
      return done();
    },
  });
  const { run } = await p.run();
  expect(() => run.request({ type: "tell", task: "1", text: "More." })).toThrow("deputant amend");
  await run.finish("keep");
  const mine = commitOnBranch(p, { "mine.txt": "mine\n" }, "My own");
  // The file has gone on to other work, which is not asked for.
  writeFiles(p.cwd, { "plan.md": planOf("", "Something else.") });

  const before = run.history().length;
  await expect(run.amend(" \n", p.options)).rejects.toThrow("The amendment is empty");
  await expect(run.amend("", { ...p.options, fromPr: true })).rejects.toThrow("deputant finish pr");
  await expect(run.amend("More.", { ...p.options, agent: "nobody" })).rejects.toThrow("nobody");
  expect(run.history()).toHaveLength(before);

  const view = await (await run.amend("Add a second file.\nKeep it short.", p.options)).result();
  expect(view).toMatchObject({ status: "done", branch: BRANCH, finished: undefined, final: { status: "passed" } });
  expect(statuses(view)).toEqual({ 1: "landed", "amend-1": "landed" });
  expect(rolesOn(p, "amend-1")).toEqual(["builder", "spec", "quality"]);
  expect(p.agent.calls("builder", "amend-1")[0].prompt).toMatch(/Keep it small.*Keep it short.*My own.*COLOUR/s);
  expect(p.agent.calls("final")).toHaveLength(2);
  expect(p.git("log", "--format=%s", `main..${BRANCH}`)).toBe("Add a second file.\nMy own\nfeat: add one");
  expect(p.git("log", "-1", "--format=%b", `${mine}^`)).toMatch(
    /^Why\. #4\n\nDeputant-Task: 1\nDeputant-Gates: scope, check, .*spec, quality$/,
  );

  await run.finish("discard", { confirm: "discard" });
  await expect(run.amend("More.", p.options)).rejects.toThrow("has been discarded");
  await expect(run.sync(p.options)).rejects.toThrow("has been discarded");
});

test("a live run merges its target and the person's commit before its tasks land, and amends after them", async () => {
  const p = project({
    script: async ({ role, task, mark, until }) => {
      if (role !== "builder" || task !== "1") return;
      mark("building");
      await until("go");
    },
  });
  const run = await p.start();
  await p.agent.until("building");
  const mine = commitOnBranch(p, { "mine.txt": "mine\n" }, "My own");
  const moved = commitFiles(p.cwd, { "other.txt": "other\n" });
  await run.sync();
  await run.amend("Add more.");
  await run.amend("Add more.");
  p.agent.mark("go");

  const view = await run.result();
  expect(view).toMatchObject({ status: "done", base: moved, branch: BRANCH });
  expect(statuses(view)).toEqual({ 1: "landed", "sync-1": "landed", "amend-1": "landed" });
  expect(rolesOn(p, "sync-1")).toEqual([]);
  expect(p.git("rev-parse", `${BRANCH}~2^@`)).toBe(`${mine}\n${moved}`);
  expect(await run.diff()).not.toContain("other.txt");
  expect(p.agent.calls("final").at(-1).prompt).not.toContain("other.txt");
});

test("through MCP, a builder resolves a conflict and mends what breaks, and markers never land", async () => {
  const p = project({
    script: ({ role, task, n, done, sh }) => {
      if (role !== "builder" || task !== "sync-1") return;
      if (n === 1) return done({ "note.txt": "Left the markers.\n" });
      sh("rm -f note.txt");
      return done(n === 2 ? { "1.txt": "both\n" } : { "needed.txt": "here\n" });
    },
  });
  const { run, head } = await p.run({
    test: "test ! -e wants.txt || test ! -e plan.md || ! grep -q both 1.txt || test -e needed.txt",
  });
  const moved = commitFiles(p.cwd, { "1.txt": "theirs\n", "wants.txt": "needed.txt\n" });
  await expect(run.finish("merge")).rejects.toThrow(`deputant sync --run ${run.id}`);

  const { call } = await connect(p);
  for (const [tool, input] of [["Sync"], ["Sync"], ["Amend", { text: "Add more." }]]) {
    expect((await call(tool, { id: run.id, ...input })).isError).toBeFalsy();
    expect((await call("TaskOutput", { id: run.id, wait: true })).isError).toBeFalsy();
  }

  expect(statuses(run.view())).toEqual({ 1: "landed", "sync-1": "landed", "amend-1": "landed" });
  expect(rolesOn(p, "sync-1")).toEqual(["builder", "builder", "builder", "spec", "quality"]);
  const [first, second, third] = p.agent.calls("builder", "sync-1").map(({ prompt }) => prompt);
  expect(first).toContain(`git show ${moved}:PATH`);
  expect(second).toContain("1.txt has conflict markers.");
  expect(third).toContain("The tests fail");
  expect(p.git("rev-parse", `${BRANCH}~1^@`)).toBe(`${head}\n${moved}`);
  await run.finish("merge");
  expect(p.read("1.txt", "main")).toBe("both");
  expect(p.filesOn("main")).not.toContain("note.txt");
});

test("a sync never keeps a commit that was taken off the target", { tags: "sample" }, async () => {
  const p = project();
  commitFiles(p.cwd, { "secret.txt": "key\n" }, "Add a secret");
  const { run } = await p.run();
  p.git("reset", "-q", "--hard", "HEAD~1");
  commitFiles(p.cwd, { "other.txt": "other\n" });

  await expect(run.sync(p.options)).rejects.toThrow(/Add a secret\n.*git rebase --onto main/);
  expect(statuses(run.view())).toEqual({ 1: "landed" });
});

test("a review's findings are fixed on top of the uncommitted work that it read", async () => {
  const p = project({
    script: ({ role, fail }) => (role === "reviewer" ? fail("TBD: it is not spelt right.") : undefined),
  });
  writeFiles(p.cwd, { "draft.txt": "teh\n" });
  const reviewed = await review({ lenses: ["tests"] }, p.options);
  await reviewed.result();
  await expect(reviewed.amend("Fix it.")).rejects.toThrow(`deputant implement ${reviewed.id}`);

  const { status, branch } = await (await fixFindings(reviewed, p.options)).result();
  expect(status).toBe("done");
  expect(p.agent.calls("builder")[0].prompt).toContain("draft.txt:1: TBD: it is not spelt right.");
  expect(p.filesOn(branch)).toEqual(expect.arrayContaining(["1.txt", "draft.txt"]));
});
