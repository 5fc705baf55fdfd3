// The diffs that a prompt carries.
import { reviewOf } from "../core/recipes.ts";
import type { RunState } from "../core/state.ts";
import type { TurnStep } from "../core/steps.ts";
import { taskOfStep } from "../core/tasks.ts";
import { rebase } from "../store/git/commits.ts";
import { prepareDiff } from "../store/git/diff.ts";
import type { Store } from "../store/git/store.ts";
import { localPath, type TurnJob } from "../worker/jobs.ts";
import type { Section } from "./prompts/render.ts";

const REVIEW_CHARS = 120_000;
const HANDOVER_CHARS = 30_000;
const OMISSIONS_NAMED = 200;

interface Diffs {
  sections: Section[];
  /** Set where the prompt leaves some of it out. */
  toSave?: TurnJob["diff"];
}

/** What a review's evidence has to cite, and where that change starts. */
export function changeUnderReview(state: RunState, step: TurnStep): { since: string; files: string[] } | undefined {
  const { run, tasks } = state;
  if (!step.change) return step.role === "reviewer" ? run.subject : undefined;
  const task = taskOfStep(state, step);
  if (task) return { since: step.change.base, files: [...(task.candidate?.files ?? []), ...task.landedFiles] };
  return { since: step.change.base, files: [...new Set(tasks.flatMap((each) => each.landedFiles))] };
}

export async function diffsFor(
  store: Store,
  state: RunState,
  step: TurnStep,
  token: string,
): Promise<Diffs | undefined> {
  const task = taskOfStep(state, step);
  // In the diff of the whole, the plan shows only the engine's ticks, unless a task has edited it.
  const { tracked = "" } = state.source;
  const plan = task || state.tasks.some((each) => each.landedFiles.includes(tracked)) ? undefined : tracked;
  const show = async (label: string, from: string, to: string, limit = REVIEW_CHARS): Promise<Diffs> => {
    const { patches, omitted } = await prepareDiff(store, from, to, limit, plan);
    const patch = [...patches.values()].join("");
    if (omitted.length === 0) return { sections: [{ label, text: patch }] };
    const lines = [
      ...omitted.slice(0, OMISSIONS_NAMED).map(({ path, reason }) => `${path}: ${reason}`),
      ...(omitted.length > OMISSIONS_NAMED ? [`and ${omitted.length - OMISSIONS_NAMED} more`] : []),
      `To read them: ${localPath("diff", token)}, or git diff ${from} ${to} -- PATH`,
    ];
    return {
      sections: [
        { label, text: patch },
        { label: "Left out of that diff", text: lines.join("\n") },
      ],
      toSave: { from, to },
    };
  };

  const subject = changeUnderReview(state, step);
  if (!subject) return task?.work && show("The work so far", task.work.base, task.work.commit, HANDOVER_CHARS);

  // A task that was reopened is judged with what it has already landed.
  const since = task?.reopened ? state.run.base : subject.since;
  const gate = reviewOf(state.run.recipe, step);
  const last = gate?.incremental ? (task ?? state.final).reviewed[gate.name] : undefined;
  // Put on today's base, the last version differs from this one only by the builder's own edits.
  const earlier = last && last.tree !== step.change?.tree ? await rebase(store, last, subject.since) : undefined;
  if (!earlier || earlier.conflicts.length > 0) return show("The diff", since, step.base);

  const diffs = await show("What changed since the last review", earlier.change.commit, step.base);
  const whole = `git diff ${since} ${step.base}\n${subject.files.slice(0, OMISSIONS_NAMED).join("\n")}`;
  return {
    ...diffs,
    sections: [...diffs.sections, { label: "The whole change, if you need it, and its files", text: whole }],
  };
}
