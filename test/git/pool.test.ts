import { execFile, execFileSync } from "node:child_process";
import { existsSync, readFileSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { listWorkspaces, openPool, releaseWorkspaces, removeFreeWorkspaces } from "../../src/worker/workspace/pool.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { scratchPool } from "../support/workspaces.ts";

const nameOf = ({ path }) => basename(dirname(path));

test("an owner finds its workspace untouched, and the next owner finds it without a base", async () => {
  const { ready, pool, store, sandbox, folder, base } = await scratchPool({ "a.txt": "a" });
  const first = await ready("build", "run/タスク 100%");
  writeFiles(first.path, { "draft.txt": "draft" });

  const again = await openPool({ store, sandbox, folder, carry: [] }).claim("build", "run/タスク 100%");
  expect(readFileSync(join(again.path, "draft.txt"), "utf8")).toBe("draft");
  expect(await again.base()).toBe(base);

  await pool.release("run/タスク 100%");
  const next = await pool.claim("build", "run/2");
  expect(next.path).toBe(first.path);
  expect(await next.base()).toBeUndefined();
  await expect(first.checkout({ base })).rejects.toThrow();
});

test("free workspaces are reused lowest first, and kinds never mix", async () => {
  const { pool, folder } = await scratchPool();
  for (let task = 1; task <= 11; task++) await pool.claim("build", `run/${task}`);
  await releaseWorkspaces(folder, (owner) => ["run/10", "run/2"].includes(owner));

  expect(nameOf(await pool.claim("check", "run/check-1"))).toBe("check-1");
  expect(nameOf(await pool.claim("build", "run/a"))).toBe("build-2");
  expect(nameOf(await pool.claim("build", "run/b"))).toBe("build-10");
  expect(await listWorkspaces(folder)).toHaveLength(12);
});

test("processes that claim and clean at once never share or lose a workspace", async () => {
  const folder = scratch();
  const script = `
    import { existsSync, readFileSync, writeFileSync } from "node:fs";
    import { openPool, removeFreeWorkspaces } from ${JSON.stringify(new URL("../../dist/worker/workspace/pool.js", import.meta.url))};
    const [, folder, name] = process.argv;
    const pool = openPool({ store: { path: folder, repository: { root: folder } }, sandbox: {}, folder, carry: [] });
    for (let round = 0; round < 100; round++) {
      const { path } = await pool.claim("build", name);
      writeFileSync(path + "/mine", name);
      if (round % 5 === 0) await removeFreeWorkspaces(folder);
      if (readFileSync(path + "/mine", "utf8") !== name) throw new Error("shared");
      if (round < 99) await pool.release(name);
    }`;
  await Promise.all(
    ["a", "b"].map((name) => promisify(execFile)("node", ["--input-type=module", "-e", script, folder, name])),
  );

  expect((await listWorkspaces(folder)).flatMap(({ owner }) => owner ?? []).sort()).toEqual(["a", "b"]);
});

test("a claim waits for a workspace that is being warmed", async () => {
  const { pool, folder, base } = await scratchPool({ "a.txt": "a" });
  const warming = pool.warm("build", 2, (workspace) => workspace.checkout({ base }));
  const workspace = await pool.claim("build", "run/1");
  await warming;

  expect(existsSync(join(workspace.path, "a.txt"))).toBe(true);
  expect(await workspace.base()).toBeUndefined();
  expect((await listWorkspaces(folder)).map(({ owner }) => owner).sort()).toEqual(["run/1", undefined]);
});

test("a workspace that a killed process was warming is free", async () => {
  const { pool, folder } = await scratchPool();
  await pool.claim("build", "gone");
  const pid = execFileSync("sh", ["-c", "echo $$"], { encoding: "utf8" }).trim();
  renameSync(join(folder, "build-1/owner=gone"), join(folder, `build-1/busy=${pid}`));

  expect(nameOf(await pool.claim("build", "run/1"))).toBe("build-1");
});

test("cleaning removes free workspaces, read-only folders included, and no others", async () => {
  const { pool, folder, ready, agent } = await scratchPool();
  const [held, freed] = [await pool.claim("build", "run/1"), await ready("build", "run/2")];
  await agent(freed, "mkdir -p locked/in && touch locked/in/file && chmod 500 locked/in locked");
  await pool.release("run/2");
  await removeFreeWorkspaces(folder);

  expect(await listWorkspaces(folder)).toEqual([{ path: held.path, kind: "build", owner: "run/1" }]);
  expect(existsSync(freed.path)).toBe(false);
});
