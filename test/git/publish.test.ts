import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { deleteBranch, publish } from "../../src/store/git/publish.ts";
import { commitFiles, gitIn, scratch, scratchRepository, writeFiles } from "../support/scratch.ts";
import { changeIn, storedProject, storeOf, useAwkwardSettings } from "./stored.ts";

test("publishing makes the branch and changes nothing else", async () => {
  const project = await storedProject();
  const { root, store, base } = project;
  const { commit } = await changeIn(project, { b: "" });
  gitIn(store.path, "tag", "stray", commit);
  writeFiles(root, { "a.txt": "dirty", ".git/hooks/reference-transaction": "#!/bin/sh\nexit 1\n" });
  chmodSync(join(root, ".git/hooks/reference-transaction"), 0o755);
  useAwkwardSettings();

  expect(await publish(store, commit, "deputant/ü")).toEqual({ ok: true });
  expect(gitIn(root, "show-ref")).toBe(`${commit} refs/heads/deputant/ü\n${base} refs/heads/main`);
  expect(gitIn(root, "status", "--porcelain")).toBe(" M a.txt");
  expect(existsSync(join(root, ".git/FETCH_HEAD"))).toBe(false);
});

test("a branch that the user checked out or moved is neither overwritten nor deleted", async () => {
  const project = await storedProject();
  const { root, repo, store, base } = project;
  const { commit } = await changeIn(project, { b: "" });
  const linked = join(scratch(), "linked");
  gitIn(root, "worktree", "add", "-q", "-b", "run", linked);
  expect(await publish(store, commit, "run")).toEqual({ ok: false, reason: "checked-out" });
  expect(await publish(store, base, "run")).toEqual({ ok: true });
  expect(await deleteBranch(repo, "run", base)).toBe(false);

  const theirs = commitFiles(linked, { c: "" });
  gitIn(root, "worktree", "remove", linked);
  expect(await publish(store, commit, "run")).toEqual({ ok: false, reason: "moved" });
  expect(await deleteBranch(repo, "run", base)).toBe(false);
  expect(await deleteBranch(repo, "run", theirs)).toBe(true);
  expect(gitIn(root, "branch")).toBe("* main");
});

test("a shallow clone gets its branch, also after the user completes it", async () => {
  const source = scratchRepository();
  commitFiles(source, { a: "" });
  const root = scratch();
  gitIn(root, "clone", "-q", "--depth=1", `file://${source}`, ".");
  const project = await storeOf(root);
  const first = await changeIn(project, { b: "" });
  const second = await changeIn({ ...project, base: first.commit }, { c: "" });
  await publish(project.store, first.commit, "run");
  expect(gitIn(root, "rev-parse", "run")).toBe(first.commit);

  gitIn(root, "fetch", "-q", "--unshallow");
  await publish(project.store, second.commit, "run");
  expect(gitIn(root, "rev-list", "--count", "run")).toBe("4");
});
