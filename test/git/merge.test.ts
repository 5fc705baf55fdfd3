import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { advance, findIncoming, mergeAside } from "../../src/store/git/merge.ts";
import { commitFiles, gitIn, scratch, writeFiles } from "../support/scratch.ts";
import { changeIn, storedProject, useAwkwardSettings } from "./stored.ts";

async function finishedRun(files = { "a.txt": "run\n", "new.txt": "run\n" }) {
  const project = await storedProject({ "a.txt": "a\n", "b.txt": "b\n" });
  const { commit } = await changeIn(project, files);
  return {
    ...project,
    commit,
    merge: async (into = "main") => {
      const incoming = await findIncoming(project.store, { base: project.base, head: commit, commit }, into);
      return mergeAside(project.store, incoming, "Merge the run");
    },
    advanceTo: (merged, branch = "main") => advance(project.store, { branch, ...merged }),
  };
}

test("a branch that has not moved fast-forwards, and unrelated work survives", async () => {
  const { root, base, commit, merge, advanceTo } = await finishedRun();
  writeFiles(root, { "b.txt": "dirty\n", staged: "" });
  gitIn(root, "add", "staged");
  gitIn(root, "config", "branch.main.mergeOptions", "--squash");
  useAwkwardSettings();
  const merged = await merge();
  expect(merged).toEqual({ kind: "merged", commit, from: base });
  expect(gitIn(root, "rev-parse", "main")).toBe(base);

  await advanceTo(merged);
  await advanceTo(merged);
  expect(gitIn(root, "rev-parse", "main")).toBe(commit);
  expect(gitIn(root, "status", "--porcelain")).toBe(" M b.txt\nA  staged");
  expect(await merge()).toEqual({ kind: "already" });
});

test("a branch that moved gets a merge commit, in whichever worktree has it, or in none", async () => {
  const { root, commit, merge, advanceTo } = await finishedRun();
  const linked = join(scratch(), "linked");
  gitIn(root, "worktree", "add", "-q", "-b", "feature", linked);
  const theirs = commitFiles(linked, { "b.txt": "user\n" });
  gitIn(root, "branch", "idle", theirs);

  for (const branch of ["feature", "idle"]) {
    await advanceTo(await merge(branch), branch);
    expect(gitIn(root, "log", "-1", "--format=%P %s", branch)).toBe(`${theirs} ${commit} Merge the run`);
  }
  expect(readFileSync(join(linked, "a.txt"), "utf8")).toBe("run\n");
  expect(readFileSync(join(root, "a.txt"), "utf8")).toBe("a\n");
});

test("a conflict is named and the checkout is not left mid-merge", async () => {
  const { root, merge } = await finishedRun();
  commitFiles(root, { "a.txt": "user\n" });

  expect(await merge()).toEqual({ kind: "conflict", files: ["a.txt"] });
  expect(gitIn(root, "status")).toContain("working tree clean");
  await expect(merge("nope")).rejects.toThrow("no branch nope");
});

test.for([
  ["dirty", "a.txt", ""],
  ["untracked", "new.txt", ""],
  ["ignored", "new.txt", "new.txt"],
])("a file in the way that is %s stops the merge, and nothing changes", async ([, path, ignored]) => {
  const { root, base, merge, advanceTo } = await finishedRun();
  writeFiles(root, { [path]: "precious", ".git/info/exclude": ignored });
  useAwkwardSettings();
  const status = gitIn(root, "status", "--porcelain");

  await expect(advanceTo(await merge())).rejects.toThrow(new RegExp(`nothing was merged.*${path}`, "s"));
  expect(readFileSync(join(root, path), "utf8")).toBe("precious");
  expect([gitIn(root, "rev-parse", "main"), gitIn(root, "status", "--porcelain")]).toEqual([base, status]);
});

test("a branch that moves while the merge is tested stays where the user put it, even if that is back", async () => {
  const { root, base, merge, advanceTo } = await finishedRun();
  commitFiles(root, { regretted: "" });
  const merged = await merge();
  gitIn(root, "reset", "-q", "--hard", base);

  await expect(advanceTo(merged)).rejects.toThrow("main moved");
  expect(gitIn(root, "rev-parse", "main")).toBe(base);
});

test("files are merged as the target's attributes say, never as the change's do", async () => {
  const { root, merge, advanceTo } = await finishedRun({
    "a.txt": "a\nrun\n",
    "sub/.gitattributes": "* merge=union\n",
    "sub/c": "run\n",
  });
  const union = commitFiles(root, { "a.txt": "a\nuser\n", ".gitattributes": "a.txt merge=union\n" });
  commitFiles(root, { "sub/c": "user\n" });
  expect(await merge()).toEqual({ kind: "conflict", files: ["sub/c"] });

  gitIn(root, "reset", "-q", "--hard", union);
  await advanceTo(await merge());
  expect(readFileSync(join(root, "a.txt"), "utf8")).toBe("a\nuser\nrun\n");
});

test("a file that the target forbids to merge as text conflicts, even where its lines would merge", async () => {
  const project = await storedProject({ lock: "1\n2\n3\n4\n5\n", ".gitattributes": "lock -merge\n" });
  const { commit } = await changeIn(project, { lock: "run\n2\n3\n4\n5\n" });
  commitFiles(project.root, { lock: "1\n2\n3\n4\nuser\n" });
  const incoming = await findIncoming(project.store, { base: project.base, head: commit, commit }, "main");

  expect(await mergeAside(project.store, incoming, "Merge")).toEqual({ kind: "conflict", files: ["lock"] });
});
