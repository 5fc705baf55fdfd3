import type { Outcome } from "../../core/events.ts";
import type { TaskState } from "../../core/state.ts";
import type { Step } from "../../core/steps.ts";
import { partsOf, taskOf } from "../../core/tasks.ts";
import { commitTree, replaceFiles } from "../../git/commits.ts";
import { treeOf } from "../../git/objects.ts";
import { tick } from "../../plan/tick.ts";
import { type Context, reportDenials, workshopOf } from "../context.ts";
import { planIn } from "../plan-file.ts";
import { warmReader } from "../warm-up.ts";

export function checkBaseline(context: Context, signal: AbortSignal): Promise<Outcome> {
  return checkCommit(context, context.journal.state.run.base, signal);
}

/** A candidate is tested as it would land, with its tick, so that a landing on the same base needs no second run. */
export async function checkChange(
  context: Context,
  step: Step & { kind: "check" },
  signal: AbortSignal,
): Promise<Outcome> {
  if (step.task === undefined) return checkCommit(context, step.change.commit, signal, step.change.base);
  const { store, checker } = workshopOf(context);
  const task = taskOf(context.journal.state, step.task);
  const tree = await ticked(context, step.change.tree, task);
  const commit =
    tree === step.change.tree
      ? step.change.commit
      : await commitTree(store, { tree, parent: step.change.base, message: "Candidate" });
  const reader = warmReader(context, step.change.commit, signal);
  const check = await checker
    .check({ commit, tree, base: step.change.base, verify: verifyCommands([task]) }, signal)
    .finally(() => reader);
  reportDenials(context, check.runs.at(-1)?.denials ?? [], task.id);
  return { kind: "check", check };
}

/** The tree with the task ticked in its plan, where the plan is a tracked file. */
export async function ticked(context: Context, tree: string, task: TaskState): Promise<string> {
  const { store } = workshopOf(context);
  const parts = partsOf(task);
  const key = parts.map(({ id }) => id).join();
  const known = context.ticks.get(key);
  if (known?.from === tree) return known.to;

  const plan = await planIn(context, tree);
  if (!plan) return tree;
  const { path, text } = plan;
  const after = tick(text, path, parts);
  const to = after === text ? tree : await replaceFiles(store, tree, { [path]: after });
  context.ticks.set(key, { from: tree, to });
  return to;
}

export function verifyCommands(tasks: TaskState[]): string[] {
  const parts = tasks.flatMap(partsOf).filter((part) => part.kind !== "manual");
  return [...new Set(parts.flatMap((part) => part.fields.verify ?? []))];
}

async function checkCommit(context: Context, commit: string, signal: AbortSignal, base?: string): Promise<Outcome> {
  const { store, checker } = workshopOf(context);
  return {
    kind: "check",
    check: await checker.check({ commit, tree: await treeOf(store, commit), base, verify: [] }, signal),
  };
}
