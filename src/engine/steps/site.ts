// Where a turn takes place.
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { TurnResult } from "../../core/results.ts";
import { mayWrite } from "../../core/scope.ts";
import type { RunningTurn, TaskState } from "../../core/state.ts";
import type { TurnStep } from "../../core/steps.ts";
import { taskOf, taskOfTurn } from "../../core/tasks.ts";
import { commitTree, rebase, replaceFiles } from "../../git/commits.ts";
import { isSteering } from "../../git/steering.ts";
import type { Input } from "../../prompts/assignment.ts";
import type { Access } from "../../sandbox/sandbox.ts";
import { absentSettings } from "../../sandbox/trusted-settings.ts";
import { type Context, ownerOf, workshopOf } from "../context.ts";
import { capture, type Footing } from "./capture.ts";

export interface Site {
  cwd: string;
  readOnly: boolean;
  access?: Access;
  /** An empty folder, for a reviewer that judges from its prompt alone. */
  bare?: boolean;
  footing?: Footing;
  absent?: string[];
  inputs: Input[];
}

export async function prepareSite(context: Context, running: RunningTurn, signal: AbortSignal): Promise<Site> {
  const { state } = context.journal;
  const { step, id } = running;
  if (state.run.recipe.place === "folder") {
    const { folder, checkout, gitFolder } = state.run;
    const access = { readable: [checkout ?? [], gitFolder ?? []].flat() };
    const absent = context.sandbox.confined ? absentSettings(folder, state.settings.sandbox.writable) : [];
    return { absent, cwd: folder, readOnly: !mayWrite(taskOf(state, step.task ?? "")), access, inputs: [] };
  }

  const task = taskOfTurn(state, step);
  if (task && step.role === "builder") return buildersSite(context, running, task, signal);
  if (step.role === "compliance" && task?.candidate?.files.length) {
    const cwd = join(context.layout.homes, `${state.run.id}-${id}`, "review");
    await mkdir(cwd, { recursive: true });
    return { cwd, readOnly: true, bare: true, inputs: [] };
  }
  const workspace = await workshopOf(context).pool.claim("read", readerOf(context, running));
  const { commit, restored } = await steeredByBase(context, step, task);
  await workspace.checkout({ base: commit }, signal);
  const label = "These files instruct agents, so your folder has their old versions; the diff shows the real ones";
  return {
    cwd: workspace.path,
    readOnly: true,
    access: workspace.access,
    inputs: [{ label, text: restored.join("\n") }],
  };
}

/** Frees a reader's workspace, unless its session may go on there. A builder's is freed when its task lands. */
export async function leaveSite(context: Context, running: RunningTurn, result?: TurnResult): Promise<void> {
  if (running.step.role === "builder" || result?.kind === "report") return;
  await context.repository?.pool.release(readerOf(context, running));
}

function readerOf({ journal }: Context, { step, id }: RunningTurn): string {
  const { run } = journal.state;
  return step.task !== undefined && step.purpose === "work" ? ownerOf(run.id, step.task) : `${run.id}/turn-${id}`;
}

/** The task's own workspace: untouched where it already stands on the right commit, else with its work moved there. */
async function buildersSite(
  context: Context,
  { step, id }: RunningTurn,
  task: TaskState,
  signal: AbortSignal,
): Promise<Site> {
  const { store, pool, checker } = workshopOf(context);
  const workspace = await pool.claim("build", ownerOf(context.journal.state.run.id, task.id));
  let base = step.base;
  for (const change of step.atop ?? []) {
    const stacked = await rebase(store, change, base);
    base = stacked.conflicts.length > 0 ? change.commit : stacked.change.commit;
  }

  const site = { cwd: workspace.path, readOnly: !mayWrite(task), access: workspace.access };
  const inputs: Input[] = [];
  const standsOn = task.work && (await workspace.base());
  let conflicted: string[] | undefined;
  let commit = task.work?.commit ?? base;
  if (standsOn !== base) {
    // What is in the workspace may be newer than the last snapshot, if the person has been at it.
    const work = standsOn ? await capture(context, `${id}-before`, task, { base: standsOn, ahead: false }) : task.work;
    if (standsOn && work?.refused) {
      const footing = { base: standsOn, ahead: task.work?.ahead ?? false };
      return { ...site, footing, inputs: [{ label: "What the engine refused", text: work.problems.join("\n") }] };
    }
    const moved = work && (await rebase(store, work, base));
    commit = moved?.change.commit ?? base;
    await workspace.checkout({ base, commit: moved?.change.commit }, signal);
    if (work && moved?.conflicts.length) {
      conflicted = moved.conflicts;
      const sides = `The landed side: git show ${base}:PATH\nYour side: git show ${work.commit}:PATH`;
      inputs.push({ label: "Files in conflict", text: `${conflicted.join("\n")}\n\n${sides}` });
    }
  }
  const setup = await checker.prepare(workspace, commit, signal);
  if (setup && !setup.passed) {
    inputs.push({ label: "The set-up command failed here", text: `$ ${setup.command}\n${setup.output}` });
  }
  const footing = { base, ahead: Boolean(step.atop?.length), conflicted };
  return { ...site, footing, inputs };
}

/** The commit to read, with the files that instruct agents put back as they were before the work began. */
async function steeredByBase(
  context: Context,
  step: TurnStep,
  own?: TaskState,
): Promise<{ commit: string; restored: string[] }> {
  const { store } = workshopOf(context);
  const { run, tasks } = context.journal.state;
  const changed = [...tasks.flatMap((task) => task.landedFiles), ...(own?.work?.files ?? [])];
  const restored = [...new Set([...changed, ...(run.subject?.files ?? [])].filter(isSteering))];
  if (restored.length === 0) return { commit: step.base, restored };

  const from = run.subject?.since ?? run.base;
  const tree = await replaceFiles(store, step.base, Object.fromEntries(restored.map((path) => [path, { from }])));
  const message = "Restore the agents' instructions for the review";
  return { commit: await commitTree(store, { tree, parent: step.base, message }), restored };
}
