import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { RECIPES } from "../../core/recipes.ts";
import type { RunInfo } from "../../core/state.ts";
import { standaloneUnit } from "../../core/tasks.ts";
import { digestOf, isWithin, realPath } from "../../files.ts";
import type { Repository } from "../../store/git/repository.ts";
import { runLayout } from "../../store/layout.ts";
import { oneLine } from "../../text.ts";
import { openChannel } from "../calls/channel.ts";
import type { Job } from "../calls/reply.ts";
import type { ChannelOpener, HeldRun } from "../hold/services.ts";
import type { RunOptions } from "../options.ts";
import type { Project } from "../project.ts";
import { Run } from "../run.ts";
import { readInput } from "../start/read-input.ts";
import { prepareStart, start } from "../start/start.ts";

export function delegate(job: Job, options: RunOptions = {}): Promise<Run> {
  return startUnder(job, options);
}

export const nest: ChannelOpener = (held, turn) =>
  openChannel(held, turn, { start: startUnder, open: (layout) => new Run(layout, undefined, nest) });

async function startUnder(job: Job, options: RunOptions, parent?: HeldRun): Promise<Run> {
  const { text } = await readInput({ text: job.prompt }, "prompt");
  const context = await prepareStart(RECIPES.delegate, options);
  const { cwd } = context.project;
  const above = parent?.journal.state.run;
  // Beside its parent, even if that has made the folder a repository, and so another project.
  const layout = parent ? runLayout(parent.layout.project, context.layout.id) : context.layout;
  const title = oneLine(job.description?.trim() || text, 72);
  const place = { folder: cwd, cwd, base: "", ...surroundings(context.project) };
  return start(
    { ...context, layout },
    {
      run: { title, ...place, parent: above?.id, depth: (above?.depth ?? 0) + 1 },
      source: { context: "", digest: digestOf(text), documents: [] },
      tasks: [{ unit: standaloneUnit({ id: "1", title, text }), role: "delegate" }],
      openChannel: nest,
    },
  );
}

/** Never a checkout that holds the home folder, nor a repository that a `.git` which an agent wrote points to. */
function surroundings({ cwd, repository }: Project): Pick<RunInfo, "checkout" | "gitFolder"> {
  if (!repository) return {};
  const { root, commonDir } = repository;
  if (!isWithin(cwd, root) || isWithin(realPath(homedir()) ?? root, root)) return {};
  const checkout = root === cwd ? undefined : root;
  if (commonDir === join(root, ".git")) return { checkout };
  return listsWorktree(repository) ? { checkout, gitFolder: commonDir } : {};
}

/** The repository's own record of a worktree is one that no agent in it can have written. */
function listsWorktree({ root, commonDir }: Repository): boolean {
  const records = join(commonDir, "worktrees");
  if (!existsSync(records)) return false;
  return readdirSync(records).some((name) => {
    const file = join(records, name, "gitdir");
    return existsSync(file) && resolve(records, name, readFileSync(file, "utf8").trimEnd()) === join(root, ".git");
  });
}
