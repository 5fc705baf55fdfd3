// The four ways to end a run: merge its work, propose it in a pull request, keep its branch, or discard it.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { Input } from "../../core/events.ts";
import type { Ending, RunState } from "../../core/state.ts";
import { runStatus } from "../../core/status.ts";
import { landedTasks, partsOf } from "../../core/tasks.ts";
import { runCheck } from "../../engine/check.ts";
import { notice, storeOf } from "../../engine/engine.ts";
import { DeputantError, messageOf } from "../../errors.ts";
import { digestOf } from "../../files.ts";
import { tick } from "../../plan/tick.ts";
import {
  advance,
  describeCommits,
  findIncoming,
  type Incoming,
  mergeAside,
  rebaseAdvice,
} from "../../store/git/merge.ts";
import { deleteBranch, publish } from "../../store/git/publish.ts";
import { findOpen, openPullRequest, updatePullRequest } from "../../store/git/pull-request.ts";
import { freeBranchName, tipOf } from "../../store/git/repository.ts";
import type { RunLayout } from "../../store/layout.ts";
import { oneLine, shellWord } from "../../text.ts";
import type { RunDetails } from "../../views/details.ts";
import { WORDS } from "../../views/words.ts";
import { toMarkdown } from "../../views/written/markdown.ts";
import { pullRequestBody } from "../../views/written/pull-request.ts";
import { removeTree } from "../../worker/workspace/files.ts";
import { saveAndRelease, withStoppedRun } from "../hold/release.ts";
import type { HeldRun } from "../hold/services.ts";
import type { FinishOptions } from "../options.ts";
import { readJournal } from "../project.ts";
import { freeStorage } from "../upkeep/clean.ts";
import { ownTip, workOf } from "./work.ts";

type Finished = NonNullable<RunState["finished"]>;

/** GitHub refuses a longer body. */
const PULL_REQUEST_CHARS = 60_000;

export async function finish(
  run: { layout: RunLayout; details(): RunDetails },
  how: Ending,
  options: FinishOptions,
): Promise<void> {
  const { layout } = run;
  if (how === "discard" && options.confirm !== "discard") {
    throw new DeputantError(
      "not-confirmed",
      `Discarding deletes the branch and all the work of ${layout.id}, for good.\nTo go ahead: deputant finish discard --confirm discard --run ${layout.id}`,
    );
  }
  // It is checked again under the lease. This check keeps a discarded run from being given a new, empty store.
  refuseEnded(layout, readJournal(layout)?.state);
  const body = how === "pr" ? bodyOf(run.details()) : "";
  await withStoppedRun(layout, async (held) => {
    const { state } = held.journal;
    refuseEnded(layout, state);
    if (how === "merge" || how === "pr") checkReady(state, options);
    if (how !== "discard") await saveAndRelease(held);

    let finished: Finished = { how };
    if (how === "merge") finished = await merge(held, options);
    if (how === "pr") finished = await propose(held, body, options);
    if (how === "discard") finished = { how, detail: await discard(held) };
    const notices = how === "merge" ? tickUntrackedPlan(state) : [];
    held.journal.append(...notices, { type: "finished", finished }, { type: "stopped" });
    await held.cluster?.forget();
    await (how === "discard" ? freeStorage(layout) : removeTree(layout.homes));
  });
}

function refuseEnded({ id }: RunLayout, state?: RunState): void {
  const how = state?.finished?.how;
  if (how !== "merge" && how !== "discard") return;
  throw new DeputantError(
    "finished",
    `The run ${id} has been finished (${how}).\nFor another, add --run ID. To see the runs: deputant list`,
  );
}

/** A long report is cut between lines. Cut inside a code span, its text could act as a mention or a link. */
function bodyOf(details: RunDetails): string {
  const report = pullRequestBody(details, WORDS[details.lang])
    .map((block) => toMarkdown(block, 2))
    .join("\n\n");
  if (report.length <= PULL_REQUEST_CHARS) return report;
  return `${report.slice(0, report.lastIndexOf("\n", PULL_REQUEST_CHARS))}\n\n… deputant report --run ${details.id}`;
}

function checkReady(state: RunState, { unfinished }: FinishOptions): void {
  const { id } = state.run;
  if (!state.branch || state.head === state.run.base) {
    throw new DeputantError(
      "nothing-landed",
      `The run has landed no change.\nEnd it with: deputant finish keep --run ${id}, or deputant finish discard --run ${id}`,
    );
  }
  const status = runStatus(state, false);
  if (status === "done" || unfinished) return;
  throw new DeputantError(
    "not-done",
    `The run has not passed all its gates (status: ${status}).\nSee why with: deputant status --run ${id}\nTo take what has landed all the same, add --unfinished.`,
  );
}

/** Merges aside, tests the result, and only then moves the user's branch. */
async function merge(held: HeldRun, options: FinishOptions): Promise<Finished> {
  const store = storeOf(held);
  const { state } = held.journal;
  const { run, head, branch = "" } = state;
  const into = options.into ?? run.target;
  if (!into || into === branch) {
    const problem = into ? `${into} is the run's own branch.` : "The run did not start on a branch.";
    throw new DeputantError("no-target", `${problem}\nName one to merge into with --into BRANCH.`);
  }
  const work = await workOf(store, held.layout, state);
  const incoming = await findIncoming(store, { base: run.base, head, commit: work.commit }, into);
  await seekApproval(options, `Merge ${branch} into ${into}`, incoming);

  const merged = await mergeAside(store, incoming, `Merge ${branch}\n\n${oneLine(run.title, 200)}`, options.signal);
  if (merged.kind === "conflict") {
    const advice = incoming.leftOut.length > 0 ? rebaseAdvice(incoming, branch) : syncAdvice(state, into);
    throw new DeputantError(
      "merge-failed",
      `${branch} conflicts with ${into} in ${merged.files.join(", ")}, so nothing was merged.\n${advice}`,
    );
  }
  if (merged.kind === "merged") {
    await testMerge(held, merged, into, options.signal);
    await advance(store, { branch: into, from: merged.from, commit: merged.commit });
  }
  const edited = work.commit === head ? undefined : work;
  // Where the commits were replayed, the person's original ones are only on the run's branch, so that stays.
  const holdsTheirs = edited && incoming.leftOut.length > 0;
  if (!holdsTheirs && (await ownTip(store.repository, held.layout, state))) {
    await deleteBranch(store.repository, branch, work.commit);
  }
  return { how: "merge", detail: into, edited };
}

async function testMerge(
  held: HeldRun,
  { commit, from }: { commit: string; from: string },
  into: string,
  signal?: AbortSignal,
): Promise<void> {
  // Without a base it would be judged as a baseline, on which every failure counts as known.
  const check = await runCheck(held, held.journal.state, { commit, base: from }, signal);
  const failed = check.runs.find((each) => !each.passed);
  if (failed) {
    throw new DeputantError(
      "merge-failed",
      `Merged with ${into}, the work fails ${failed.command}, so nothing was merged.\n\n${failed.output}\n\n${syncAdvice(held.journal.state, into)}`,
    );
  }
}

function syncAdvice({ run }: RunState, into: string): string {
  const named = into === run.target ? "" : ` ${shellWord(into)}`;
  return `To have a builder bring the two together: deputant sync${named} --run ${run.id}`;
}

async function propose(held: HeldRun, report: string, options: FinishOptions): Promise<Finished> {
  const store = storeOf(held);
  const { repository } = store;
  const { state } = held.journal;
  const { run, head, branch: named = "", pullRequest, settings } = state;
  const open = pullRequest && (await findOpen(repository, pullRequest.url, options.signal));
  if (open && options.into && options.into !== open.baseRefName) {
    throw new DeputantError(
      "bad-setting",
      `${open.url} is open for ${open.baseRefName}.\nTo change that: gh pr edit ${open.url} --base ${shellWord(options.into)}`,
    );
  }
  const into = open?.baseRefName ?? options.into ?? run.target;
  const action = (branch: string): string =>
    open ? `Push ${branch} to ${open.url}` : `Propose ${branch} for ${into ?? "the default branch"}`;
  const { commit } = await workOf(store, held.layout, state);
  const tip = await ownTip(repository, held.layout, state);
  const branch = tip ? named : await freeBranchName(repository, named, []);
  if (tip !== commit && !(await publish(store, commit, branch)).ok) {
    throw new DeputantError(
      "branch-moved",
      `${branch} is checked out or was edited, and lacks what the run landed last, so nothing was pushed.\nFirst: deputant resume --run ${state.run.id}`,
    );
  }
  if (tip !== commit) held.journal.append({ type: "published", branch });
  if (into && (await tipOf(repository, into))) {
    const incoming = await findIncoming(store, { base: run.base, head, commit }, into);
    if (incoming.leftOut.length > 0) {
      throw new DeputantError(
        "removed-commits",
        `${branch} stands on commits that ${into} does not have, so nothing was pushed:\n` +
          `${describeCommits(incoming.leftOut)}\n${rebaseAdvice(incoming, branch)}`,
      );
    }
    await seekApproval(options, action(branch), incoming);
  } else await seekApproval(options, action(branch));

  const body =
    commit === head ? report : `The branch was edited after the run that this report describes.\n\n${report}`;
  const wait = { timeoutMs: settings.limits.commandTimeout, signal: options.signal };
  if (!open) {
    const title = oneLine(run.title, 200);
    const url = await openPullRequest(repository, { branch, base: into, title, body }, wait);
    held.journal.append({ type: "proposed", pullRequest: { url, into, body: digestOfBody(body) } });
    return { how: "pr", detail: url };
  }

  // A description that the person has edited is not replaced.
  const isOurs = [pullRequest.body, digestOfBody(body)].includes(digestOfBody(open.body));
  await updatePullRequest(repository, open, { branch, body: isOurs ? body : undefined }, wait);
  const written = isOurs ? digestOfBody(body) : pullRequest.body;
  held.journal.append({ type: "proposed", pullRequest: { url: open.url, into, body: written } });
  const stays = "The pull request's description has been edited, so it stays as it is. For a new one: deputant report";
  if (!isOurs) notice(held, stays, { warning: true });
  return { how: "pr", detail: open.url };
}

/** GitHub may trim a description, and change its line ends. */
function digestOfBody(body: string): string {
  return digestOf(body.replaceAll("\r\n", "\n").trim());
}

async function seekApproval({ approve }: FinishOptions, action: string, incoming?: Incoming): Promise<void> {
  const lines = [
    incoming
      ? `${action}:\n${describeCommits(incoming.commits) || "  (it has all the commits already)"}`
      : `${action}.`,
  ];
  if (incoming?.leftOut.length) {
    lines.push(`Without these, which the run started from and ${incoming.into} does not have:`);
    lines.push(describeCommits(incoming.leftOut));
  }
  if ((await approve?.(lines.join("\n"))) === false) throw new DeputantError("declined", "Nothing has changed.");
}

async function discard({ store, journal, layout }: HeldRun): Promise<string | undefined> {
  const { branch, published, head } = journal.state;
  const tip = store && (await ownTip(store.repository, layout, journal.state));
  if (!store || !tip || !branch) return undefined;
  const deleted = (tip === published || tip === head) && (await deleteBranch(store.repository, branch, tip));
  return deleted ? undefined : `${branch} is checked out or has commits of yours, so it was left in place.`;
}

/**
 * No commit can tick a plan that git does not track. Its file is ticked once the work is merged, so that the next run
 * does not build it again. A failure is a notice, since the merge stands.
 */
function tickUntrackedPlan(state: RunState): Input[] {
  const { path, tracked } = state.source;
  if (!state.run.recipe.fromPlan || !path || tracked || !existsSync(path)) return [];
  try {
    const text = readFileSync(path, "utf8");
    const ticked = tick(text, path, landedTasks(state).flatMap(partsOf));
    if (ticked !== text) writeFileSync(path, ticked);
    return [];
  } catch (error) {
    return [{ type: "notice", text: `The merged tasks could not be ticked in ${path}: ${messageOf(error)}` }];
  }
}
