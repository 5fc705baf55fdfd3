import { RECIPES } from "../../core/recipes.ts";
import type { TaskSeed } from "../../core/state.ts";
import { looseUnit } from "../../core/tasks.ts";
import { digestOf } from "../../digest.ts";
import { oneLine } from "../../text.ts";
import type { RunOptions } from "../options.ts";
import type { Run } from "../run.ts";
import { openSpecialists } from "../specialists.ts";
import { prepareStart, start } from "../start.ts";
import { chooseSubject } from "./review-subject.ts";

export interface ReviewJob {
  /** The specialists' names. The default is security, performance, architecture and tests. */
  lenses?: string[];
  /** A branch, or a range such as `A..B`, to review in place of the checkout. `options.base` takes a range too. */
  target?: string;
}

const USUAL_LENSES = ["security", "performance", "architecture", "tests"];

export async function review({ lenses = [], target }: ReviewJob = {}, options: RunOptions = {}): Promise<Run> {
  const context = await prepareStart(RECIPES.review, options);
  const { store, base, subject, label, notices } = await chooseSubject(context, target, options.base);
  // From before the change, so that it cannot instruct its own reviewers.
  const specialists = openSpecialists(store, subject?.since ?? base, subject?.files);
  const named = new Set(lenses.map((lens) => lens.trim().toLowerCase()).filter(Boolean));
  const text = subject
    ? "Apply this to the change in the diff below. Read the code around it as needed, and leave out faults that the change neither causes nor touches."
    : "Apply this to the whole repository.";

  const tasks: TaskSeed[] = [];
  for (const id of named.size > 0 ? named : USUAL_LENSES) {
    const fields = await specialists.fieldsOf(id, "The review");
    tasks.push({ unit: looseUnit({ id, title: id, text, fields }), role: "reviewer" });
  }
  const title = oneLine(`Review of ${label}`, 72);
  return start(context, {
    run: { title, folder: store.repository.root, cwd: context.project.cwd, base, subject },
    source: { context: "", digest: digestOf(base), documents: [] },
    tasks,
    notices,
  });
}
