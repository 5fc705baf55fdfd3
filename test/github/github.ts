// A GitHub for the real gh to talk to. Its API is on a socket in a scratch folder, and its git is a bare repository.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { gitIn, scratch, writeFiles } from "../support/scratch.ts";

export const hasGh = spawnSync("gh", ["--version"]).status === 0;

const HOST = "github.localhost";
const HOME = `http://${HOST}/me/project`;

/** Makes it the checkout's origin. The test changes `site` as people would on the web, and gives commands `env`. */
export async function github(checkout) {
  const folder = scratch();
  const bare = join(folder, "me/project.git");
  const site = { issue: {}, pulls: [], threads: [], reviews: [], comments: [], checks: [], writers: [], queries: [] };
  const server = createServer(async (request, response) => {
    const answer = respond(site, request, JSON.parse((await text(request)) || "{}"));
    response.writeHead(answer ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify(answer ?? { message: `Not found: ${request.url}` }));
  }).listen(join(folder, "api"));
  await once(server, "listening");
  onTestFinished(() => void server.close());

  writeFiles(folder, {
    "config.yml": `version: "1"\nhttp_unix_socket: ${join(folder, "api")}\n`,
    ssh: `#!/bin/sh\ncd '${folder}' && exec sh -c "git \${2#git-}"\n`,
  });
  chmodSync(join(folder, "ssh"), 0o755);
  gitIn(folder, "init", "-q", "--bare", bare);
  gitIn(checkout, "config", "core.sshCommand", join(folder, "ssh"));
  gitIn(checkout, "config", "ssh.variant", "simple");
  gitIn(checkout, "remote", "add", "origin", `git@${HOST}:me/project.git`);
  gitIn(checkout, "push", "-q", "origin", "main");
  const env = {
    GH_CONFIG_DIR: folder,
    GH_HOST: HOST,
    GH_TOKEN: "dummy",
    GH_ENTERPRISE_TOKEN: "dummy",
    GH_TELEMETRY: "0",
    DO_NOT_TRACK: "1",
  };
  return { site, bare, env };
}

function respond(site, { method, url }, body) {
  const [pull] = site.pulls;
  if (url.endsWith("/graphql")) return { data: graphql(site, body) };
  if (method === "PATCH" && url.endsWith("/repos/me/project/pulls/7")) return Object.assign(pull, body);
  const login = /\/repos\/me\/project\/collaborators\/(.*)\/permission$/.exec(url)?.[1];
  return login && { permission: site.writers.includes(login) ? "write" : "read" };
}

function graphql(site, { query, variables = {} }) {
  site.queries.push(query);
  const [pull] = site.pulls;
  const of = (pullRequest) => ({ repository: { pullRequest } });
  // One at a time, so that a reader has to turn the pages.
  const page = (nodes, at = Number(variables.endCursor ?? 0)) => ({
    list: nodes.slice(at, at + 1),
    pageInfo: { hasNextPage: at + 1 < nodes.length, endCursor: String(at + 1) },
  });
  if (query.includes("createPullRequest")) {
    site.pulls.push({ ...variables.input, id: "PR", number: 7, state: "OPEN", url: `${HOME}/pull/7` });
    return { createPullRequest: { pullRequest: { id: "PR", url: `${HOME}/pull/7` } } };
  }
  if (query.includes("IssueByNumber")) {
    const issue = {
      __typename: "Issue",
      number: variables.number,
      url: `${HOME}/issues/${variables.number}`,
      ...site.issue,
    };
    return { repository: { hasIssuesEnabled: true, issue } };
  }
  if (query.includes("PullRequestByNumber")) return of(pull);
  if (query.includes("PullRequestForBranch")) return { repository: { pullRequests: { nodes: [] } } };
  if (query.includes("reviewThreads(")) return of({ reviewThreads: page(site.threads) });
  if (query.includes("reviews(")) return of({ reviews: page(site.reviews) });
  if (query.includes("comments(")) return of({ comments: page(site.comments) });
  if (query.includes("contexts(")) {
    return of({ commits: { nodes: [{ commit: { statusCheckRollup: { contexts: page(site.checks) } } }] } });
  }
  const repository = {
    id: "R",
    name: "project",
    owner: { login: "me" },
    viewerPermission: "WRITE",
    defaultBranchRef: { name: "main" },
  };
  return query.includes("RepositoryNetwork") ? { viewer: { login: "me" }, repo_000: repository } : { repository };
}
