import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commitFiles, gitIn, scratchRepository, writeFiles } from "../support/scratch.ts";
import { canConfine, scratchPool } from "../support/workspaces.ts";

test("committed, uncommitted and oddly named files are all captured, whole, in the store", async () => {
  const { ready, agent, filesOf, read, store } = await scratchPool({
    old: "",
    edit: "",
    dir: "",
    "link/x": "",
    run: "",
  });
  const workspace = await ready();
  await agent(
    workspace,
    "echo 1 >done; git add done; git commit -qm x; echo 2 >edit; rm -r old dir link; ln -s edit link; chmod +x run",
  );
  const odd = ['a "b"\n.txt', "dir/é ü", "-rf", ":(top)*"];
  writeFiles(workspace.path, Object.fromEntries(odd.map((name) => [name, name])));
  const { tree, problems } = await workspace.snapshot();

  expect(problems).toEqual([]);
  expect((await filesOf(tree)).sort()).toEqual([...odd, "done", "edit", "link", "run"].sort());
  expect(await read(tree, "edit")).toBe("2\n");
  expect(gitIn(store.path, "ls-tree", "--format=%(objectmode)", tree, "link", "run")).toBe("120000\n100755");
  gitIn(store.path, "fsck", "--full");
  expect((await workspace.snapshot()).tree).toBe(tree);
});

test("nested repositories are stored as their files, and no agent's git settings run", async () => {
  const { ready, agent, filesOf, read } = await scratchPool({ was: "a file" });
  const workspace = await ready();
  await agent(
    workspace,
    `rm was
    for r in empty app app/inner was .; do git init -q $r; echo text >$r/f; done
    git -C app add f; git -C app -c user.name=a -c user.email=a@b commit -qm x
    git -C was add f; git -C was -c user.name=a -c user.email=a@b commit -qm x
    for r in empty app app/inner was .; do
      git -C $r config core.fsmonitor 'touch "$HOME/ran"; false'
      git -C $r config filter.x.clean 'touch "$HOME/ran"; echo filtered'
    done
    echo '* filter=x' >.gitattributes`,
  );
  const { tree } = await workspace.snapshot();

  expect(await filesOf(tree)).toEqual([".gitattributes", "app/f", "app/inner/f", "empty/f", "f", "was/f"]);
  expect(await read(tree, "f")).toBe("text\n");
  expect(existsSync(join(workspace.path, "../scripts/ran"))).toBe(false);
});

test("an ignored file is in the snapshot exactly while the agent's git tracks it", async () => {
  const { ready, agent, filesOf } = await scratchPool({ ".gitignore": "*.log\n" });
  const workspace = await ready();
  const files = async (script) => {
    await agent(workspace, script);
    return filesOf((await workspace.snapshot()).tree);
  };

  expect(await files("touch a.log b.log out; git add -f a.log")).toEqual([".gitignore", "a.log", "out"]);
  expect(await files("echo out >>.gitignore")).toEqual([".gitignore", "a.log"]);
  expect(await files("rm -rf .git; touch new")).toEqual([".gitignore", "a.log", "new"]);
});

test("dependencies and caches stay out, even with no .gitignore and added by force", async () => {
  const { ready, agent, filesOf, read } = await scratchPool({ "fixtures/node_modules/x.js": "old" });
  const workspace = await ready();
  const junk = [
    "node_modules/a/i.js",
    "p/__pycache__/a.pyc",
    ".venv/bin/python",
    "env/pyvenv.cfg",
    "env/lib/python3/site-packages/a.py",
  ];
  writeFiles(workspace.path, {
    ...Object.fromEntries(junk.map((path) => [path, ""])),
    "fixtures/node_modules/x.js": "new",
  });
  await agent(workspace, "git add -f .");
  const { tree } = await workspace.snapshot();

  expect(await filesOf(tree)).toEqual(["fixtures/node_modules/x.js"]);
  expect(await read(tree, "fixtures/node_modules/x.js")).toBe("new");
});

test("the user's own excludes and filters apply", async () => {
  const root = scratchRepository();
  gitIn(root, "config", "filter.upper.clean", 'tr "a-z" "A-Z"');
  writeFiles(root, { ".git/info/exclude": "notes\n", ".git/info/attributes": "*.up filter=upper\n" });
  const { ready, agent, filesOf, read } = await scratchPool({}, { root });
  const workspace = await ready();
  await agent(workspace, "touch notes; echo quiet >a.up; rm -rf .git");
  const { tree } = await workspace.snapshot();

  expect(await filesOf(tree)).toEqual(["a.up"]);
  expect(await read(tree, "a.up")).toBe("QUIET\n");
});

test("files that git's own checks refuse are a problem, and stay in the workspace", async () => {
  const { ready } = await scratchPool();
  const workspace = await ready();
  writeFiles(workspace.path, { ".gitmodules": '[submodule "../../x"]\n\tpath = x\n\turl = -u\n' });

  expect((await workspace.snapshot()).problems).toEqual([expect.stringMatching(/refuses.*gitmodules/s)]);
  expect(existsSync(join(workspace.path, ".gitmodules"))).toBe(true);
});

test.skipIf(!canConfine && process.getuid() === 0)(
  "a folder that cannot be read is a problem, not a silent gap",
  async () => {
    const { ready, agent } = await scratchPool();
    const workspace = await ready();
    await agent(workspace, "mkdir locked; touch locked/work; chmod 000 locked");
    const { problems } = await workspace.snapshot();
    await agent(workspace, "chmod 700 locked");

    expect(problems).toEqual([expect.stringContaining("locked")]);
  },
);

test("submodules hold the user's copy, and an edit inside one is a problem that names it", async () => {
  const root = scratchRepository();
  const library = scratchRepository({ "lib.txt": "library" });
  for (const path of ["deps/my lib", "absent"]) {
    gitIn(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, path);
  }
  commitFiles(root, {});
  gitIn(root, "submodule", "deinit", "-f", "absent");
  const { ready, agent, base } = await scratchPool({}, { root });
  const workspace = await ready();
  expect(await agent(workspace, "cat deps/*/lib.txt; git status --porcelain")).toBe("library");
  expect(await workspace.snapshot()).toEqual({ tree: gitIn(root, "rev-parse", "HEAD^{tree}"), problems: [] });

  writeFiles(workspace.path, { "deps/my lib/lib.txt": "edited", "absent/new.txt": "" });
  expect((await workspace.snapshot()).problems).toEqual([
    expect.stringMatching(/^absent is a submodule/),
    expect.stringMatching(/^deps\/my lib is a submodule/),
  ]);
  await workspace.checkout({ base });
  expect(await agent(workspace, "cat deps/*/lib.txt; ls absent")).toBe("library");
});
