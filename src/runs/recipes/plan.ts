import { rm } from "node:fs/promises";
import { basename, dirname, parse } from "node:path";
import { RECIPES } from "../../core/recipes.ts";
import type { Source } from "../../core/state.ts";
import { digestOf } from "../../digest.ts";
import { treeOf } from "../../git/objects.ts";
import { readPlan } from "../../plan/read.ts";
import { needsSequencer } from "../../plan/sequence.ts";
import { type Base, dirtyNotice, settleBase } from "../base.ts";
import { gatherDocuments } from "../documents.ts";
import type { PlanOptions, TextInput } from "../options.ts";
import { readInput } from "../read-input.ts";
import { Run } from "../run.ts";
import { sameWork, seedsOf } from "../seeds.ts";
import { makeRoom } from "../shelve.ts";
import { withSpecialists } from "../specialists.ts";
import { type Outset, setOut, start } from "../start.ts";
import { runsOf } from "../stored.ts";

/** How many earlier runs are searched for one of the same plan. */
const RECENT_RUNS = 10;

export async function runPlan(input: TextInput, options: PlanOptions = {}): Promise<Run> {
  const { text, name, path } = await readInput(input, "plan", options.cwd);
  const plan = readPlan(text, name);
  const outset = await setOut(RECIPES.run, options);
  const selection = { only: options.only, optional: options.optional };
  const seeds = seedsOf(plan, outset.settings, selection);
  const base = await settleBase(outset);
  const tasks = await withSpecialists(seeds, outset.settings, { ...outset, base: base.where.base });
  const digest = digestOf(text);

  const interrupted = await findInterrupted(outset, base, { digest, selection });
  if (interrupted) {
    await rm(outset.layout.root, { recursive: true });
    return interrupted.resume(options);
  }

  const { documents, tracked, leftBehind, notices, furnish } = await gatherDocuments(
    { ...plan, path },
    base,
    outset.layout.documents,
    options.allowOutside,
  );
  const running = tasks.filter((task) => !task.leftOut);
  if (running.length === 0) notices.push("No task is left to run: each is ticked, optional or not selected.");
  const unchosen = new Set(tasks.filter((task) => task.leftOut === "not-selected").map((task) => task.unit.id));
  const unbuilt = new Set(
    running.flatMap(({ unit }) =>
      unit.edges.filter(({ on, reason }) => reason === "stated" && unchosen.has(on)).map(({ on }) => on),
    ),
  );
  if (unbuilt.size > 0) {
    notices.push(`The chosen tasks depend on ${[...unbuilt].join(", ")}, which this run does not build.`);
  }
  await makeRoom(outset.project.layout);
  return start(outset, {
    run: { ...base.where, title: plan.title || name },
    source: { context: plan.context, path, tracked, digest, documents, selection },
    tasks,
    branch: path ? nameOf(path) : plan.title,
    wantsSequencer: needsSequencer(running.map((task) => task.unit)),
    notices: [...dirtyNotice(leftBehind, outset), ...notices],
    furnish,
  });
}

/** Typing the same command again after an interruption goes on, and pays for nothing twice. */
async function findInterrupted(
  { project, options }: Outset,
  { store, where }: Base,
  wanted: Pick<Source, "digest" | "selection">,
): Promise<Run | undefined> {
  // Each start with uncommitted work makes a commit of its own for the same tree.
  const isBase = async (commit: string, path: string): Promise<boolean> =>
    commit === where.base ||
    (options.includeDirty === true && (await treeOf({ ...store, path }, commit)) === (await treeOf(store, where.base)));
  const recent = runsOf(project.layout).filter(({ id }) => id.startsWith("run-"));
  for (const layout of recent.slice(0, RECENT_RUNS)) {
    const run = new Run(layout);
    const { source, finished, run: info } = run.journal.state;
    const same = sameWork(source, wanted);
    const stopped =
      same &&
      !finished &&
      (await isBase(info.base, layout.store)) &&
      ["cancelled", "waiting"].includes(run.view().status);
    run.close();
    if (same) return stopped ? run : undefined;
  }
  return undefined;
}

/** Some tools give every plan the same file name, and name its folder instead. */
function nameOf(path: string): string {
  const { name } = parse(path);
  return name === "tasks" && basename(dirname(path)) !== "tasks" ? basename(dirname(path)) : name;
}
