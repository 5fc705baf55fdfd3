// Pushing a run's branch, and opening or updating its pull request.
import { z } from "zod";
import { DeputantError } from "../../errors.ts";
import { gh, ghFailure, ghJson, tryGh } from "./gh.ts";
import { type GitResult, git, linesOf, tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";

interface NewPullRequest {
  branch: string;
  /** The default branch of the remote, if absent. */
  base?: string;
  title: string;
  body: string;
}

/** What ends the wait for a remote that does not answer. */
export interface WaitLimit {
  timeoutMs: number;
  signal?: AbortSignal;
}

const viewSchema = z.object({ state: z.string(), body: z.string(), headRefName: z.string(), baseRefName: z.string() });

export type OpenPullRequest = z.infer<typeof viewSchema> & { url: string };

/** The exit code of `git ls-remote --exit-code` where the remote answered and has no such ref. */
const NO_SUCH_REF = 2;

/** Pushes the branch and resolves to the URL of its pull request, whether new or already open. */
export async function openPullRequest(
  repo: Repository,
  { branch, base, title, body }: NewPullRequest,
  wait: WaitLimit,
): Promise<string> {
  const call = { cwd: repo.root, signal: wait.signal };
  const { remote, head } = await destination(repo, branch);
  // Asked first, so that nothing is pushed where no pull request can follow.
  await gh(
    ["repo", "view", "--json", "name"],
    "gh cannot reach this repository on GitHub, so nothing was pushed",
    call,
  );
  if (base) await checkBase(repo, base, wait);
  await push(repo, { remote, branch, to: branch }, wait);

  const flags = [`--head=${head}`, `--title=${title}`, "--body-file=-", ...(base ? [`--base=${base}`] : [])];
  const { failed, stdout, stderr } = await tryGh(["pr", "create", ...flags], { ...call, input: body });
  const url = failed ? /already exists:\s+(https?:\S+)/.exec(stderr)?.[1] : /^https?:\S+$/m.exec(stdout)?.[0];
  if (!url) throw ghFailure(`${branch} was pushed to ${remote}, but gh opened no pull request`, stderr || stdout);
  return url;
}

/** Throws unless the pull request is still open. */
export async function findOpen(repo: Repository, url: string, signal?: AbortSignal): Promise<OpenPullRequest> {
  const args = ["pr", "view", "--json", Object.keys(viewSchema.shape).join(), "--", url];
  const found = await ghJson(viewSchema, args, `gh cannot read ${url}`, { cwd: repo.root, signal });
  if (found.state === "OPEN") return { ...found, url };
  const fix = found.state === "MERGED" ? "Start a new run for more changes." : `Reopen it first: gh pr reopen ${url}`;
  throw new DeputantError("pr-closed", `${url} is ${found.state.toLowerCase()}, so nothing has changed.\n${fix}`);
}

/** Pushes the branch to the pull request's own, which may have another name. With a `body`, replaces its description. */
export async function updatePullRequest(
  repo: Repository,
  { url, headRefName }: OpenPullRequest,
  { branch, body }: { branch: string; body?: string },
  wait: WaitLimit,
): Promise<void> {
  const { remote } = await destination(repo, branch);
  await push(repo, { remote, branch, to: headRefName }, wait);
  if (body === undefined) return;
  // `gh pr edit` also asks for the pull request's projects, which takes a scope that few logins have.
  const { api, repository, number } = addressOf(url);
  await gh(
    [...api, "--method=PATCH", "--input=-", `repos/${repository}/pulls/${number}`],
    `${branch} was pushed, but the description of ${url} was not updated`,
    { cwd: repo.root, input: JSON.stringify({ body }), signal: wait.signal },
  );
}

/** `api` starts a call of gh to the pull request's host, and `repository` is OWNER/NAME. */
export function addressOf(url: string): { api: string[]; host: string; repository: string; number: string } {
  const { host, pathname } = new URL(url);
  const [, owner, name, , number = ""] = pathname.split("/");
  return { api: ["api", `--hostname=${host}`], host, repository: `${owner}/${name}`, number };
}

async function destination({ root }: Repository, branch: string): Promise<{ remote: string; head: string }> {
  const [names, preferred] = await Promise.all([git(root, ["remote"]), tryGit(root, ["config", "remote.pushDefault"])]);
  const remotes = linesOf(names);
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
async function checkBase(repo: Repository, base: string, wait: WaitLimit): Promise<void> {
  const remotes = linesOf(await git(repo.root, ["remote"]));
  for (const remote of remotes) {
    const { code } = await remoteGit(repo, ["ls-remote", "--exit-code", "--", remote, `refs/heads/${base}`], wait);
    // A remote that cannot be reached may have it.
    if (code !== NO_SUCH_REF) return;
  }
  throw new DeputantError(
    "no-remote-base",
    `A pull request needs its base, ${base}, on ${remotes.join(" or ")}, so nothing was pushed.\n` +
      `Push ${base} first, or name another base with --into BRANCH.`,
  );
}

/** Never by force, so what others pushed to the branch stays. */
async function push(
  repo: Repository,
  { remote, branch, to }: { remote: string; branch: string; to: string },
  wait: WaitLimit,
): Promise<void> {
  const args = ["push", "--no-follow-tags", "--", remote, `refs/heads/${branch}:refs/heads/${to}`];
  const { code, stderr } = await remoteGit(repo, args, wait);
  if (code === 0) return;
  const first = /\((fetch first|non-fast-forward)\)/.test(stderr)
    ? ` Bring in the commits that it lacks (git switch ${branch} && git pull --no-rebase ${remote} ${to}).`
    : "";
  throw new DeputantError(
    "push-failed",
    `${branch} could not be pushed to ${remote}:\n${stderr}\nThe work stays on the branch.${first} Then finish again.`,
  );
}

/** Runs a git command that talks to a remote. */
async function remoteGit({ root }: Repository, args: string[], { timeoutMs, signal }: WaitLimit): Promise<GitResult> {
  const timeout = AbortSignal.timeout(timeoutMs);
  const stop = AbortSignal.any([timeout, ...(signal ? [signal] : [])]);
  try {
    // A pre-push hook may guard what leaves the machine.
    return await tryGit(root, args, { hooks: true, signal: stop });
  } catch (error) {
    if (!stop.aborted) throw error;
    const why = timeout.aborted ? `did not end in ${Math.ceil(timeoutMs / 1000)} s` : "was stopped";
    throw new DeputantError(
      "push-failed",
      `git ${args[0]} ${why}.\nThe work stays on its branch, so you can finish again.`,
    );
  }
}
