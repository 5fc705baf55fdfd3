import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { commitFiles, gitIn, scratch, scratchRepository, writeFiles } from "../support/scratch.ts";
import { canConfine, scratchPool } from "../support/workspaces.ts";

const LIST = "find . -path ./.git -prune -o ! -type d -print | sort";

test("an agent commits, stashes and plants hooks in a clone of its own, which does not name the checkout", async () => {
  const { ready, agent, root, base, store } = await scratchPool({ "a.txt": "a" });
  const workspace = await ready();
  expect(await agent(workspace, "git status --porcelain -b; git remote; git rev-parse HEAD")).toBe(`## work\n${base}`);
  await agent(workspace, "git checkout -qb main; echo b >a.txt; git commit -qam b; echo c >a.txt; git stash -q");

  expect(await agent(workspace, `grep -rlF '${root}' . || true`)).toBe("");
  const refsIn = (folder) => gitIn(folder, "for-each-ref", "--format=%(refname) %(objectname)");
  expect([refsIn(root), refsIn(store.path)]).toEqual([`refs/heads/main ${base}`, `refs/imported/${base} ${base}`]);
});

test.each([
  [
    "history and settings",
    "git checkout -qb x; git commit -q --allow-empty -m x; echo 1 >a.txt; git stash -q; git config alias.x y; mkdir -p .git/hooks .git/rebase-merge; touch .git/hooks/pre-commit .git/index.lock",
  ],
  [
    "a deleted .git and stray files",
    "rm -rf .git src; mkdir out; touch out/x new.txt; echo '* text eol=crlf' >.gitattributes",
  ],
  [
    "nested repositories",
    "git init -q app; git init -q src; mkfifo src/pipe; rm -rf .git; echo 'gitdir: app/.git' >.git",
  ],
  [
    "links and locked folders",
    "mv src moved; ln -s moved src; chmod 400 a.txt; mkdir -p l/m; touch l/m/x; chmod 000 l/m l; chmod 500 .git/refs",
  ],
])("a checkout undoes %s", async (_name, mess) => {
  const { ready, agent, base } = await scratchPool({ "a.txt": "a\n", "src/b.txt": "b\n", ".gitignore": "out\n" });
  const workspace = await ready();
  await agent(workspace, mess);
  await workspace.checkout({ base });

  expect(await agent(workspace, LIST)).toBe("./.gitignore\n./a.txt\n./src/b.txt");
  expect(await agent(workspace, "cat a.txt src/b.txt; git status --porcelain; git config alias.x || :")).toBe("a\nb");
  expect(await agent(workspace, "git for-each-ref --format='%(refname)'")).toBe("refs/heads/work");
  expect(readdirSync(join(workspace.path, ".git"))).not.toContain("rebase-merge");
  expect(statSync(join(workspace.path, "a.txt")).mode & 0o600).toBe(0o600);
});

test("an interrupted checkout has no base, and the next one repairs it", async () => {
  const { ready, agent, base, commit } = await scratchPool({ "a.txt": "a" });
  const workspace = await ready();
  const next = await commit({ "a.txt": "b" });
  const stop = new AbortController();
  const interrupted = workspace.checkout({ base, commit: next.commit }, stop.signal);
  stop.abort();
  await expect(interrupted).rejects.toThrow();
  expect(await workspace.base()).toBeUndefined();

  writeFiles(dirname(workspace.path), { "scripts/index.lock": "", "scripts/index": "torn" });
  await workspace.checkout({ base, commit: next.commit });
  expect(await agent(workspace, "cat a.txt; git rev-parse HEAD")).toBe(`b${next.commit}`);
  expect(await workspace.base()).toBe(base);
});

test("Cargo's build folder stays warm and out of snapshots, and a source folder of that name does neither", async () => {
  const { ready, agent, base, filesOf } = await scratchPool({ "Cargo.toml": "" });
  const workspace = await ready();
  writeFiles(workspace.path, { "target/.rustc_info.json": "", "target/debug/app": "", "src/target/mod.rs": "" });

  expect(await filesOf((await workspace.snapshot()).tree)).toEqual(["Cargo.toml", "src/target/mod.rs"]);
  await workspace.checkout({ base });
  expect(await agent(workspace, LIST)).toBe("./Cargo.toml\n./target/.rustc_info.json\n./target/debug/app");
});

test("carried files reach builders, but no reviewer and no snapshot", async () => {
  const { ready, agent, root, filesOf } = await scratchPool(
    { ".gitignore": "!.env\n", "config/a.json": "" },
    { carry: [".env", "config/", "missing"] },
  );
  writeFiles(root, { ".env": "KEY=1", "config/local [1].json": "{}" });
  const workspace = await ready();
  expect(await agent(workspace, "cat .env config/local*; touch config/b.json; git add -f .")).toBe("KEY=1{}");

  expect(await filesOf((await workspace.snapshot()).tree)).toEqual([".gitignore", "config/a.json", "config/b.json"]);
  expect(existsSync(join((await ready("read")).path, ".env"))).toBe(false);
});

test("a carried file is not written through a link in the commit, nor taken from outside the checkout", async () => {
  const outside = scratch();
  const root = scratchRepository();
  symlinkSync(outside, join(root, "config"));
  const linked = commitFiles(root, {});
  gitIn(root, "rm", "-q", "config");
  commitFiles(root, {});
  writeFiles(root, { "config/key": "secret" });
  const { pool } = await scratchPool({}, { root, carry: ["config/key"] });
  await (await pool.claim("check", "run/1")).checkout({ base: linked });

  expect(readdirSync(outside)).toEqual([]);
  await expect(scratchPool({}, { root, carry: ["../key"] })).rejects.toThrow("inside the checkout");
});

test("history can be read in a workspace of a shallow clone", async () => {
  const origin = scratchRepository({ "a.txt": "a" });
  commitFiles(origin, { "a.txt": "b" }, "Second");
  const root = join(scratch(), "shallow");
  gitIn(origin, "clone", "-q", "--depth=1", `file://${origin}`, root);
  const { ready, agent } = await scratchPool({}, { root });

  expect(await agent(await ready(), "git log --format=%s")).toBe("Second");
});

test("a read workspace follows from one commit to the next", async () => {
  const { ready, agent, base, commit } = await scratchPool({ "a.txt": "a" });
  const workspace = await ready("read");
  await workspace.checkout({ base, commit: (await commit({ "a.txt": "b", "new/c.txt": "c" })).commit });
  expect(await agent(workspace, "cat a.txt new/c.txt; git status --porcelain")).toBe("bc");

  await workspace.checkout({ base });
  expect(await agent(workspace, `cat a.txt; ${LIST}`)).toBe("a./a.txt");
});

test("without the sandbox, what a reviewer wrote is gone before the next review", async () => {
  const { ready, base } = await scratchPool({ "a.txt": "a" }, { confined: false });
  const workspace = await ready("read");
  writeFileSync(join(workspace.path, "a.txt"), "edited");
  await workspace.checkout({ base });

  expect(readFileSync(join(workspace.path, "a.txt"), "utf8")).toBe("a");
});

test.skipIf(!canConfine)(
  "in the sandbox, an agent can write neither to the store nor to the engine's index",
  async () => {
    const { ready, agent, store } = await scratchPool();
    const workspace = await ready();
    const targets = [join(store.path, "objects/planted"), join(workspace.path, "../scripts/planted")];
    await agent(workspace, targets.map((path) => `touch '${path}' || :`).join("\n"));

    expect(targets.filter(existsSync)).toEqual([]);
  },
);
