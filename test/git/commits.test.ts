import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkSigning, commitTree, rebase } from "../../src/store/git/commits.ts";
import { listFiles, readFileAt, replaceFiles, treeOf } from "../../src/store/git/objects.ts";
import { commitFiles, gitIn, scratch, scratchRepository, writeFiles } from "../support/scratch.ts";
import { changeIn, storedProject, storeOf, useAwkwardSettings } from "./stored.ts";

const childOf = (base, more) => ({ tree: `${base}^{tree}`, parent: base, message: "Add it", ...more });

test("a commit has the user's identity and its message as given, and stays out of their repository", async () => {
  const { root, store, base } = await storedProject();
  const message = "--amend $(ü)\n\n# kept";
  const commit = await commitTree(store, childOf(base, { message, sign: true }));

  expect(gitIn(store.path, "log", "-1", "--format=%an %ce %P%n%B", commit)).toBe(
    `Test test@example.com ${base}\n${message}`,
  );
  expect(() => gitIn(root, "cat-file", "-e", commit)).toThrow();
});

test("a user with no identity gets a neutral one", async () => {
  const { root, store, base } = await storedProject();
  gitIn(root, "config", "--unset", "user.email");
  gitIn(root, "config", "user.name", "");
  const commit = await commitTree(store, childOf(base));

  expect(gitIn(store.path, "log", "-1", "--format=%an %ce", commit)).toBe("deputant deputant@localhost");
});

test("commits are signed where the user signs, and a missing key is reported up front", async () => {
  const { root, store, base } = await storedProject();
  const key = join(scratch(), "key");
  const settings = { "commit.gpgSign": "yes", "gpg.format": "ssh", "user.signingKey": key };
  for (const setting of Object.entries(settings)) gitIn(root, "config", ...setting);
  await expect(checkSigning(store)).rejects.toThrow(/signing does not work.*commit.gpgsign false/s);

  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  await checkSigning(store);
  const text = async (sign) =>
    gitIn(store.path, "cat-file", "commit", await commitTree(store, childOf(base, { sign })));
  expect(await text(true)).toContain("SSH SIGNATURE");
  expect(await text(false)).not.toContain("SSH SIGNATURE");
});

test("replacing files keeps modes, restores and removes, and leaves no empty folder", async () => {
  const root = scratchRepository({ "dócs/plan.md": "old", "AGENTS.md": "base", "rules/a": "base", other: "" });
  chmodSync(join(root, "dócs/plan.md"), 0o755);
  commitFiles(root, {});
  const project = await storeOf(root);
  const { store, base } = project;
  const { tree } = await changeIn(project, { "AGENTS.md": "edited", "rules/a": null, ".claude/x/y": "", mine: "" });
  const from = { from: base };
  const restored = { "AGENTS.md": from, "rules/a": from, ".claude/x/y": from, mine: from, "other/no": from };
  expect(await replaceFiles(store, tree, restored)).toBe(await treeOf(store, base));

  const ticked = await replaceFiles(store, tree, { "dócs/plan.md": "\uFEFFnew\r\n", "a/b\n/c": "" });
  expect(await readFileAt(store, ticked, "dócs/plan.md")).toBe("\uFEFFnew\r\n");
  expect(gitIn(store.path, "ls-tree", ticked, "dócs/plan.md")).toMatch(/^100755/);
  expect(await listFiles(store, ticked, "a")).toEqual(["a/b\n/c"]);
  await expect(replaceFiles(store, tree, { "../plan.md": "" })).rejects.toThrow("not a plain path");
});

test("replacing a file leaves a neighbour whose name is not UTF-8 as it was", async () => {
  const { store, base } = await storedProject();
  const input = Buffer.from(`100644 blob ${gitIn(store.path, "rev-parse", `${base}:a.txt`)}\tcaf\xe9\n`, "latin1");
  const tree = execFileSync("git", ["mktree"], { cwd: store.path, input }).toString().trim();
  const replaced = await replaceFiles(store, tree, { "plan.md": "" });

  expect(gitIn(store.path, "diff-tree", "--name-only", tree, replaced)).toBe("plan.md");
});

test("a rebase carries over the change alone, also onto a commit that does not descend from its base", async () => {
  const project = await storedProject();
  const { store } = project;
  const abandoned = await changeIn(project, { abandoned: "" });
  const change = await changeIn({ store, base: abandoned.commit }, { mine: "" });
  const landed = await changeIn(project, { theirs: "" });
  const rebased = await rebase(store, change, landed.commit);

  expect(rebased.conflicts).toEqual([]);
  expect(await listFiles(store, rebased.change.commit)).toEqual(["a.txt", "mine", "theirs"]);
  expect(gitIn(store.path, "log", "-1", "--format=%P %T", rebased.change.commit)).toBe(
    `${landed.commit} ${rebased.change.tree}`,
  );
  expect(await rebase(store, change, change.base)).toEqual({ change, conflicts: [] });
});

test("a conflict keeps both sides, whatever attributes and merge drivers say", async () => {
  const project = await storedProject({ "ü b": "base\n", gone: "1\n" });
  const change = await changeIn(project, { "ü b": "mine\n", gone: "2\n", ".gitattributes": "* merge=union\n" });
  const landed = await changeIn(project, { "ü b": "theirs\n", gone: null });
  writeFiles(project.root, { ".gitattributes": "* merge=union\n" });
  useAwkwardSettings();
  const rebased = await rebase(project.store, change, landed.commit);

  expect(rebased.conflicts).toEqual(["gone", "ü b"]);
  expect(await readFileAt(project.store, rebased.change.tree, "ü b")).toMatch(
    /^<{7} \w+\ntheirs\n={7}\nmine\n>{7} \w+\n$/,
  );
});
