// The diffs that a prompt carries.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ReviewGate } from "../../core/recipes.ts";
import type { RunState } from "../../core/state.ts";
import type { TurnStep } from "../../core/steps.ts";
import { taskOfTurn } from "../../core/tasks.ts";
import { rebase } from "../../git/commits.ts";
import { fullDiff, prepareDiff } from "../../git/diff.ts";
import type { Input } from "../../prompts/assignment.ts";
import { maskSecrets } from "../../sandbox/mask.ts";
import { type Context, workshopOf } from "../context.ts";

const REVIEW_CHARS = 120_000;
const HANDOVER_CHARS = 30_000;
const OMISSIONS_NAMED = 200;

/** What a review's evidence has to cite, and where that change starts. */
export function changeUnderReview(state: RunState, step: TurnStep): { since: string; files: string[] } | undefined {
  const { run, tasks } = state;
  if (!step.change) return step.role === "reviewer" ? run.subject : undefined;
  const task = taskOfTurn(state, step);
  if (task) return { since: step.change.base, files: [...(task.candidate?.files ?? []), ...task.landedFiles] };
  return { since: step.change.base, files: [...new Set(tasks.flatMap((each) => each.landedFiles))] };
}

/** `folder` is where the agent can read a diff that does not fit. */
export async function diffsFor(
  context: Context,
  step: TurnStep,
  { followUp, folder }: { followUp: boolean; folder: string },
): Promise<Input[]> {
  if (followUp || !context.repository) return [];
  const { state } = context.journal;
  const task = taskOfTurn(state, step);
  // In the diff of the whole, the plan shows only the engine's ticks, unless a task has edited it.
  const { tracked = "" } = state.source;
  const plan = task || state.tasks.some((each) => each.landedFiles.includes(tracked)) ? undefined : tracked;
  const show = (label: string, from: string, to: string, limit: number): Promise<Input[]> =>
    diffInputs(context, { label, from, to, limit, folder, plan });

  const subject = changeUnderReview(state, step);
  if (!subject) return task?.work ? show("The work so far", task.work.base, task.work.commit, HANDOVER_CHARS) : [];

  // A task that was reopened is judged with what it has already landed.
  const since = task?.reopened ? state.run.base : subject.since;
  const last = step.change && (task ?? state.final).reviewed[step.role as ReviewGate];
  if (!last || last.tree === step.change?.tree || step.role === "compliance") {
    return show("The diff", since, step.base, REVIEW_CHARS);
  }

  // Put on today's base, the last version differs from this one only by the builder's own edits.
  const earlier = await rebase(context.repository.store, last, subject.since);
  if (earlier.conflicts.length > 0) return show("The diff", since, step.base, REVIEW_CHARS);
  const whole = `git diff ${since} ${step.base}\n${subject.files.slice(0, OMISSIONS_NAMED).join("\n")}`;
  return [
    ...(await show("What changed since the last review", earlier.change.commit, step.base, REVIEW_CHARS)),
    { label: "The whole change, if you need it, and its files", text: whole },
  ];
}

async function diffInputs(
  context: Context,
  diff: { label: string; from: string; to: string; limit: number; folder: string; plan?: string },
): Promise<Input[]> {
  const { label, from, to, limit, folder } = diff;
  const { store } = workshopOf(context);
  const { patch, omitted } = await prepareDiff(store, from, to, limit, diff.plan);
  if (omitted.length === 0) return [{ label, text: patch }];

  const whole = await fullDiff(store, from, to).catch(() => undefined);
  const path = join(folder, "change.diff");
  await mkdir(folder, { recursive: true });
  // The folder may be an agent's home, so never write through what is already there.
  const saved =
    whole !== undefined &&
    (await writeFile(path, maskSecrets(whole, context.secrets), { flag: "wx" }).then(
      () => true,
      () => false,
    ));
  const lines = [
    ...omitted.slice(0, OMISSIONS_NAMED).map(({ path, reason }) => `${path}: ${reason}`),
    ...(omitted.length > OMISSIONS_NAMED ? [`and ${omitted.length - OMISSIONS_NAMED} more`] : []),
    `To read them: ${saved ? `${path}, or ` : ""}git diff ${from} ${to} -- PATH`,
  ];
  return [
    { label, text: patch },
    { label: "Left out of that diff", text: lines.join("\n") },
  ];
}
