// @module-tag slow
import { join } from "node:path";
import { expect, test } from "vitest";
import { prepareWorkspace } from "../../src/worker/check/prepare.ts";
import { scratchPool } from "../support/workspaces.ts";

/** `after` commits changes, prepares the check's workspace for them, and says whether set-up ran. */
async function checkWith(files, setup) {
  const world = await scratchPool(files);
  const options = { ...world, setup, timeoutMs: 60_000, logFolder: join(world.state, "logs") };
  const workspace = await world.ready("check");
  async function prepare(commit) {
    const run = await prepareWorkspace(options, workspace, { commit, setup });
    expect(run?.passed === false ? run.output : "").toBe("");
    return run !== undefined;
  }
  await prepare(world.base);
  return {
    shell: (script) => world.agent(workspace, script),
    async after(changes) {
      const { commit } = await world.commit(changes);
      await workspace.checkout({ base: commit });
      return prepare(commit);
    },
  };
}

test("what a script generates among the dependencies follows the files that it reads, links or looks for", async () => {
  const setup = "mkdir node_modules; cp schema node_modules; ln linked node_modules; cp db/extra node_modules || :";
  const { after, shell } = await checkWith({ schema: "a", linked: "a", other: "a", "db/seed": "" }, setup);
  expect(await shell("git diff-index HEAD")).toBe("");

  await after({ schema: "b" });
  expect(await shell("cat node_modules/schema")).toBe("b");
  await after({ linked: "c" });
  expect(await shell("cat node_modules/linked")).toBe("c");
  await after({ "db/extra": "d" });
  expect(await shell("cat node_modules/extra")).toBe("d");
});

test("a copied local dependency follows its source, and other changes cost no install", {
  tags: "sample",
}, async () => {
  const files = {
    "package.json": JSON.stringify({ dependencies: { dep: "file:dep" } }),
    ".npmrc": "offline=true\nupdate-notifier=false\ninstall-links=true\naudit=false",
    "dep/package.json": JSON.stringify({ name: "dep", version: "1.0.0" }),
    "dep/index.js": "old",
    "src/a.js": "",
  };
  const { after, shell } = await checkWith(files, "npm install --no-package-lock");
  await after({ "dep/index.js": "new" });
  expect(await shell("cat node_modules/dep/index.js")).toBe("new");

  const edited = await after({ "src/a.js": "edited" });
  // Only some disks record that a file was cloned, so an edit may have cost an install there.
  if (process.platform === "linux") expect(edited).toBe(false);
});

test("an install that runs no code is kept when files are added", async () => {
  const files = {
    "package.json": JSON.stringify({ dependencies: { dep: "file:dep" } }),
    ".npmrc": "offline=true\nupdate-notifier=false\naudit=false",
    "dep/package.json": "{}",
  };
  const { after } = await checkWith(files, "npm install --no-package-lock");
  expect(await after({ "src/a.js": "", "b.js": "", "dep/index.js": "" })).toBe(false);
});

test("what set-up takes from git, or writes into the project's files, is never left from another commit", async () => {
  const stamped = await checkWith({ a: "" }, "mkdir node_modules; git rev-parse HEAD >node_modules/commit");
  await stamped.after({ a: "b" });
  await stamped.shell("git rev-parse HEAD | cmp - node_modules/commit");

  const writing = await checkWith({ a: "", version: "" }, "echo 1 >version");
  await writing.after({ a: "b" });
  expect(await writing.shell("cat version")).toBe("1");
});

test("pnpm's store is the workspace's own, and outlasts an install unless a test has edited a dependency", async () => {
  const setup = 'mkdir -p "$PNPM_HOME"; cat a >>"$PNPM_HOME/store"; touch node_modules/lib';
  const { after, shell } = await checkWith({ a: "1" }, setup);
  await after({ a: "2" });
  expect(await shell("cat node_modules/.pnpm-home/store; echo bad >node_modules/lib")).toBe("12");
  await after({ a: "3" });
  expect(await shell("cat node_modules/.pnpm-home/store")).toBe("3");
});
