import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openPullRequest } from "../../src/store/git/pull-request.ts";
import { findRepository } from "../../src/store/git/repository.ts";
import { gitIn, scratch, scratchRepository } from "../support/scratch.ts";

const URL = "https://example.com/me/project/pull/7";
const request = { branch: "run", base: "main", title: "--web $(x)", body: "Line one\n`two`" };

/** A project with a bare remote. The PATH holds only git, cat and, if a script is given, a stand-in gh. */
async function project(script) {
  const root = scratchRepository();
  const remote = join(scratch(), "me", "project.git");
  const bin = scratch();
  mkdirSync(remote, { recursive: true });
  gitIn(remote, "init", "-q", "--bare");
  gitIn(root, "remote", "add", "origin", remote);
  gitIn(root, "push", "-q", "origin", "main");
  gitIn(root, "branch", "run");
  for (const name of ["git", "cat"]) {
    symlinkSync(
      execFileSync("sh", ["-c", `command -v ${name}`])
        .toString()
        .trim(),
      join(bin, name),
    );
  }
  const record = `{ printf '%s\\n' "$@"; cat; } > "$0.call"`;
  if (script) writeFileSync(join(bin, "gh"), `#!/bin/sh\n${record}\n${script}\n`, { mode: 0o755 });
  vi.stubEnv("PATH", bin);
  onTestFinished(() => vi.unstubAllEnvs());
  const repo = await findRepository(root);
  return {
    root,
    open: (more = {}, timeoutMs = 60_000) => openPullRequest(repo, { ...request, ...more }, { timeoutMs }),
    pushed: () => gitIn(remote, "for-each-ref", "--format=%(refname)").replace(/^refs\/heads\/main\n?/, ""),
    lastCall: () => readFileSync(join(bin, "gh.call"), "utf8"),
  };
}

test("the branch alone is pushed, and title and body reach gh as text", async () => {
  const { open, pushed, lastCall } = await project(`echo ${URL}`);

  expect(await open()).toBe(URL);
  expect(pushed()).toBe("refs/heads/run");
  expect(lastCall()).toBe(`pr\ncreate\n--head=run\n--title=--web $(x)\n--body-file=-\n--base=main\n${request.body}`);
});

test("from a fork, gh is told who owns the branch", async () => {
  const { root, open, lastCall } = await project(`echo ${URL}`);
  gitIn(root, "remote", "add", "upstream", scratch());
  await open();

  expect(lastCall()).toContain("--head=me:run\n");
});

test("a pull request that is already open gives its URL", async () => {
  const exists = `a pull request for branch "run" into branch "main" already exists:\n${URL}`;
  const { open } = await project(`if [ "$1" = pr ]; then echo '${exists}' >&2; exit 1; fi`);

  expect(await open()).toBe(URL);
});

test.for([
  ["no gh", undefined, "Install it"],
  ["no login", "exit 4", "gh auth login"],
  ["an expired login", "echo 'HTTP 401: Bad credentials' >&2; exit 1", "Bad credentials"],
])("with %s, the cause is named and nothing is pushed", async ([, script, message]) => {
  const { open, pushed } = await project(script);

  await expect(open()).rejects.toThrow(message);
  expect(pushed()).toBe("");
});

test("the user's pre-push hook can stop the push", async () => {
  const { root, open, pushed } = await project(`echo ${URL}`);
  writeFileSync(join(root, ".git/hooks/pre-push"), "#!/bin/sh\necho 'found a secret' >&2\nexit 1\n", { mode: 0o755 });

  await expect(open()).rejects.toThrow(/could not be pushed to origin:\nfound a secret/);
  expect(pushed()).toBe("");
});

test("a repository with no remote is told how to add one", async () => {
  const { root, open } = await project(`echo ${URL}`);
  gitIn(root, "remote", "remove", "origin");

  await expect(open()).rejects.toThrow("git remote add origin");
});

test("a base that the remote lacks is found out before anything is pushed", async () => {
  const { open, pushed } = await project(`echo ${URL}`);

  await expect(open({ base: "local-only" })).rejects.toThrow("needs its base, local-only, on origin");
  expect(pushed()).toBe("");
});

test("a push that hangs is given up, and can be tried again", async () => {
  const { root, open, pushed } = await project(`echo ${URL}`);
  const hook = join(root, ".git/hooks/pre-push");
  writeFileSync(hook, '#!/bin/sh\nwhile [ -e "$0" ]; do /bin/sleep 0.1; done\n', { mode: 0o755 });

  await expect(open({ base: undefined }, 1000)).rejects.toThrow("git push did not end in 1 s.\nThe work stays");
  expect(pushed()).toBe("");
  rmSync(hook);
  expect(await open()).toBe(URL);
});
