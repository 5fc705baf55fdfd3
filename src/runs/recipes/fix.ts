import { describeFinding } from "../../core/reviews.ts";
import { DeputantError } from "../../errors.ts";
import { tryGit } from "../../store/git/git.ts";
import { tipOf } from "../../store/git/publish.ts";
import { fenced } from "../../text.ts";
import { synthesise } from "../../views/written/synthesis.ts";
import type { PlanOptions } from "../options.ts";
import { locate, repositoryOf } from "../project.ts";
import type { Run } from "../run.ts";
import { implement } from "./implement.ts";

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
  const isCommitted = (await tryGit(folder, ["cat-file", "-e", base])).code === 0;
  const start = isCommitted
    ? { base: target && (await tipOf(repository, target)) ? target : base }
    : { includeDirty: true };
  const text = `# Fix what the review found\n\n${ASK}\n\n${fenced(findings.map(describeFinding).join("\n\n"))}\n`;
  const chosen = options.base !== undefined || options.includeDirty;
  const cwd = (await review.belongsTo(options)) ? options.cwd : folder;
  return implement({ text, name: id }, { ...options, cwd, ...(!chosen && start) });
}
