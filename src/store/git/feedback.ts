// What is open on a pull request: its failed checks, and the unresolved comments of people who may write to it.
import { z } from "zod";
import { inert } from "../../text.ts";
import { type GhCall, ghJson, tryGh, visibleText } from "./gh.ts";
import { addressOf } from "./pull-request.ts";

export interface Feedback {
  /** GitHub's id for it. A thread's is that of its last comment, so that a reply makes it new. */
  id: string;
  text: string;
}

/** `strangers` counts the comments that are left out, since their authors may not write to the repository. */
export async function readFeedback(url: string, call: GhCall): Promise<{ items: Feedback[]; strangers: number }> {
  const list = <T>(connection: Connection<T>): Promise<T[]> => nodesOf(url, connection, call);
  const [threads, reviews, comments, checks] = await Promise.all([
    list(THREADS),
    list(REVIEWS),
    list(COMMENTS),
    list(CHECKS),
  ]);

  // Only a review says whether its author may push. A comment's `authorAssociation` also covers people who can only read.
  const writers = new Set<string>();
  for (const login of new Set(comments.flatMap(({ author }) => author?.login ?? []))) {
    if (await mayWrite(url, login, call)) writers.add(login);
  }
  const settled = (review: (typeof reviews)[number], index: number): boolean =>
    ["DISMISSED", "PENDING"].includes(review.state) ||
    reviews.slice(index).some(({ state, author }) => state === "APPROVED" && author?.login === review.author?.login);
  const discussions = [
    ...threads
      .filter(({ isResolved }) => !isResolved)
      .map(({ path, line, comments: { nodes } }) => ({
        place: line ? `On ${path}:${line}` : `On ${path}, at lines that have changed since`,
        said: nodes
          .filter(({ pullRequestReview }) => pullRequestReview?.state !== "PENDING")
          .map((each) => ({ ...each, trusted: each.pullRequestReview?.authorCanPushToRepository === true })),
      })),
    ...reviews
      .filter((review, index) => !settled(review, index))
      .map((each) => ({ place: "In a review", said: [{ ...each, trusted: each.authorCanPushToRepository }] })),
    ...comments.map((each) => ({
      place: "On the pull request",
      said: [{ ...each, trusted: writers.has(each.author?.login ?? "") }],
    })),
  ].map(({ place, said }) => ({ place, said: said.filter(({ body, isMinimized }) => body.trim() && !isMinimized) }));

  const items = discussions.flatMap(({ place, said }): Feedback[] => {
    const taken = said.filter(({ trusted }) => trusted);
    const lines = taken.map(({ author, body }) => `${author?.login}: ${visibleText(body).trim()}`);
    return taken.slice(-1).map(({ id }) => ({ id, text: `${place}:\n${lines.join("\n")}` }));
  });
  for (const check of checks.filter(({ result }) => FAILED.includes(result ?? ""))) {
    const parts = [`The check "${check.name}" failed.`, check.title, check.summary, await logOf(url, check.link, call)];
    items.push({ id: check.id, text: parts.filter(Boolean).join("\n") });
  }
  return { items, strangers: discussions.flatMap(({ said }) => said.filter(({ trusted }) => !trusted)).length };
}

const FAILED = ["FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE"];
const LOG_LINES = 80;

/** The end of the failed steps' log, for a job of GitHub Actions that still has one. */
async function logOf(url: string, link: string | null | undefined, call: GhCall): Promise<string | undefined> {
  const job = /\/actions\/runs\/\d+\/jobs?\/(\d+)/.exec(link ?? "")?.[1];
  if (!job) return undefined;
  const { host, repository } = addressOf(url);
  const { stdout } = await tryGh(["run", "view", `--repo=${host}/${repository}`, `--job=${job}`, "--log-failed"], call);
  const lines = stdout.split("\n");
  // The log may go on with the job's clean-up. Each line starts with its job, its step and a time.
  const end = lines.findLastIndex((line) => line.includes("##[error]")) + 1 || lines.length;
  return lines
    .slice(Math.max(0, end - LOG_LINES), end)
    .map((line) => inert(line.replace(/^[^\t]*\t[^\t]*\t\uFEFF?\S+Z /, "")).slice(0, 400))
    .join("\n");
}

/** Also false where GitHub will not say. It tells only a person who may write there themselves. */
async function mayWrite(url: string, login: string, call: GhCall): Promise<boolean> {
  const { api, repository } = addressOf(url);
  const path = `repos/${repository}/collaborators/${encodeURIComponent(login)}/permission`;
  const { stdout } = await tryGh([...api, path, "--jq=.permission"], call);
  return ["admin", "write"].includes(stdout);
}

/** A list of a pull request in GitHub's GraphQL API. `query` holds PAGE where its arguments go. */
interface Connection<T> {
  query: string;
  node: z.ZodType<T>;
}

const PAGE_INFO = "pageInfo { hasNextPage endCursor }";
const SAID = "id body isMinimized author { login }";
const said = z.object({
  id: z.string(),
  body: z.string(),
  isMinimized: z.boolean(),
  author: z.object({ login: z.string() }).nullable(),
});
const review = z.object({ state: z.string(), authorCanPushToRepository: z.boolean() });
const optional = z.string().nullish();

const THREADS = {
  query: `reviewThreads(PAGE) { ${PAGE_INFO} list: nodes { isResolved path line
    comments(first: 100) { nodes { ${SAID} pullRequestReview { state authorCanPushToRepository } } } } }`,
  node: z.object({
    isResolved: z.boolean(),
    path: z.string(),
    line: z.number().nullable(),
    comments: z.object({ nodes: z.array(said.extend({ pullRequestReview: review.nullable() })) }),
  }),
};
const REVIEWS = {
  query: `reviews(PAGE) { ${PAGE_INFO} list: nodes { ${SAID} state authorCanPushToRepository } }`,
  node: said.extend(review.shape),
};
const COMMENTS = { query: `comments(PAGE) { ${PAGE_INFO} list: nodes { ${SAID} } }`, node: said };
const CHECKS = {
  query: `commits(last: 1) { nodes { commit { statusCheckRollup { contexts(PAGE) { ${PAGE_INFO} list: nodes {
    ... on CheckRun { id name conclusion title summary link: detailsUrl }
    ... on StatusContext { id name: context state title: description } } } } } } }`,
  node: z
    .object({ id: z.string(), name: z.string(), conclusion: optional, state: optional })
    .extend({ title: optional, summary: optional, link: optional })
    .transform((check) => ({ ...check, result: check.conclusion ?? check.state })),
};

async function nodesOf<T>(url: string, { query, node }: Connection<T>, call: GhCall): Promise<T[]> {
  const { api, repository, number } = addressOf(url);
  const [owner, name] = repository.split("/");
  const whole = `query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
    repository(owner: $owner, name: $name) { pullRequest(number: $number) {
      ${query.replace("PAGE", "first: 50, after: $endCursor")} } } }`;
  const page = z.object({
    list: z.array(node),
    pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  });
  const args = [...api, "graphql", "--input=-", '--jq=[.. | objects | select(has("list"))]'];
  const nodes: T[] = [];
  for (let endCursor: string | null = null, more = true; more; ) {
    const input: string = JSON.stringify({
      query: whole,
      variables: { owner, name, number: Number(number), endCursor },
    });
    // A commit without checks has no such list.
    const [found] = await ghJson(z.array(page), args, `gh cannot read ${url}`, { ...call, input });
    nodes.push(...(found?.list ?? []));
    more = found?.pageInfo.hasNextPage ?? false;
    endCursor = found?.pageInfo.endCursor ?? null;
  }
  return nodes;
}
