import { homedir } from "node:os";
import { join } from "node:path";
import { RECIPES } from "../../core/recipes.ts";
import { looseUnit } from "../../core/tasks.ts";
import { digestOf } from "../../digest.ts";
import type { ChannelOpener, Context } from "../../engine/context.ts";
import { runLayout } from "../../journal/layout.ts";
import { isWithin, realPath } from "../../sandbox/confine/view.ts";
import { oneLine } from "../../text.ts";
import type { Job } from "../calls/caller.ts";
import { openChannel } from "../calls/channel.ts";
import type { RunOptions } from "../options.ts";
import type { Project } from "../project.ts";
import { readInput } from "../read-input.ts";
import { Run } from "../run.ts";
import { setOut, start } from "../start.ts";

export function delegate(job: Job, options: RunOptions = {}): Promise<Run> {
  return startUnder(job, options);
}

export const nest: ChannelOpener = (context, turn) =>
  openChannel(context, turn, { start: startUnder, open: (layout) => new Run(layout, undefined, nest) });

async function startUnder(job: Job, options: RunOptions, parent?: Context): Promise<Run> {
  const { text } = await readInput({ text: job.prompt }, "prompt");
  const outset = await setOut(RECIPES.delegate, options);
  const { cwd } = outset.project;
  const above = parent?.journal.state.run;
  // Beside its parent, even if that has made the folder a repository, and so another project.
  const layout = parent ? runLayout(parent.layout.project, outset.layout.id) : outset.layout;
  const title = oneLine(job.description?.trim() || text, 72);
  const place = { folder: cwd, cwd, base: "", checkout: checkoutAround(outset.project) };
  return start(
    { ...outset, layout },
    {
      run: { title, ...place, parent: above?.id, depth: (above?.depth ?? 0) + 1 },
      source: { context: "", digest: digestOf(text), documents: [] },
      tasks: [{ unit: looseUnit({ id: "1", title, text }), role: "delegate" }],
      openChannel: nest,
    },
  );
}

/** Never one that holds the home folder, nor one that a `.git` which an agent wrote points to. */
function checkoutAround({ cwd, repository }: Project): string | undefined {
  if (!repository || repository.root === cwd) return undefined;
  const { root, commonDir } = repository;
  const plain = isWithin(cwd, root) && commonDir === join(root, ".git");
  return plain && !isWithin(realPath(homedir()) ?? root, root) ? root : undefined;
}
