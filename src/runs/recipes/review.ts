import { RECIPES } from "../../core/recipes.ts";
import type { RunInfo, TaskSeed } from "../../core/state.ts";
import { standaloneUnit } from "../../core/tasks.ts";
import { DeputantError } from "../../errors.ts";
import { digestOf } from "../../files.ts";
import { changedFiles } from "../../store/git/diff.ts";
import { importDirty } from "../../store/git/history.ts";
import { describeCheckout, forkPoint, mergeBase, resolveCommit, tipOf } from "../../store/git/repository.ts";
import type { Store } from "../../store/git/store.ts";
import { oneLine } from "../../text.ts";
import type { RunOptions } from "../options.ts";
import { repositoryOf } from "../project.ts";
import type { Run } from "../run.ts";
import { createStore } from "../start/base.ts";
import { openSpecialists } from "../start/specialists.ts";
import { prepareStart, type StartContext, start } from "../start/start.ts";

export interface ReviewJob {
  /** The specialists' names. The default is security, performance, architecture and tests. */
  lenses?: string[];
  /** A branch, or a range such as `A..B`, to review in place of the checkout. `options.base` takes a range too. */
  target?: string;
}

const USUAL_LENSES = ["security", "performance", "architecture", "tests"];

export async function review({ lenses = [], target }: ReviewJob = {}, options: RunOptions = {}): Promise<Run> {
  const context = await prepareStart(RECIPES.review, options);
  const { store, base, branch, subject, label, notices } = await chooseSubject(context, target, options.base);
  // From before the change, so that it cannot instruct its own reviewers.
  const specialists = openSpecialists(store, subject?.since ?? base, subject?.files);
  const named = new Set(lenses.map((lens) => lens.trim().toLowerCase()).filter(Boolean));
  const text = subject
    ? "Apply this to the change in the diff below. Read the code around it as needed, and leave out faults that the change neither causes nor touches."
    : "Apply this to the whole repository.";

  const tasks: TaskSeed[] = [];
  for (const id of named.size > 0 ? named : USUAL_LENSES) {
    const fields = await specialists.fieldsOf(id, "The review");
    tasks.push({ unit: standaloneUnit({ id, title: id, text, fields }), role: "reviewer" });
  }
  const title = oneLine(`Review of ${label}`, 72);
  return start(context, {
    run: { title, folder: store.repository.root, cwd: context.project.cwd, base, target: branch, subject },
    source: { context: "", digest: digestOf(base), documents: [] },
    tasks,
    notices,
  });
}

// Which change a review is about.

interface Chosen {
  store: Store;
  /** The commit that is read. */
  base: string;
  /** The branch that it is on, if it was named or checked out. */
  branch?: string;
  /** Absent where the whole tree is reviewed. */
  subject?: RunInfo["subject"];
  label: string;
  notices: string[];
}

/** `target` is a range or a branch, and `against` a range or the ref to compare with. */
export async function chooseSubject(
  { project, layout }: StartContext,
  target?: string,
  against?: string,
): Promise<Chosen> {
  const repository = repositoryOf(project);
  const { from, to } = endsOf(target, against);
  const { head, branch, nested } = await describeCheckout(repository);
  const tip = to === undefined ? head : await resolveCommit(repository, to);
  const given =
    from === undefined ? undefined : await mergeBase(repository, await resolveCommit(repository, from), tip);
  const store = await createStore(repository, layout, to ?? "HEAD", tip);

  const base = to === undefined ? await importDirty(store, head) : tip;
  // Uncommitted work is compared with its commit, and a commit with where its branch began.
  const since = given ?? (base === tip ? await forkPoint(repository, tip, to ?? branch) : undefined) ?? tip;
  const files = (await changedFiles(store, since, base)).map(({ path }) => path);
  const name = to ?? (base === tip ? (branch ?? "HEAD") : "the working tree");
  const notices = (to === undefined ? nested : []).map(
    (path) => `${path} is a repository of its own, so its uncommitted work is not reviewed. Run the review there.`,
  );
  const own = to === undefined || to === "HEAD" ? branch : (await tipOf(repository, to)) && to;
  const read = { store, base, branch: own, notices };
  if (files.length > 0) {
    return { ...read, subject: { since, files }, label: from ? `${name} since ${from}` : name };
  }
  if (from === undefined) return { ...read, label: `all of ${name}` };
  throw new DeputantError(
    "nothing-to-review",
    `There is nothing to review: ${name} has no change that ${from} lacks.\nName an earlier commit, as in: deputant review --base HEAD~1`,
  );
}

/** As in git, an end that a range leaves out is HEAD. */
function endsOf(target?: string, against?: string): { from?: string; to?: string } {
  const range = [target, against].find((ref) => ref?.includes(".."));
  if (range === undefined) return { from: against || undefined, to: target || undefined };
  if (target && against) {
    throw new DeputantError("bad-setting", `The range ${range} names both ends, so give it alone.`);
  }
  const [, from, to] = /^(.*?)\.{2,3}(.*)$/s.exec(range) ?? [];
  return { from: from || "HEAD", to: to || "HEAD" };
}
