import { parse } from "node:path";
import { RECIPES } from "../../core/recipes.ts";
import { describeFinding } from "../../core/reviews.ts";
import { standaloneUnit } from "../../core/tasks.ts";
import { DeputantError } from "../../errors.ts";
import { digestOf } from "../../files.ts";
import { briefFields, isTrivial } from "../../plan/brief.ts";
import { guarded } from "../../plan/issue.ts";
import { findOpenPoints } from "../../plan/open-points.ts";
import { consultedDocuments } from "../../plan/task/files.ts";
import { hasCommit, tipOf } from "../../store/git/repository.ts";
import { fenced, oneLine } from "../../text.ts";
import { WORDS } from "../../views/words.ts";
import { synthesise } from "../../views/written/synthesis.ts";
import type { PlanOptions, TextInput } from "../options.ts";
import { locate, repositoryOf } from "../project.ts";
import type { Run } from "../run.ts";
import { dirtyNotice, importBase } from "../start/base.ts";
import { gatherDocuments } from "../start/documents.ts";
import { readInput } from "../start/read-input.ts";
import { prepareStart, start } from "../start/start.ts";

export async function implement(input: TextInput, options: PlanOptions = {}): Promise<Run> {
  const { text, name, path, issue } = await readInput(input, "brief", options);
  const open = findOpenPoints(text);
  if (open.length > 0) {
    const points = open.slice(0, 20).map(({ line, text }) => `${name}:${line}: ${text}`);
    throw new DeputantError(
      "undecided",
      `The brief leaves these points undecided:\n${points.join("\n")}\nDecide them first: the builder does not design.`,
    );
  }
  const fields = issue ? guarded(briefFields(text, name)) : briefFields(text, name);
  const context = await prepareStart(RECIPES.implement, options);
  const base = await importBase(context);
  const references = issue ? [] : consultedDocuments(text, []);
  const { documents, leftBehind, notices } = await gatherDocuments(
    { path, companions: [], references },
    base,
    context.layout.documents,
    options.allowOutside,
  );
  const title = titleOf(text);
  return start(context, {
    run: { ...base.where, title },
    source: { context: "", path, issue, digest: digestOf(text), documents },
    tasks: [{ unit: standaloneUnit({ id: "1", title, text, fields }), role: "builder" }],
    branch: path ? parse(path).name : title,
    notices: [
      ...dirtyNotice(leftBehind, context),
      ...notices,
      ...(isTrivial(text) ? [WORDS[context.settings.lang].trivial] : []),
    ],
  });
}

/** The first line that is more than markup or the word "Goal". */
function titleOf(text: string): string {
  const lines = text.split("\n", 40).map((line) =>
    line
      .replace(/^[#>*\s-]+|\*+/g, "")
      .replace(/^(goal|目的|ゴール)\s*([:：]|$)/i, "")
      .trim(),
  );
  return oneLine(lines.find(Boolean) ?? "Brief", 72);
}

const ASK =
  "Reviewers found the faults below. Check each one in the code. Fix those that hold, and nothing else. " +
  "In your report, say which did not hold, and why.";

/** Hands a review's findings to `implement`, which starts from the branch or the working tree that was reviewed. */
export async function fixFindings(review: Run, options: PlanOptions = {}): Promise<Run> {
  const details = review.details();
  const { id, status, folder, base, target, tasks } = details;
  if (status !== "done") {
    throw new DeputantError("not-done", `${id} is ${status}.\nLet it end first: deputant status --run ${id}`);
  }
  const { findings } = synthesise(details);
  if (findings.length === 0 || !tasks.every((task) => task.review)) {
    throw new DeputantError(
      "no-findings",
      `${id} is no review with findings.\nTo see its result: deputant report --run ${id}`,
    );
  }
  const repository = repositoryOf(await locate({ cwd: folder }));
  // Uncommitted work was reviewed as a commit that only the review's store has.
  const isCommitted = await hasCommit(repository, base);
  const start = isCommitted
    ? { base: target && (await tipOf(repository, target)) ? target : base }
    : { includeDirty: true };
  const text = `# Fix what the review found\n\n${ASK}\n\n${fenced(findings.map(describeFinding).join("\n\n"))}\n`;
  const chosen = options.base !== undefined || options.includeDirty;
  const cwd = (await review.belongsTo(options)) ? options.cwd : folder;
  return implement({ text, name: id }, { ...options, cwd, ...(!chosen && start) });
}
