import { conflictVerdict } from "../../core/after-gate.ts";
import type { Outcome } from "../../core/events.ts";
import { isManual } from "../../core/need.ts";
import type { TaskState } from "../../core/state.ts";
import type { Step } from "../../core/steps.ts";
import { partsOf, taskOf } from "../../core/tasks.ts";
import { commitTree, rebase } from "../../git/commits.ts";
import { treeOf } from "../../git/objects.ts";
import { keep } from "../../git/refs.ts";
import { oneLine } from "../../text.ts";
import type { CheckResult } from "../../vocabulary.ts";
import { type Context, ownerOf, workshopOf } from "../context.ts";
import { ticked, verifyCommands } from "./check.ts";

type Landing = Outcome & { kind: "land" };

interface Layer {
  task: TaskState;
  commit: string;
  tree: string;
}

/** Stacks the waiting changes on the head and tests them together. The head only ever moves to a tree that passed. */
export async function land(context: Context, step: Step & { kind: "land" }, signal: AbortSignal): Promise<Outcome> {
  const { store, pool } = workshopOf(context);
  const { state } = context.journal;
  const stack: Layer[] = [];
  let top = { commit: step.head, tree: await treeOf(store, step.head) };

  for (const id of step.tasks) {
    const task = taskOf(state, id);
    const { candidate } = task;
    const moved = candidate?.files.length ? await rebase(store, candidate, top.commit) : undefined;
    if (moved?.conflicts.length) {
      // It may conflict only with a change that is about to be refused, so it waits for the next landing.
      if (stack.length > 0) continue;
      return { kind: "land", landed: [], rejected: { task: id, verdict: conflictVerdict(moved.conflicts) } };
    }
    const tree = await ticked(context, moved?.change.tree ?? top.tree, task);
    if (tree !== top.tree) {
      top = {
        tree,
        commit: await commitTree(store, { tree, parent: top.commit, message: messageFor(task), sign: true }),
      };
    }
    stack.push({ task, ...top });
  }

  const landing = state.run.recipe.gates.includes("check") ? await bisect(context, stack, signal) : landingOf(stack);
  const last = landing.landed.at(-1);
  if (last) await keep(store, `${context.layout.refs}/head`, last.commit);
  // Freed before their dependents start, which then find them warm. Their work is under refs, should they be needed again.
  await Promise.all(landing.landed.map(({ task }) => pool.release(ownerOf(state.run.id, task))));
  return landing;
}

/** Lands the stack if it passes; else a part that passes, and refuses the change that breaks it. */
async function bisect(context: Context, stack: Layer[], signal: AbortSignal): Promise<Landing> {
  const { checker } = workshopOf(context);
  let good = 0;
  let bad: { size: number; layer: Layer; check: CheckResult } | undefined;
  for (let size = stack.length; size > good; size = bad ? Math.floor((good + bad.size) / 2) : good) {
    const layer = stack[size - 1];
    if (!layer) break;
    const verify = verifyCommands(stack.slice(0, size).map(({ task }) => task));
    // A person's task brings only its tick, and has no builder to send a failure to.
    const untouched = stack.slice(good, size).every(({ task }) => isManual(task));
    const check = untouched
      ? undefined
      : await checker.check(
          { commit: layer.commit, tree: layer.tree, base: context.journal.state.head, verify },
          signal,
        );
    if (check && !check.passed) bad = { size, layer, check };
    else good = size;
  }
  const rejected = bad && { task: bad.layer.task.id, verdict: { passed: false, check: bad.check } };
  return { ...landingOf(stack.slice(0, good)), rejected };
}

function landingOf(stack: Layer[]): Landing {
  return { kind: "land", landed: stack.map(({ task, commit }) => ({ task: task.id, commit })) };
}

/** Holds no word of an agent's, which could pass for a trailer or close an issue. */
function messageFor(task: TaskState): string {
  const parts = partsOf(task).map(({ id, title }) => ({ id, title: oneLine(title, 200) }));
  const subject = oneLine(parts.map(({ title }) => title).join("; "), 72) || `Task ${task.id}`;
  const gates = Object.keys(task.candidate?.verdicts ?? {}).join(", ");
  const body = parts.map(({ id, title }) => `Task ${oneLine(id, 60)}: ${title}`);
  return [subject, "", ...body, gates ? `Passed: ${gates}.` : "Done by a person."].join("\n");
}
