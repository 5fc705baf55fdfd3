import { join } from "node:path";
import type { Ending, RunState } from "../core/state.ts";
import { runStatus } from "../core/status.ts";
import { type Context, workshopOf } from "../engine/context.ts";
import { DeputantError } from "../errors.ts";
import { importCommit } from "../git/import.ts";
import { advance, mergeAside } from "../git/merge.ts";
import { treeOf } from "../git/objects.ts";
import { deleteBranch, publish, tipOf } from "../git/publish.ts";
import { openPullRequest } from "../git/pull-request.ts";
import { dropRefs } from "../git/refs.ts";
import { mergeBase } from "../git/repository.ts";
import { removeTree } from "../git/workspace/files.ts";
import { releaseWorkspaces } from "../git/workspace/pool.ts";
import type { RunLayout } from "../journal/layout.ts";
import type { RunDetails } from "../report/details.ts";
import { toMarkdown } from "../report/written/markdown.ts";
import { fullReport } from "../report/written/result.ts";
import { oneLine } from "../text.ts";
import type { FinishOptions } from "./options.ts";
import { shelve, withStoppedRun } from "./shelve.ts";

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
      "Discarding deletes the run's branch and all its work, for good.\nTo go ahead: deputant finish discard --confirm discard",
    );
  }
  const body = how === "pr" ? bodyOf(run.details()) : "";
  await withStoppedRun(layout, async (context) => {
    const { state } = context.journal;
    if (state.finished?.how === "merge" || state.finished?.how === "discard") {
      throw new DeputantError(
        "finished",
        `The run ${layout.id} has been finished (${state.finished.how}).\nFor another, add --run ID. To see the runs: deputant list`,
      );
    }
    if (how === "merge" || how === "pr") checkReady(state, options);
    if (how !== "discard") await shelve(context);

    let detail: string | undefined;
    if (how === "merge") detail = await merge(context, options);
    if (how === "pr") detail = await propose(context, body, options);
    if (how === "discard") detail = await discard(context);
    context.journal.append({ type: "finished", finished: { how, detail } }, { type: "stopped" });
    await removeTree(layout.homes);
  });
}

/** Cut between lines: half a code span would let what it holds act as a mention or a link. */
function bodyOf(details: RunDetails): string {
  // A pull request may be public. Notices name the person's uncommitted files and folders, and a command its paths.
  const agent = details.agent.replace(/^(command|acp):.*/s, "$1");
  const report = toMarkdown(fullReport({ ...details, agent, notices: [] }));
  if (report.length <= PULL_REQUEST_CHARS) return report;
  return `${report.slice(0, report.lastIndexOf("\n", PULL_REQUEST_CHARS))}\n\n… deputant report --run ${details.id}`;
}

function checkReady(state: RunState, { unfinished }: FinishOptions): void {
  if (!state.branch || state.head === state.run.base) {
    throw new DeputantError(
      "nothing-landed",
      "The run has landed no change.\nEnd it with: deputant finish keep, or deputant finish discard",
    );
  }
  const status = runStatus(state, false);
  if (status === "done" || unfinished) return;
  throw new DeputantError(
    "not-done",
    `The run has not passed all its gates (it is ${status}).\nSee why with: deputant status\nTo take what has landed all the same, add --unfinished.`,
  );
}

/** Merges aside, tests the result, and only then moves the user's branch. */
async function merge(context: Context, { into: wanted, signal }: FinishOptions): Promise<string> {
  const { store, checker } = workshopOf(context);
  const { run, head, branch = "", published } = context.journal.state;
  const into = wanted ?? run.target;
  if (!into) {
    throw new DeputantError(
      "no-target",
      "The run did not start on a branch.\nName one to merge into with --into BRANCH.",
    );
  }
  // Commits that the person added to the run's branch go with it.
  const tip = published === head ? await tipOf(store.repository, branch) : undefined;
  const commit = tip && (await mergeBase(store.repository, tip, head).catch(() => undefined)) === head ? tip : head;
  await importCommit(store, commit);

  const merged = await mergeAside(store, { commit, into, message: `Merge ${branch}\n\n${oneLine(run.title, 200)}` });
  if (merged.kind === "conflict") {
    throw new DeputantError(
      "merge-failed",
      `${branch} conflicts with ${into} in ${merged.files.join(", ")}, so nothing was merged.\nTo merge by hand: git merge ${branch}`,
    );
  }
  if (merged.kind === "merged") {
    const check = await checker.check(
      { commit: merged.commit, tree: await treeOf(store, merged.commit), base: commit, verify: [] },
      signal,
    );
    const failed = check.runs.find((each) => !each.passed);
    if (failed) {
      throw new DeputantError(
        "merge-failed",
        `Merged with ${into}, the work fails ${failed.command}, so nothing was merged.\n\n${failed.output}`,
      );
    }
    await advance(store, { branch: into, from: merged.from, commit: merged.commit });
  }
  await deleteBranch(store.repository, branch, commit);
  return into;
}

async function propose(context: Context, body: string, { into }: FinishOptions): Promise<string> {
  const { store } = workshopOf(context);
  const { run, branch = "", head } = context.journal.state;
  // Where it is refused, the person has moved the branch on, and theirs is the one to propose.
  await publish(store, head, branch);
  return openPullRequest(store.repository, { branch, base: into ?? run.target, title: oneLine(run.title, 200), body });
}

async function discard({ repository, journal, layout }: Context): Promise<string | undefined> {
  const { branch, published, head } = journal.state;
  let detail: string | undefined;
  if (repository) {
    const { store } = repository;
    const tip = branch && (await tipOf(store.repository, branch));
    if (tip && published) {
      const deleted = (tip === published || tip === head) && (await deleteBranch(store.repository, branch, tip));
      if (!deleted) detail = `${branch} is checked out or has commits of yours, so it was left in place.`;
    }
    await releaseWorkspaces(layout.project.workspaces, (owner) => owner.startsWith(`${layout.id}/`));
    await dropRefs(store, layout.refs);
  }
  for (const folder of [layout.checks, layout.documents, join(layout.root, "turns")]) await removeTree(folder);
  return detail;
}
