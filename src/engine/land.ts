// The steps that move candidates onto the run's head, and that head into the user's repository.
import type { Outcome } from "../core/events.ts";
import { land } from "../core/landing.ts";
import type { Merge, RunState, TaskState } from "../core/state.ts";
import type { Step } from "../core/steps.ts";
import { taskOf } from "../core/tasks.ts";
import { commitTree, mergeTrees, rebase } from "../store/git/commits.ts";
import { treeOf } from "../store/git/objects.ts";
import { publish } from "../store/git/publish.ts";
import { freeBranchName } from "../store/git/repository.ts";
import { keepCommit, type Store, storeGit } from "../store/git/store.ts";
import { runCheck } from "./check.ts";
import { messageFor } from "./commit-message.ts";
import { type Engine, notice, ownerOf, send, storeOf } from "./engine.ts";
import { ticked } from "./plan-file.ts";
import { stackOn } from "./stack.ts";
import { captureWorkspace } from "./work.ts";

export async function landTasks(
  engine: Engine,
  state: RunState,
  step: Step & { kind: "land" },
  signal: AbortSignal,
): Promise<Outcome> {
  const store = storeOf(engine);
  const landing = await land(state, step, {
    async stack(task, onto) {
      if (task.merge) return { commit: await commitMerge(store, state, { ...task, merge: task.merge }, onto, signal) };
      const moved = task.candidate?.files.length ? await rebase(store, task.candidate, onto) : undefined;
      if (moved?.conflicts.length) return { conflicts: moved.conflicts };
      const below = await treeOf(store, onto);
      const tree = await ticked(store, state, task, moved?.change.tree ?? below);
      if (tree === below) return { commit: onto };
      const message = messageFor(state, task);
      return { commit: await commitTree(store, { tree, parent: onto, message, sign: true, signal }) };
    },
    check: ({ runs }, commit, tasks) =>
      runCheck(engine, state, { commit, base: tasks[0]?.merge?.commit ?? step.head, tasks, runs }, signal),
  });
  const last = landing.landed.at(-1);
  if (last) await keepCommit(store, `${engine.layout.refs}/head`, last.commit);
  // The workspaces are freed before the next tasks start, so that those can reuse them. Their work is under refs.
  for (const { task } of landing.landed) {
    await send(engine, { kind: "release", workspace: ownerOf(state.run.id, task) });
  }
  return landing;
}

/** The commit that lands a merge. Where one side already contains the other and the builder changed nothing, it is that side. */
async function commitMerge(
  store: Store,
  state: RunState,
  task: TaskState & { merge: Merge },
  onto: string,
  signal: AbortSignal,
): Promise<string> {
  const { candidate, merge } = task;
  if (!candidate || merge.onto !== onto) throw new Error(`Task ${task.id} has no merge with ${onto}.`);
  const parent = await parentsOf(store, onto, merge);
  const [first = onto, second] = parent;
  if (!second && (await treeOf(store, first)) === candidate.tree) return first;
  const subject = second && `Merge branch '${merge.branch}' into ${state.branch}`;
  const message = messageFor(state, task, subject);
  return commitTree(store, { tree: candidate.tree, parent, message, sign: true, signal });
}

export async function rebaseCandidate(
  engine: Engine,
  state: RunState,
  id: number,
  { change, onto, atop }: Step & { kind: "rebase" },
): Promise<Outcome> {
  const rebased = await rebase(storeOf(engine), change, await stackOn(storeOf(engine), state, onto, atop));
  await keepCommit(storeOf(engine), `${engine.layout.refs}/steps/${id}`, rebased.change.commit);
  return { kind: "rebase", ...rebased };
}

/** Moves the run's branch in the user's repository. One that they have taken over is left to them. */
export async function publishHead(
  engine: Engine,
  { branch: wanted, published }: RunState,
  commit: string,
): Promise<Outcome> {
  const store = storeOf(engine);
  if (!wanted) throw new Error("This run has no branch.");
  const result = await publish(store, commit, wanted, published);
  if (result.ok) return { kind: "publish", branch: wanted };

  const branch = await freeBranchName(store.repository, wanted, [wanted]);
  if (!(await publish(store, commit, branch)).ok) throw new Error(`Cannot create the branch ${branch}.`);
  const warning = result.reason === "moved";
  const why = warning ? "has edits that this run does not take" : "is checked out";
  notice(
    engine,
    `${wanted} ${why}, so it was left alone. The run goes on in ${branch}.${warning ? " To merge in commits that you added: deputant sync" : ""}`,
    { warning },
  );
  return { kind: "publish", branch };
}

// A task that merges a branch into the run. Its work stands on git's own merge, so its change is only the resolution.

export async function mergeBranch(
  engine: Engine,
  state: RunState,
  id: number,
  step: Step & { kind: "merge" },
): Promise<Outcome> {
  const store = storeOf(engine);
  const task = taskOf(state, step.task);
  const { merge } = task;
  if (!merge) throw new Error(`Task ${task.id} merges nothing.`);
  // A resolution for an earlier head is of no use now, but it is kept under a ref.
  if (task.work) await captureWorkspace(engine, state, task, `${id}-before`);
  await send(engine, { kind: "release", workspace: ownerOf(state.run.id, task.id) });

  const rulesFrom = merge.isTarget ? merge.commit : state.run.base;
  const { tree, conflicts } = await mergeTrees(store, step.onto, merge.commit, rulesFrom);
  const parent = await parentsOf(store, step.onto, merge);
  const base = await commitTree(store, { tree, parent, message: `Merge ${merge.branch}, not yet resolved` });
  const commit = await commitTree(store, { tree, parent: base, message: `Work on task ${task.id}` });
  await keepCommit(store, `${engine.layout.refs}/steps/${id}`, commit);
  const conflicted = conflicts.length > 0 ? conflicts : undefined;
  return { kind: "merge", work: { base, commit, tree, files: [], problems: [], facts: [], conflicted } };
}

/** The run's head, then the commit that is merged in. Where one contains the other, only that one. */
async function parentsOf(store: Store, head: string, { commit }: Merge): Promise<string[]> {
  const independent = await storeGit(store, ["merge-base", "--independent", head, commit]);
  return [...new Set([head, commit])].filter((each) => independent.includes(each));
}
