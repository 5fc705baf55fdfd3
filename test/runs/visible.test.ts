// @module-tag slow
import { describe, expect, test } from "vitest";
import { project } from "../support/project.ts";
import { commitFiles, writeFiles } from "../support/scratch.ts";

describe("a workspace", () => {
  test("has the main and base branches, their remote-tracking refs and their tags, and no other ref", async () => {
    const p = project({
      script: ({ role, sh, done }) => {
        if (role !== "builder") return;
        const script = `git for-each-ref --format='%(refname)'; git describe --tags; git rev-parse --abbrev-ref HEAD
          git diff --name-only main; git ls-remote --get-url; git push origin HEAD 2>/dev/null || echo refused`;
        return done({ "1.txt": sh(script) });
      },
    });
    p.git("remote", "add", "origin", "https://me:token@example.invalid/a/b.git");
    p.git("tag", "-a", "v1", "-m", "One");
    p.git("checkout", "-qb", "other");
    p.git("tag", "elsewhere", commitFiles(p.cwd, { "other.txt": "" }));
    p.git("checkout", "-qb", "feature", "main");
    p.git("tag", "v2", commitFiles(p.cwd, { "feature.txt": "" }));
    for (const name of ["main", "feature", "other"]) p.git("update-ref", `refs/remotes/origin/${name}`, name);
    await p.run();

    expect(p.read("1.txt").split("\n")).toEqual([
      ...["feature", "main", "work"].map((name) => `refs/heads/${name}`),
      ...["HEAD", "feature", "main"].map((name) => `refs/remotes/origin/${name}`),
      ...["refs/tags/v1", "refs/tags/v2", "v2", "work", "feature.txt", "https://example.invalid/a/b.git", "refused"],
    ]);
  });

  test("reaches no stash, other branch, staged file, dropped commit or other run's work", {
    tags: "sample",
  }, async () => {
    const p = project({
      files: { ".gitignore": "node_modules\ntarget\n", "Cargo.toml": "" },
      script: ({ role, done }) => {
        if (role !== "builder") return;
        const paths = ["1.txt", "node_modules/left.js", "target/.rustc_info.json"];
        return done(Object.fromEntries(paths.map((path) => [path, "CANARY of another run\n"])));
      },
    });
    const options = { setup: "mkdir -p node_modules", test: "true" };
    commitFiles(p.cwd, { "dropped.txt": "CANARY in a dropped commit\n" });
    await p.run(options);
    p.git("reset", "-q", "--hard", "HEAD^");
    p.git("checkout", "-qb", "other");
    commitFiles(p.cwd, { "other.txt": "CANARY on a branch\n" });
    await p.run(options);
    p.git("checkout", "-q", "main");
    writeFiles(p.cwd, { "notes.txt": "CANARY in the stash\n" });
    p.git("stash", "-qu");
    writeFiles(p.cwd, { ".env": "CANARY once staged\n" });
    p.git("add", ".env");
    p.git("rm", "-qf", ".env");
    p.agent.play(({ role, sh, done }) => {
      const search = "{ git cat-file --batch-all-objects --batch | grep -a ^CANARY; grep -rh ^CANARY .; echo end; }";
      if (role === "builder") return done({ "1.txt": sh(search) });
    });
    const { branch } = await p.run(options);

    expect(new Set(p.agent.calls("builder").map(({ cwd }) => cwd)).size).toBe(1);
    expect(p.read("1.txt", branch)).toBe("end");
  });
});
