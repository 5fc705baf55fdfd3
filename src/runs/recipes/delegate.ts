import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { RECIPES } from "../../core/recipes.ts";
import type { RunInfo } from "../../core/state.ts";
import { standaloneUnit } from "../../core/tasks.ts";
import { digestOf, isWithin, namesIn, realPath, textIn } from "../../files.ts";
import type { Repository } from "../../store/git/repository.ts";
import { runLayout } from "../../store/layout.ts";
import { oneLine } from "../../text.ts";
import { openChannel } from "../calls/channel.ts";
import type { DelegateJob } from "../calls/reply.ts";
import type { ChannelOpener, HeldRun } from "../hold/services.ts";
import type { RunOptions } from "../options.ts";
import type { Project } from "../project.ts";
import { Run } from "../run.ts";
import { readInput } from "../start/read-input.ts";
import { prepareStart, start } from "../start/start.ts";

export function delegate(job: DelegateJob, options: RunOptions = {}): Promise<Run> {
  return startUnder(job, options);
}

export const openDelegateChannel: ChannelOpener = (held, turn) =>
  openChannel(held, turn, { start: startUnder, open: (layout) => new Run(layout, undefined, openDelegateChannel) });

async function startUnder(job: DelegateJob, options: RunOptions, parent?: HeldRun): Promise<Run> {
  const { text } = await readInput({ text: job.prompt }, "prompt");
  const context = await prepareStart(RECIPES.delegate, options);
  const { cwd } = context.project;
  const above = parent?.journal.state.run;
  // A child stays in its parent's project, even if the parent has run `git init` and so given the folder another.
  const layout = parent ? runLayout(parent.layout.project, context.layout.id) : context.layout;
  const title = oneLine(job.description?.trim() || text, 72);
  const place = { folder: cwd, cwd, base: "", ...surroundings(context.project) };
  return start(
    { ...context, layout },
    {
      run: { title, ...place, parent: above?.id, depth: (above?.depth ?? 0) + 1 },
      source: { context: "", digest: digestOf(text), documents: [] },
      tasks: [{ unit: standaloneUnit({ id: "1", title, text }), role: "delegate" }],
      openChannel: openDelegateChannel,
    },
  );
}

/**
 * What the delegate may read around its folder. That is never a checkout which holds the home folder, nor a repository
 * that only a `.git` file points to, since an earlier agent may have written that file.
 */
function surroundings({ cwd, repository }: Project): Pick<RunInfo, "checkout" | "gitFolder"> {
  if (!repository) return {};
  const { root, commonDir } = repository;
  if (!isWithin(cwd, root) || isWithin(realPath(homedir()) ?? root, root)) return {};
  const checkout = root === cwd ? undefined : root;
  if (commonDir === join(root, ".git")) return { checkout };
  return listsWorktree(repository) ? { checkout, gitFolder: commonDir } : {};
}

/** Whether the repository itself lists this worktree. No agent in the worktree can have written that list. */
function listsWorktree({ root, commonDir }: Repository): boolean {
  const records = join(commonDir, "worktrees");
  return namesIn(records).some((name) => {
    const gitdir = textIn(join(records, name, "gitdir"));
    return gitdir !== undefined && resolve(records, name, gitdir.trimEnd()) === join(root, ".git");
  });
}
