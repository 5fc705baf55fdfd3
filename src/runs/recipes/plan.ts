import { rm } from "node:fs/promises";
import { basename, dirname, parse } from "node:path";
import { describePoint, MOST_POINTS, pointId } from "../../core/points.ts";
import { RECIPES } from "../../core/recipes.ts";
import { digestOf } from "../../files.ts";
import { needsSequencer } from "../../plan/sequence.ts";
import { describePassedOver, type PlanView, planView } from "../../views/plan-view.ts";
import { makeRoom } from "../hold/release.ts";
import type { Place, PlanOptions, TextInput } from "../options.ts";
import type { Run } from "../run.ts";
import { dirtyNotice, settleBase } from "../start/base.ts";
import { gatherDocuments } from "../start/documents.ts";
import { findEarlierRun } from "../start/earlier-run.ts";
import { planFrom, readInput } from "../start/read-input.ts";
import { seedsOf } from "../start/seeds.ts";
import { withSpecialists } from "../start/specialists.ts";
import { prepareStart, start } from "../start/start.ts";

export async function runPlan(input: TextInput, options: PlanOptions = {}): Promise<Run> {
  const read = await readInput(input, "plan", options.cwd);
  const { text, name, path, issue } = read;
  const plan = planFrom(read);
  const context = await prepareStart(RECIPES.run, options);
  const selection = { only: options.only, optional: options.optional };
  const seeds = seedsOf(plan, context.settings, selection);
  const base = await settleBase(context);
  const tasks = await withSpecialists(seeds, context.settings, { ...context, base: base.where.base });
  const digest = digestOf(text);

  const earlier = await findEarlierRun(context, base, { digest, selection, path });
  if (earlier.run) {
    await rm(context.layout.root, { recursive: true });
    const run = await earlier.run.resume(options);
    for (const text of earlier.notices) run.journal.append({ type: "notice", text });
    return run;
  }

  const { documents, tracked, leftBehind, notices, copyDocuments } = await gatherDocuments(
    { ...plan, path },
    base,
    context.layout.documents,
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
  const undecided = plan.openPoints
    .slice(0, running.length > 0 ? MOST_POINTS : 0)
    .map(({ line, text }) => `Line ${line} is undecided: ${text}`);
  notices.push(...undecided.map((point, index) => describePoint(pointId(index), point)));
  await makeRoom(context.project.layout);
  return start(context, {
    run: { ...base.where, title: plan.title || name },
    source: { context: plan.context, path, issue, tracked, digest, documents, selection, undecided },
    tasks,
    branch: path ? nameOf(path) : plan.title,
    wantsSequencer: needsSequencer(running.map((task) => task.unit)),
    notices: [...earlier.notices, ...dirtyNotice(leftBehind, context), ...describePassedOver(plan), ...notices],
    copyDocuments,
  });
}

/** Some tools give every plan the same file name, and name its folder instead. */
function nameOf(path: string): string {
  const { name } = parse(path);
  return name === "tasks" && basename(dirname(path)) !== "tasks" ? basename(dirname(path)) : name;
}

export async function checkPlan(input: TextInput, { cwd }: Place = {}): Promise<PlanView> {
  return planView(planFrom(await readInput(input, "plan", cwd)));
}
