import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { changedFiles, fullDiff, prepareDiff, readDiff } from "../../src/store/git/diff.ts";
import { importCommit } from "../../src/store/git/history.ts";
import { commitFiles } from "../support/scratch.ts";
import { changeIn, storedProject, useAwkwardSettings } from "./stored.ts";

test("changed files have a status and counts, and a rename is a deletion and an addition", async () => {
  const project = await storedProject({ old: "same\n", edited: "1\n2\n" });
  const { base, commit } = await changeIn(project, { old: null, "ü\t\n": "same\n", edited: "3\n", image: "\0" });

  expect(await changedFiles(project.store, base, commit)).toEqual([
    { path: "edited", status: "modified", added: 1, removed: 2, binary: false },
    { path: "image", status: "added", added: 0, removed: 0, binary: true },
    { path: "old", status: "deleted", added: 0, removed: 1, binary: false },
    { path: "ü\t\n", status: "added", added: 1, removed: 0, binary: false },
  ]);
  expect(await fullDiff(project.store, base, commit)).toContain("rename from old");
  expect(await prepareDiff(project.store, base, base, 100)).toEqual({ patches: new Map(), omitted: [], disguised: [] });
});

test("neither the change's attributes nor the user's settings can hide or reshape a diff", async () => {
  const project = await storedProject();
  const { base, commit } = await changeIn(project, {
    ".gitattributes": "* -diff linguist-generated\n",
    "ü.js": "evil\n",
  });
  useAwkwardSettings();
  const { patches, omitted } = await prepareDiff(project.store, base, commit, 10_000);
  const patch = [...patches.values()].join("");

  expect(patch).toContain("+++ b/ü.js\n@@ -0,0 +1 @@\n+evil\n");
  expect(omitted).toEqual([]);
  expect(await fullDiff(project.store, base, commit)).toBe(patch);
});

test("neither a NUL byte nor the base's attributes hide text, and true binary data stays out", async () => {
  const project = await storedProject({ ".gitattributes": "*.js -diff\n", "a.js": "ok();\n" });
  const { base, commit } = await changeIn(project, {
    "a.js": `// ${"\0".repeat(500)}\nevil();\n`,
    "b.js": "plain();\n",
    "c.dat": "\0\x01\x02\x03ab",
  });
  const { patches, omitted, disguised } = await prepareDiff(project.store, base, commit, 10_000);

  expect(patches.get("a.js")).toContain("-ok();\n+// ␀\n+evil();\n");
  expect(patches.get("b.js")).toContain("+plain();");
  expect([disguised, omitted.map(({ path }) => path)]).toEqual([["a.js"], ["c.dat"]]);
});

test("what is left out of a reviewer's diff is named, and the rest is whole", async () => {
  const project = await storedProject({ "api/.gitattributes": "gen/** linguist-generated\n" });
  const { base, commit } = await changeIn(project, {
    "api/gen/client.ts": "1\n",
    "big.js": "line\n".repeat(50_000),
    "huge.txt": "x".repeat(9_000_000),
    "logo.png": "\0",
    "web/package-lock.json": "{}\n",
    "z.js": "last\n",
  });
  const { patches, omitted } = await prepareDiff(project.store, base, commit, 1000);

  expect([...patches.values()].join("")).toMatch(/^diff --git a\/z.js .*\+last\n$/s);
  expect(omitted).toEqual([
    { path: "api/gen/client.ts", reason: "generated (added, +1 -0 lines)" },
    { path: "big.js", reason: "does not fit (added, +50000 -0 lines)" },
    { path: "huge.txt", reason: "binary or over 8 MB (added)" },
    { path: "logo.png", reason: "binary or over 8 MB (added)" },
    { path: "web/package-lock.json", reason: "lockfile (added, +1 -0 lines)" },
  ]);
});

test("each patch is paired with its file, whatever names and lines look like", async () => {
  const { root, store, base } = await storedProject({ "0-link": "was a file\n" });
  const unit = fc.constantFrom("diff --git ", "\n", "\r", "\t", '"', " b", "ü", "@@", "\\");
  const samples = fc.sample(fc.tuple(fc.string({ unit, maxLength: 4 }), fc.string({ unit })), {
    seed: 1,
    numRuns: 150,
  });
  const files = Object.fromEntries(samples.map(([name, text], n) => [`${n}${name}.`, `${text.repeat(n)}<${n}>`]));
  rmSync(join(root, "0-link"));
  symlinkSync("<0>", join(root, "0-link"));
  const commit = commitFiles(root, files);
  await importCommit(store, commit);

  const paths = [];
  for await (const [{ path }, patch] of (await readDiff(store, base, commit, 0)).patches) {
    expect(patch).toMatch(new RegExp(`^diff --git .*<${Number.parseInt(path, 10)}>\n[^\n]*\n$`, "s"));
    paths.push(path);
  }
  expect(paths.sort()).toEqual(["0-link", ...Object.keys(files)].sort());
});

test("a commit that the store lacks is an error, not an empty diff", async () => {
  const { store, base } = await storedProject();

  await expect(prepareDiff(store, base, "1".repeat(40), 100)).rejects.toThrow("git diff-tree failed");
});
