import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { largeFiles } from "../../src/store/git/facts.ts";
import { writeFiles } from "../support/scratch.ts";
import { scratchPool } from "../support/workspaces.ts";

const ENVIRONMENT = {
  "pyvenv.cfg": "",
  "bin/python3": "",
  "bin/activate": "",
  "bin/pip": "",
  "lib/python3.12/site-packages/pip-1.dist-info/RECORD": "../../../bin/pip,sha256=x,1\n",
};
const within = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [folder + path, text]));

test("a worktree or a clone of the project stays out, and work that is only there is a problem", async () => {
  const { ready, agent, filesOf } = await scratchPool({ "a.js": "old" });
  const workspace = await ready();
  await agent(workspace, "git worktree add -q '.worktrees/my [task]' -b task; git clone -q . copy; echo new >a.js");
  const { tree, problems } = await workspace.snapshot();
  expect([await filesOf(tree), problems]).toEqual([["a.js"], []]);

  await agent(workspace, "cp a.js copy; cd .worktrees/my*; touch b.js; git add b.js; git commit -qm b");
  expect(await workspace.snapshot()).toEqual({
    tree,
    problems: [expect.stringMatching(/^\.worktrees\/my \[task\]\/ is a second copy of the project/)],
  });
});

test("source beside a virtual environment lands, and the environment does not", async () => {
  const { ready, filesOf } = await scratchPool({ "a.py": "" });
  const workspace = await ready();
  const source = ["api/app.py", "api/bin/serve", "api/lib/db.py", "fixture/lib/a.py", "fixture/pyvenv.cfg"];
  writeFiles(workspace.path, {
    ...ENVIRONMENT,
    ...within("api/", { ...ENVIRONMENT, "CACHEDIR.TAG": "" }),
    ...within("env/", { ...ENVIRONMENT, ".gitignore": "*\n" }),
    ...within("web/", { ...ENVIRONMENT, ".gitignore": "# Created by venv\n*\n", "app.py": "" }),
    ...Object.fromEntries(source.map((path) => [path, ""])),
  });
  const { tree, problems } = await workspace.snapshot();

  expect(await filesOf(tree)).toEqual(["a.py", ...source]);
  expect(problems).toEqual([expect.stringMatching(/^web\/app\.py would not land/)]);
});

test("a reported file that would not land is a problem until git tracks it", async () => {
  const { ready, agent, filesOf } = await scratchPool({ ".gitignore": "lib/\n", gone: "" });
  const workspace = await ready();
  await agent(workspace, "mkdir -p web/lib; touch web/lib/api.js web/main.js; rm gone; ln -s /etc out");
  const reported = ["web/lib/api.js", "./web/main.js", "web/", "gone", "../git/HEAD", "out/passwd", "", "a\0"];
  expect((await workspace.snapshot(reported)).problems).toEqual([expect.stringMatching(/web\/lib\/api\.js.*add -f/)]);

  await agent(workspace, "git add -f web/lib/api.js");
  const { tree, problems } = await workspace.snapshot(reported);
  expect(problems).toEqual([]);
  expect(await filesOf(tree)).toContain("web/lib/api.js");
});

test("a large file is told, and a huge one is a problem unless its task lists it", async () => {
  const { ready, store, base } = await scratchPool();
  const workspace = await ready();
  writeFiles(workspace.path, { "large.bin": "", "huge.bin": "", small: "" });
  truncateSync(join(workspace.path, "large.bin"), 11 * 2 ** 20);
  truncateSync(join(workspace.path, "huge.bin"), 51 * 2 ** 20);
  const { tree } = await workspace.snapshot();

  expect(await largeFiles(store, { base, tree }, [])).toEqual({
    facts: ['"huge.bin" has 51 MB.', '"large.bin" has 11 MB.'],
    problems: [expect.stringMatching(/^huge\.bin has 51 MB/)],
  });
  expect((await largeFiles(store, { base, tree }, ["huge.bin"])).problems).toEqual([]);
});
