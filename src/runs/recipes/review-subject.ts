// Which change a review is about.
import type { RunInfo } from "../../core/state.ts";
import { DeputantError } from "../../errors.ts";
import { changedFiles } from "../../git/diff.ts";
import { importDirty } from "../../git/import.ts";
import { describeCheckout, forkPoint, mergeBase, resolveCommit } from "../../git/repository.ts";
import type { Store } from "../../git/store.ts";
import { createStore } from "../base.ts";
import { repositoryOf } from "../project.ts";
import type { StartContext } from "../start.ts";

interface Chosen {
  store: Store;
  /** The commit that is read. */
  base: string;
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
  if (files.length > 0) {
    return { store, base, notices, subject: { since, files }, label: from ? `${name} since ${from}` : name };
  }
  if (from === undefined) return { store, base, notices, label: `all of ${name}` };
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
