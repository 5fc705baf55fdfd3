import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { importCommit, importDirty } from "../../src/store/git/history.ts";
import { lineCounts, listFiles, readFileAt } from "../../src/store/git/objects.ts";
import { findRepository } from "../../src/store/git/repository.ts";
import { keepCommit, openStore } from "../../src/store/git/store.ts";
import { commitFiles, gitIn, scratch, scratchRepository, writeFiles } from "../support/scratch.ts";
import { storedProject, storeOf } from "./stored.ts";

function cloneOf(...flags) {
  const root = scratch();
  gitIn(root, "clone", "-q", ...flags, ".");
  return root;
}

test("two runs that start at once get one whole store", async () => {
  const repo = await findRepository(scratchRepository({ "a.txt": "a\n" }));
  const head = gitIn(repo.root, "rev-parse", "HEAD");
  const folder = scratch();
  const start = async () => {
    const store = await openStore(repo, join(folder, "store.git"));
    await importCommit(store, head);
    return readFileAt(store, head, "a.txt");
  };

  expect(await Promise.all([start(), start(), start()])).toEqual(["a\n", "a\n", "a\n"]);
  expect(readdirSync(folder)).toEqual(["store.git"]);
});

test("a commit on a detached HEAD outlives the user's repository and the one it borrows from", async () => {
  const source = scratchRepository({ "a.txt": "a\n" });
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const { root, store } = await storeOf(cloneOf("--shared", ...identity, source));
  gitIn(root, "checkout", "-q", "--detach");
  const commit = commitFiles(root, { "b.txt": "b\n" });
  await importCommit(store, commit);
  for (const folder of [root, source]) rmSync(join(folder, ".git"), { recursive: true });
  gitIn(store.path, "gc", "-q", "--prune=now");

  expect(await readFileAt(store, commit, "a.txt")).toBe("a\n");
  expect(await readFileAt(store, commit, "b.txt")).toBe("b\n");
});

test("a shallow clone works, also after it fetches another shallow tip", async () => {
  const source = scratchRepository({ "a.txt": "1" });
  commitFiles(source, { "a.txt": "2" });
  const { root, store } = await storeOf(cloneOf("--depth=1", `file://${source}`));
  commitFiles(source, { "a.txt": "3" });
  const tip = commitFiles(source, { "a.txt": "4" });
  gitIn(root, "fetch", "-q", "--depth=1");
  await importCommit(store, tip);

  expect(await readFileAt(store, tip, "a.txt")).toBe("4");
  expect(gitIn(store.path, "log", "--format=%H", tip)).toBe(tip);
});

test("a partial clone is refused, with a fix that works", async () => {
  const source = scratchRepository({ "a.txt": "1" });
  commitFiles(source, { "a.txt": "2" });
  gitIn(source, "config", "uploadpack.allowFilter", "true");
  const root = cloneOf("--filter=blob:none", `file://${source}`);
  await expect(storeOf(root)).rejects.toThrow(/partial clone.*\n.*git fetch --refetch origin/);

  gitIn(root, "config", "--unset", "remote.origin.partialclonefilter");
  gitIn(root, "fetch", "-q", "--refetch", "--no-auto-gc", "origin");
  const { store, base } = await storeOf(root);
  expect(await readFileAt(store, `${base}^`, "a.txt")).toBe("1");
});

test("uncommitted work is copied without a write to the user's git folder", async () => {
  const files = { ".gitignore": "*.log\n.env\n", edited: "1", gone: "1", "was-file": "1", "was-folder/x": "1" };
  const root = scratchRepository(files);
  writeFiles(root, { ".env": "secret" });
  gitIn(root, "add", "-f", ".env");
  commitFiles(root, {});
  const { store, base } = await storeOf(root);
  expect(await importDirty(store, base)).toBe(base);

  gitIn(root, "config", "core.splitIndex", "true");
  for (const path of ["gone", "was-file", "was-folder"]) rmSync(join(root, path), { recursive: true });
  writeFiles(root, { edited: "2", staged: "3", "new/ü\n.txt": "4", "a.log": "5", "forced.log": "6" });
  writeFiles(root, { "was-file/x": "7", "was-folder": "8" });
  gitIn(root, "add", "-f", "staged", "forced.log");
  gitIn(root, "rm", "-q", "--cached", ".env");
  const gitFolder = () => [
    readdirSync(join(root, ".git"), { recursive: true }),
    readFileSync(join(root, ".git/index")),
  ];
  const before = gitFolder();
  const commit = await importDirty(store, base);

  expect(gitFolder()).toEqual(before);
  const expected = [".gitignore", "edited", "forced.log", "new/ü\n.txt", "staged", "was-file/x", "was-folder"];
  expect(await listFiles(store, commit)).toEqual(expected);
  expect(await readFileAt(store, commit, "edited")).toBe("2");
  expect(await readFileAt(store, commit, "staged")).toBe("3");
  expect(gitIn(store.path, "rev-parse", `${commit}^`)).toBe(base);
});

test("locks left by a killed engine do not block a ref", async () => {
  const { store, base } = await storedProject();
  writeFiles(store.path, { "refs/runs/1/a.lock": "" });
  await keepCommit(store, "refs/runs/1/a", base);

  expect(gitIn(store.path, "rev-parse", "refs/runs/1/a")).toBe(base);
});

test("files are read exactly, and folders are listed by their literal name", async () => {
  const text = "\uFEFFone\r\ntwo\r\n\n";
  const { store, base } = await storedProject({ "[a]/ü b.md": text, "a/x": "", empty: "" });

  expect(await readFileAt(store, base, "[a]/ü b.md")).toBe(text);
  expect(await readFileAt(store, base, "empty")).toBe("");
  expect(await readFileAt(store, base, "a")).toBeUndefined();
  expect(await listFiles(store, base, "[a]")).toEqual(["[a]/ü b.md"]);
  await expect(readFileAt(store, "1".repeat(40), "empty")).rejects.toThrow("is not in the store");
});

test("line counts cover the files that exist, whatever text is given as a path", async () => {
  const { store, base } = await storedProject({ "two\nlines": "1\n2\n", "src/open": "1\n2\n3", empty: "" });
  const pieces = ["\n", "\0", "../", "./", "/", " missing", "src", ":", "@{1}", "^{tree}", "--x", "\ud800", "*"];
  const junk = fc.sample(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 4 }), { seed: 1, numRuns: 500 });

  expect([...(await lineCounts(store, base, [...junk, "two\nlines", "./src/open", "empty"]))]).toEqual([
    ["two\nlines", 2],
    ["./src/open", 3],
    ["empty", 0],
  ]);
});
