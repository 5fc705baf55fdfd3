import { execa } from "execa";
import { DeputantError } from "../../errors.ts";
import { git, tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";

interface PullRequest {
  branch: string;
  /** The default branch of the remote, if absent. */
  base?: string;
  title: string;
  body: string;
}

/** The exit code that gh documents for a command that needs a login. */
const NEEDS_LOGIN = 4;
/** The exit code of `git ls-remote --exit-code` where the remote answered and has no such ref. */
const NO_SUCH_REF = 2;

/** Pushes the branch and resolves to the URL of its pull request, whether new or already open. */
export async function openPullRequest(repo: Repository, { branch, base, title, body }: PullRequest): Promise<string> {
  const { remote, head } = await destination(repo, branch);
  // Asked first, so that nothing is pushed where no pull request can follow.
  const probe = await gh(repo, ["repo", "view", "--json", "name"]);
  if (probe.failed) throw ghFailure(`gh cannot reach this repository on GitHub, so nothing was pushed`, probe.stderr);
  if (base) await checkBase(repo, base);
  await push(repo, remote, branch);

  const flags = [`--head=${head}`, `--title=${title}`, "--body-file=-", ...(base ? [`--base=${base}`] : [])];
  const { failed, stdout, stderr } = await gh(repo, ["pr", "create", ...flags], body);
  const url = failed ? /already exists:\s+(https?:\S+)/.exec(stderr)?.[1] : /^https?:\S+$/m.exec(stdout)?.[0];
  if (!url) throw ghFailure(`${branch} was pushed to ${remote}, but gh opened no pull request`, stderr || stdout);
  return url;
}

async function destination({ root }: Repository, branch: string): Promise<{ remote: string; head: string }> {
  const [names, preferred] = await Promise.all([git(root, ["remote"]), tryGit(root, ["config", "remote.pushDefault"])]);
  const remotes = names.split("\n").filter(Boolean);
  const remote = [preferred.stdout, "origin"].find((name) => remotes.includes(name)) ?? remotes[0];
  if (!remote) {
    throw new DeputantError("no-remote", `${root} has no remote to push to.\nAdd one: git remote add origin URL`);
  }
  if (remotes.length === 1) return { remote, head: branch };
  if (![preferred.stdout, "origin"].includes(remote)) {
    throw new DeputantError(
      "no-remote",
      `${root} has several remotes: ${remotes.join(", ")}.\nChoose one to push to: git config remote.pushDefault NAME`,
    );
  }
  // The pull request may go to another remote than the push, as from a fork, so gh needs the branch's owner.
  const owner = /[:/]([^/:]+)\/[^/]+\/?$/.exec(await git(root, ["remote", "get-url", "--push", remote]))?.[1];
  return { remote, head: owner ? `${owner}:${branch}` : branch };
}

/** GitHub needs the base branch on its side. Any remote counts, since a fork's pull request goes to another. */
async function checkBase({ root }: Repository, base: string): Promise<void> {
  const remotes = (await git(root, ["remote"])).split("\n");
  for (const remote of remotes) {
    const { code } = await tryGit(root, ["ls-remote", "--exit-code", "--", remote, `refs/heads/${base}`]);
    // A remote that cannot be reached may have it.
    if (code !== NO_SUCH_REF) return;
  }
  throw new DeputantError(
    "no-remote-base",
    `A pull request needs its base, ${base}, on ${remotes.join(" or ")}, so nothing was pushed.\n` +
      `Push ${base} first, or name another base with --into BRANCH.`,
  );
}

async function push({ root }: Repository, remote: string, branch: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const args = ["push", "--no-follow-tags", "--", remote, `${ref}:${ref}`];
  // A pre-push hook may guard what leaves the machine.
  const { code, stderr } = await tryGit(root, args, { hooks: true });
  if (code !== 0) throw new DeputantError("push-failed", `${branch} could not be pushed to ${remote}:\n${stderr}`);
}

async function gh({ root }: Repository, args: string[], input = "") {
  const env = { GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", NO_COLOR: "1" };
  const result = await execa("gh", args, { cwd: root, input, env, reject: false });
  if (result.code === "ENOENT") {
    throw new DeputantError(
      "no-gh",
      "Opening a pull request needs the GitHub CLI, gh, which is not on the PATH.\nInstall it: https://cli.github.com",
    );
  }
  if (result.exitCode === NEEDS_LOGIN) throw new DeputantError("gh-login", "gh is not logged in.\nRun: gh auth login");
  return result;
}

function ghFailure(what: string, output: string): DeputantError {
  return new DeputantError("gh-failed", `${what}:\n${output}`);
}
