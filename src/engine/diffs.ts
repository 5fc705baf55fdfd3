// The diffs that a prompt carries.

import { reviewOf } from "../core/recipes.ts";
import type { RunState } from "../core/state.ts";
import type { TurnStep } from "../core/steps.ts";
import { landedChanges, partsOf, taskOfStep } from "../core/tasks.ts";
import { rebase } from "../store/git/commits.ts";
import { type PreparedDiff, prepareDiff } from "../store/git/diff.ts";
import type { Store } from "../store/git/store.ts";
import { firstFew } from "../text.ts";
import type { Change } from "../vocabulary.ts";
import { placeholder, type TurnJob } from "../worker/jobs.ts";
import type { Section } from "./prompts/assignment.ts";
import { type Part, splitIntoParts } from "./review-parts.ts";

const REVIEW_BYTES = 120_000;
const HANDOVER_BYTES = 30_000;
/** The most of a branch's diff that is reviewed. What is left over is named, to the reviewer and to the person. */
const WHOLE_BYTES = 20 * REVIEW_BYTES;
const OMISSIONS_NAMED = 200;
const OMISSIONS_TOLD = 10;

type Shown = Record<"label" | "from" | "to" | "token", string> & { limit?: number };

export interface Diffs {
  sections: Section[];
  omitted: PreparedDiff["omitted"];
  /** Set where the prompt leaves some of it out. */
  toSave?: TurnJob["diff"];
  /** For a review of the whole branch, which takes several parts where it is too large for one prompt. */
  part?: { number: number; of: number; tasks: string[] };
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
  const show = (label: string, from: string, to: string, limit?: number): Promise<Diffs> =>
    showDiff(store, state, step, { label, from, to, limit, token });

  const subject = changeUnderReview(state, step);
  if (!subject) return task?.work && show("The work so far", task.work.base, task.work.commit, HANDOVER_BYTES);

  // A task that was reopened is judged with what it has already landed.
  const since = task?.reopened ? state.run.base : subject.since;
  const gate = reviewOf(state.run.recipe, step);
  const last = gate?.incremental ? (task ?? state.final).reviewed[gate.name] : undefined;
  // Put on today's base, the last version differs from this one only by the builder's own edits.
  const earlier = last && last.tree !== step.change?.tree ? await rebase(store, last, subject.since) : undefined;
  if (!earlier || earlier.conflicts.length > 0) return show("The diff", since, step.base);

  const diffs = await show("What changed since the last review", earlier.change.commit, step.base);
  const whole = `git diff --text ${since} ${step.base}\n${subject.files.slice(0, OMISSIONS_NAMED).join("\n")}`;
  return {
    ...diffs,
    sections: [...diffs.sections, { label: "The whole change, if you need it, and its files", text: whole }],
  };
}

/** Sentences on the files of a candidate that its reviewers are not shown, or that git mistakes for binary. */
export async function diffFacts(store: Store, { base, commit }: Change): Promise<string[]> {
  const { omitted, disguised } = await prepareDiff(store, base, commit, REVIEW_BYTES);
  return [
    ...describeOmitted(omitted),
    ...disguised.map((path) => `${JSON.stringify(path)} is text with a NUL byte, so git shows it as binary.`),
  ];
}

/** One sentence, or none where nothing was left out. */
export function describeOmitted(omitted: PreparedDiff["omitted"]): string[] {
  const named = omitted.map(({ path, reason }) => `${JSON.stringify(path)}, ${reason}`);
  return named.length > 0 ? [`Left out of the reviewers' diff: ${firstFew(named, OMISSIONS_TOLD).join("; ")}.`] : [];
}

async function showDiff(store: Store, state: RunState, step: TurnStep, shown: Shown): Promise<Diffs> {
  const { label, from, to, limit = REVIEW_BYTES, token } = shown;
  // In the diff of the whole, the plan shows only the engine's ticks, unless a task has edited it.
  const { tracked = "" } = state.source;
  const isWhole = step.task === undefined;
  const plan = isWhole && !state.tasks.some((each) => each.landedFiles.includes(tracked)) ? tracked : undefined;
  const { patches, omitted } = await prepareDiff(store, from, to, isWhole ? WHOLE_BYTES : limit, plan);
  const parts = isWhole ? partsOfWhole(state, patches, from !== step.change?.base) : [];
  const reviewed = state.final.parts?.[step.gate ?? ""]?.length ?? 0;
  const part = parts[Math.min(reviewed, parts.length - 1)];
  const isComplete = parts.length <= 1 && omitted.length === 0;
  const omissions = omitted.map(({ path, reason }) => `${path}: ${reason}`);
  const leftOut = [
    ...firstFew(omissions, OMISSIONS_NAMED),
    ...(parts.length > 1 ? ["The files of the other parts."] : []),
    `To read them: ${placeholder("diff", token)}, or git diff --text ${from} ${to} -- PATH`,
  ];
  return {
    sections: [
      { label, text: parts.length > 1 ? (part?.patch ?? "") : [...patches.values()].join(""), uncut: true },
      { label: "Left out of that diff", text: isComplete ? "" : leftOut.join("\n") },
    ],
    omitted,
    toSave: isComplete ? undefined : { from, to },
    part: part && { number: reviewed + 1, of: parts.length, tasks: part.tasks },
  };
}

/** Where a second review would take several parts, it covers only the tasks whose files have changed since the first. */
function partsOfWhole(state: RunState, patches: Map<string, string>, isSecondLook: boolean): Part[] {
  const tasks = landedChanges(state).map((task) => ({
    id: task.id,
    bytes: partsOf(task).reduce((sum, { text, setting }) => sum + Buffer.byteLength(text + setting), 0),
    files: task.landedFiles,
  }));
  const parts = splitIntoParts(tasks, patches, REVIEW_BYTES);
  if (parts.length === 1 || !isSecondLook) return parts;
  const touched = tasks.filter(({ files }) => files.some((file) => patches.has(file)));
  return splitIntoParts(touched, patches, REVIEW_BYTES);
}
