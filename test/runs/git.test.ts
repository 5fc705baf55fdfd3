// @module-tag slow
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { planOf, project, statuses } from "../support/project.ts";
import { commitFiles, gitIn, scratch, scratchRepository, writeFiles } from "../support/scratch.ts";

const checkoutOf = (p) => ({
  status: p.git("status", "--porcelain=v2", "--branch"),
  diff: p.git("diff", "HEAD"),
  refs: p
    .git("for-each-ref")
    .split("\n")
    .filter((line) => !line.includes("deputant/")),
  hooks: readdirSync(join(p.cwd, ".git/hooks")),
  config: readFileSync(join(p.cwd, ".git/config"), "utf8"),
});

describe("the user's repository", () => {
  test("work goes to a new branch from HEAD, and uncommitted, staged and stashed work is untouched and named", {
    tags: "sample",
  }, async () => {
    const p = project();
    p.git("switch", "-qc", "feature");
    commitFiles(p.cwd, { "feature.txt": "ahead\n" });
    writeFiles(p.cwd, { "README.md": "stashed\n" });
    p.git("stash", "-q");
    writeFiles(p.cwd, { "README.md": "edited\n", "staged.txt": "x\n" });
    p.git("add", "staged.txt");
    const before = checkoutOf(p);
    const { notices } = await p.run();

    expect(checkoutOf(p)).toEqual(before);
    expect(p.filesOn()).toEqual(["1.txt", "README.md", "feature.txt", "plan.md"]);
    expect(notices).toEqual([expect.stringMatching(/README\.md, staged\.txt.*does not include it/)]);
  });

  test("--include-dirty starts from the checkout as it is", async () => {
    const p = project();
    writeFiles(p.cwd, { "new.txt": "x\n" });
    await p.run({ includeDirty: true });

    expect([p.filesOn().includes("new.txt"), p.git("status", "--porcelain")]).toEqual([true, "?? new.txt"]);
  });

  test("an agent that commits to main, stashes, resets and plants a hook affects only its own clone", async () => {
    const p = project({
      script: ({ role, sh, write }) => {
        if (role !== "builder") return;
        write({ "a.txt": "x\n", ".git/hooks/post-commit": "#!/bin/sh\n" });
        sh(
          "git checkout -qB main && git add -A && git commit -qm mine && echo x >> README.md && git stash -q && git reset -q --hard HEAD~ && git config user.name Other",
        );
        sh("git remote | wc -l | grep -qw 0");
      },
    });
    const before = checkoutOf(p);

    expect((await p.run()).status).toBe("done");
    expect(checkoutOf(p)).toEqual(before);
  });

  test("no prompt holds the checkout's path", async () => {
    const p = project();
    commitFiles(p.cwd, { "plan.md": planOf(`Run \`cd ${p.cwd} && make\`, then read ${p.cwd}/README.md.`) });
    await p.run();

    expect(p.agent.calls("builder")[0].prompt).toContain("`cd . && make`, then read ./README.md.");
    expect(p.agent.calls().filter(({ prompt }) => prompt.includes(p.cwd))).toEqual([]);
  });

  test("a branch that the user checks out and commits to mid-run is left to them", async () => {
    const p = project({
      script: async ({ role, mark, until }) =>
        void (role === "quality" && (mark("reviewing") ?? (await until("moved")))),
    });
    const running = p.run();
    await p.agent.until("reviewing");
    p.git("switch", "-q", "deputant/plan");
    const theirs = commitFiles(p.cwd, { "theirs.txt": "x\n" });
    p.agent.mark("moved");

    expect(await running).toMatchObject({ status: "done", branch: "deputant/plan-2" });
    expect([p.git("rev-parse", "deputant/plan"), p.git("status", "--porcelain")]).toEqual([theirs, ""]);
    expect(p.filesOn("deputant/plan-2")).toContain("1.txt");
  });
});

describe("tasks that collide", () => {
  test("of two that conflict in text, the later goes back to its builder and through the gates, and both sides land", {
    tags: "sample",
  }, async () => {
    const p = project({
      plan: planOf("", ""),
      files: { "list.txt": "start\n" },
      script: ({ role, task, n, fs, done }) => {
        if (role !== "builder") return;
        const text = fs.readFileSync("list.txt", "utf8");
        // The second turn forgets the markers; the third resolves them.
        if (n === 2) return done({ "note.txt": "x\n" });
        return done({ "list.txt": n === 1 ? `${text}from ${task}\n` : text.replace(/^[<=>]{7}.*\n/gm, "") });
      },
    });

    expect((await p.run()).status).toBe("done");
    expect(p.read("list.txt").split("\n").sort()).toEqual(["from 1", "from 2", "start"]);
    const [{ task, prompt }] = p.agent.calls("builder").slice(-1);
    expect(prompt).toContain("list.txt has conflict markers");
    expect(
      p.agent
        .calls(undefined, task)
        .map(({ role }) => role)
        .join(" "),
    ).toBe("builder spec quality builder builder spec quality");
  });

  test("of two that pass alone and fail together, the later is sent back with the output", async () => {
    const p = project({
      plan: planOf("", ""),
      script: ({ role, task, n, done }) =>
        role === "builder" ? done({ [`${task}.txt`]: n === 1 ? "port 80\n" : "port 81\n" }) : undefined,
    });

    expect((await p.run({ test: "! cat *.txt | sort | uniq -d | grep port" })).status).toBe("done");
    expect([p.read("1.txt"), p.read("2.txt")].sort()).toEqual(["port 80", "port 81"]);
    expect(p.agent.calls("builder").at(-1).prompt).toMatch(/once other tasks have landed[\s\S]*port 80/);
  });

  test("a conflict that leaves no markers is shown to the builder with both sides, and to its reviewers", async () => {
    const p = project({
      plan: planOf("", ""),
      files: { "logo.bin": "\0old" },
      script: ({ role, task, n, prompt, sh, done }) => {
        if (role !== "builder") return;
        const sides = [...prompt.matchAll(/side: (git show \w+):PATH/g)].map(([, command]) =>
          sh(`${command}:logo.bin`),
        );
        return done({ [`${task}.txt`]: "x", "logo.bin": n === 1 ? `\0${task}` : sides.sort().join("") });
      },
    });

    expect((await p.run()).status).toBe("done");
    expect(p.read("logo.bin")).toBe("\x001\x002");
    expect(p.agent.calls("spec").at(-1).prompt).toContain("neither side was dropped: logo.bin");
  });

  test("changes that wait together are tested together, and only the one that breaks the tests is refused", async () => {
    const p = project({
      plan: planOf("", "", "", ""),
      script: async ({ role, task, until }) => void (role === "quality" && task !== "1" && (await until("landed"))),
    });
    // Once task 1 has landed, the next landing is slow enough for the others to queue up behind it.
    const test = "if [ -f 1.txt ] && [ -f 2.txt -o -f 3.txt -o -f 4.txt ]; then sleep 0.3; test ! -f 3.txt; fi";
    const run = await p.start({ test, maxRounds: 0 });
    for await (const event of run.events()) if (event.outcome?.landed?.length) p.agent.mark("landed");

    expect(statuses(await run.result())).toEqual({ 1: "landed", 2: "landed", 3: "blocked", 4: "landed" });
    expect(p.filesOn()).not.toContain("3.txt");
  });
});

describe("unusual repositories", () => {
  const runIn = async (cwd, path = "plan.md") => {
    const p = project();
    const { exitCode, stderr } = await p.cli(["run", path, ...p.flags], { cwd });
    return { exitCode, stderr, calls: p.agent.calls().length };
  };
  const origin = () => {
    const folder = scratchRepository({ "README.md": "x\n" });
    commitFiles(folder, { "plan.md": planOf(""), "sub/a.txt": "x\n" });
    return folder;
  };

  test("a shallow clone with no identity, in a path with spaces and Japanese, run from a subfolder", async () => {
    const cwd = join(scratch(), "私の project");
    gitIn(scratch(), "clone", "-q", "--depth=1", `file://${origin()}`, cwd);

    expect(await runIn(join(cwd, "sub"), "../plan.md")).toMatchObject({ exitCode: 0 });
    expect(gitIn(cwd, "show", "deputant/plan:plan.md")).toContain("[x]");
  });

  test("a linked worktree with a submodule", async () => {
    const main = origin();
    const cwd = join(scratch(), "linked");
    gitIn(main, "worktree", "add", "-q", cwd);
    gitIn(
      cwd,
      "-c",
      "protocol.file.allow=always",
      "submodule",
      "add",
      "-q",
      scratchRepository({ "lib.txt": "x\n" }),
      "lib",
    );
    commitFiles(cwd, { Makefile: "test:\n\ttest -f lib/lib.txt\n" });

    expect(await runIn(cwd)).toMatchObject({ exitCode: 0 });
    expect(gitIn(main, "ls-tree", "deputant/plan", "lib")).toContain("160000 commit");
  });

  test.each([
    ["no repository", /not in a git repository/, (cwd) => writeFiles(cwd, { "plan.md": planOf("") })],
    ["no commit", /no commit yet/, (cwd) => writeFiles(cwd, { "plan.md": planOf("") }) ?? gitIn(cwd, "init", "-q")],
    [
      "a partial clone",
      /partial clone/,
      (cwd) => {
        const from = origin();
        gitIn(from, "config", "uploadpack.allowFilter", "true");
        gitIn(cwd, "clone", "-q", "--filter=blob:none", `file://${from}`, ".");
      },
    ],
    [
      "LFS files without Git LFS",
      /LFS/,
      (cwd) => {
        const from = origin();
        commitFiles(from, {
          ".gitattributes": "*.psd filter=lfs -text\n",
          "a.psd": "version https://git-lfs.github.com/spec/v1\n",
        });
        gitIn(cwd, "clone", "-q", from, ".");
      },
    ],
  ])("%s is refused with the reason, before any agent starts", async (_, reason, prepare) => {
    const cwd = scratch();
    prepare(cwd);

    expect(await runIn(cwd)).toEqual({ exitCode: 2, stderr: expect.stringMatching(reason), calls: 0 });
  });
});

describe("finish", () => {
  test("merge into a branch that has moved and is dirty keeps the user's work, and removes the run's branch", {
    tags: "sample",
  }, async () => {
    const p = project();
    const { run } = await p.run();
    commitFiles(p.cwd, { "later.txt": "x\n" });
    writeFiles(p.cwd, { "README.md": "edited\n" });

    expect((await run.finish("merge")).finished).toEqual({ how: "merge", detail: "main" });
    expect(p.filesOn("main")).toEqual(["1.txt", "README.md", "later.txt", "plan.md"]);
    expect([p.git("status", "--porcelain"), p.git("branch", "--list", "deputant/*")]).toEqual([" M README.md", ""]);
  });

  test("a merge that conflicts, fails the tests or meets uncommitted work changes nothing", async () => {
    const p = project();
    const { run } = await p.run({ test: "test ! -f 1.txt -o ! -f rival.txt" });
    const refuses = async (reason) => {
      const before = checkoutOf(p);
      await expect(run.finish("merge")).rejects.toThrow(reason);
      expect([checkoutOf(p), existsSync(join(p.cwd, ".git/MERGE_HEAD"))]).toEqual([before, false]);
    };

    writeFiles(p.cwd, { "1.txt": "mine\n" });
    await refuses(/without disturbing your work/);
    commitFiles(p.cwd, {});
    await refuses(/conflicts with main in 1\.txt/);
    p.git("reset", "-q", "--hard", "HEAD~");
    commitFiles(p.cwd, { "rival.txt": "x\n" });
    await refuses(/the work fails/);
  });

  test("merge goes into the branch given as --base, and takes no other branch of the run's name", async () => {
    const p = project();
    p.git("switch", "-qc", "feature");
    const { run } = await p.run({ base: "main" });
    p.git("switch", "-qC", "deputant/plan", "main");
    commitFiles(p.cwd, { "other.txt": "x\n" });
    await expect(run.finish("merge")).rejects.toThrow("no longer holds any of the work");
    p.git("branch", "-m", "other");
    await run.finish("merge");

    expect(p.filesOn("main")).toEqual(["1.txt", "README.md", "plan.md"]);
  });

  test("pr pushes the branch and gives gh the report", { tags: "sample" }, async () => {
    const p = project();
    const [remote, bin] = [scratch(), scratch()];
    gitIn(remote, "init", "-q", "--bare");
    p.git("remote", "add", "origin", remote);
    p.git("push", "-q", "origin", "main");
    writeFiles(bin, {
      gh: `#!/bin/sh\n[ "$1" = pr ] || exit 0\necho "$@" > '${bin}/args'\ncat > '${bin}/body'\necho https://example.com/pull/1\n`,
    });
    chmodSync(join(bin, "gh"), 0o755);
    writeFiles(p.cwd, { "private-notes.txt": "x" });
    await p.run();
    const { stdout } = await p.cli(["finish", "pr"], { env: { PATH: `${bin}${delimiter}${process.env.PATH}` } });

    expect(stdout).toContain("https://example.com/pull/1");
    expect(gitIn(remote, "rev-parse", "deputant/plan")).toBe(p.git("rev-parse", "deputant/plan"));
    expect(readFileSync(join(bin, "args"), "utf8")).toContain("--base=main");
    const body = readFileSync(join(bin, "body"), "utf8");
    expect([body.includes("Step 1"), body.includes("private")]).toEqual([true, false]);
  });

  test("keep stores unlanded work, and only a confirmed discard deletes it", async () => {
    const p = project({ script: ({ role, fail }) => (role === "spec" ? fail("No.") : undefined) });
    const { run } = await p.run({ maxRounds: 0 });
    await run.finish("keep");
    expect(await run.diff("1")).toContain("+Task 1, turn 1");

    expect(await p.cli(["finish", "discard"])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("--confirm discard"),
    });
    expect(p.git("branch", "--list", "deputant/*")).not.toBe("");
    await run.finish("discard", { confirm: "discard" });
    expect([p.git("branch", "--list", "deputant/*"), existsSync(run.layout.store)]).toEqual(["", false]);
  });
});
