import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { commitTree } from "../../src/store/git/commits.ts";
import { lfsObjectPath } from "../../src/store/git/lfs.ts";
import { publish } from "../../src/store/git/publish.ts";
import { project } from "../support/project.ts";
import { commitFiles, gitIn, scratchRepository, writeFiles } from "../support/scratch.ts";
import { scratchPool } from "../support/workspaces.ts";

const hasLfs = spawnSync("git", ["lfs", "version"]).status === 0;
const contentOf = (root, text) =>
  lfsObjectPath(join(root, ".git/lfs"), createHash("sha256").update(text).digest("hex"));

function useLfs(root) {
  gitIn(root, "lfs", "install", "--local");
  commitFiles(root, { ".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "real a", "b.bin": "real b" });
  return root;
}

describe.skipIf(!hasLfs)("Git LFS (skipped without git-lfs)", () => {
  test("workspaces hold content, a change holds pointers, and only landed content reaches the user", async () => {
    const root = useLfs(scratchRepository());
    const { ready, agent, read, store, base } = await scratchPool({}, { root });
    const builder = await ready();
    expect(await agent(builder, "rm a.bin; git checkout -q a.bin; cat a.bin; git status --porcelain")).toBe("real a");
    await agent(builder, "printf rejected >b.bin");
    await builder.snapshot();
    await agent(builder, "printf 'new b' >b.bin; printf 'new c' >c.bin; git add c.bin; git commit -qm c");
    const { tree, problems } = await builder.snapshot();
    expect(problems).toEqual([]);
    for (const path of ["a.bin", "b.bin", "c.bin"]) expect(await read(tree, path)).toMatch(/^version https/);

    const commit = await commitTree(store, { tree, parent: base, message: "Work" });
    const check = await ready("check");
    await check.checkout({ base: commit });
    expect(await agent(check, "cat *.bin")).toBe("real anew bnew c");

    await publish(store, commit, "deputant/plan");
    gitIn(root, "checkout", "-q", "deputant/plan");
    expect(readFileSync(join(root, "c.bin"), "utf8")).toBe("new c");
    expect(["new b", "rejected"].map((text) => existsSync(contentOf(root, text)))).toEqual([true, false]);
  });

  test("content that was never downloaded stops a run before it starts", async () => {
    const p = project();
    useLfs(p.cwd);
    for (const path of [contentOf(p.cwd, "real b"), join(p.cwd, "b.bin")]) rmSync(path);
    await expect(p.start()).rejects.toThrow(/content of "b\.bin".*git lfs fetch/s);
  });
});

test("a filter that needs a key in the user's git folder is refused before any agent starts", async () => {
  const p = project();
  writeFiles(p.cwd, { ".git/key": "" });
  p.git("config", "filter.crypt.clean", "cat .git/key -");
  commitFiles(p.cwd, { ".gitattributes": "secret filter=crypt\n", secret: "text" });

  const { exitCode, stderr } = await p.cli(["run", "plan.md", ...p.flags]);
  expect([exitCode, p.agent.calls()]).toEqual([2, []]);
  expect(stderr).toContain("a git filter (crypt) that does not work in workspaces");
});

test("a file whose filter fails is never stored unfiltered", async () => {
  const root = scratchRepository({ ".gitattributes": "*.key filter=crypt\n" });
  gitIn(root, "config", "filter.crypt.clean", "false");
  const { ready, filesOf } = await scratchPool({}, { root });
  const workspace = await ready();
  writeFiles(workspace.path, { "a.key": "plain" });
  const { tree, problems } = await workspace.snapshot();

  expect(await filesOf(tree)).not.toContain("a.key");
  expect(problems).toEqual([expect.stringContaining("crypt")]);
});
