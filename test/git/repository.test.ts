import { join } from "node:path";
import { expect, test } from "vitest";
import {
  describeCheckout,
  findRepository,
  freeBranchName,
  mergeBase,
  resolveCommit,
} from "../../src/store/git/repository.ts";
import { commitFiles, gitIn, scratch, scratchRepository, writeFiles } from "../support/scratch.ts";

test("a repository is found from a subfolder and from a linked worktree, and nowhere else", async () => {
  const root = scratchRepository({ "src/a": "" }, "my prø\nject");
  const linked = join(scratch(), "linked");
  gitIn(root, "worktree", "add", "-q", linked);

  expect(await findRepository(join(root, "src"))).toEqual({ root, commonDir: join(root, ".git") });
  expect(await findRepository(linked)).toEqual({ root: linked, commonDir: join(root, ".git") });
  expect(await findRepository(scratch())).toBeUndefined();
});

test("changes inside a nested repository are told apart", async () => {
  const root = scratchRepository();
  for (const name of ["edited", "moved", "untracked"]) gitIn(root, "clone", "-q", scratchRepository({ a: "1" }), name);
  gitIn(root, "add", "edited", "moved");
  writeFiles(root, { "edited/a": "2" });

  expect((await describeCheckout(await findRepository(root))).nested).toEqual(["edited", "untracked/"]);
});

test("staged, unstaged and untracked work is all reported, whatever status is set to show", async () => {
  const root = scratchRepository({ "a b": "1", old: "2" });
  const repo = await findRepository(root);
  const head = gitIn(root, "rev-parse", "HEAD");
  gitIn(root, "config", "status.showUntrackedFiles", "no");
  gitIn(root, "mv", "old", "new");
  writeFiles(root, { "a b": "22", "dir/ü\n": "" });

  expect(await describeCheckout(repo)).toEqual({
    head,
    branch: "main",
    dirty: ["a b", "new", "old", "dir/ü\n"],
    nested: [],
  });
  gitIn(root, "checkout", "-q", "--detach");
  expect((await describeCheckout(repo)).branch).toBeUndefined();
});

test("a repository with no commit is told how to make one", async () => {
  const root = scratch();
  gitIn(root, "init", "-q");

  await expect(describeCheckout(await findRepository(root))).rejects.toThrow(/no commit yet.*\n.*git commit/);
});

test("refs resolve to commits, and are never read as options", async () => {
  const root = scratchRepository();
  const repo = await findRepository(root);
  gitIn(root, "tag", "-a", "-m", "One", "v1");
  const first = gitIn(root, "rev-parse", "HEAD");
  commitFiles(root, {});
  gitIn(root, "checkout", "-q", "--orphan", "island");
  commitFiles(root, {}, "Island");

  expect(await resolveCommit(repo, "v1")).toBe(first);
  expect(await mergeBase(repo, "main", "v1")).toBe(first);
  for (const ref of ["nope", "--all", "^main", "v1..main", ""]) {
    await expect(resolveCommit(repo, ref)).rejects.toThrow("names no commit");
  }
  await expect(mergeBase(repo, "--independent", "main")).rejects.toThrow('"--independent" names no commit');
  await expect(mergeBase(repo, "island", "main")).rejects.toThrow("no commit in common");
});

test("a free branch name is one that git can create", async () => {
  const root = scratchRepository();
  const repo = await findRepository(root);
  for (const name of ["work/Plan", "work/plan-2/x", "deputant"]) gitIn(root, "branch", name);

  expect(await freeBranchName(repo, "work/other", [])).toBe("work/other");
  expect(await freeBranchName(repo, "work/plan", ["work/plan-3"])).toBe("work/plan-4");
  expect(await freeBranchName(repo, "deputant/plan", [])).toBe("deputant-plan");
  expect(await freeBranchName(repo, "main", [])).toBe("main-2");
  await expect(freeBranchName(repo, "a..b", [])).rejects.toThrow("not a valid branch name");
});
