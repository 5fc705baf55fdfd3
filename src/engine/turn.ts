// A turn's step becomes a job, and what the worker returns becomes its outcome.
import type { Outcome } from "../core/events.ts";
import { allowanceOf, MAX_DEPTH } from "../core/limits.ts";
import { effortFor } from "../core/providers.ts";
import { reviewOf } from "../core/recipes.ts";
import type { Report } from "../core/results.ts";
import { allowedPathsOf, allowedToolsOf, mayWrite, overstatements } from "../core/scope.ts";
import { tasksBelow } from "../core/stack.ts";
import type { RunningTurn, RunState, TaskState, Work } from "../core/state.ts";
import { isOwnTurn, standingOn, type TurnStep, writes } from "../core/steps.ts";
import { lastReports, taskOfStep } from "../core/tasks.ts";
import { commitTree, rebase } from "../store/git/commits.ts";
import { instructsAgents } from "../store/git/facts.ts";
import { readFiles, replaceFiles } from "../store/git/objects.ts";
import { INSTRUCTION_FILES } from "../vocabulary.ts";
import type { TurnJob, TurnLeft, TurnLimits, TurnName, TurnPlace } from "../worker/jobs.ts";
import { maskWithin } from "../worker/sandbox/mask.ts";
import { type Diffs, describeOmitted, diffFacts, diffsFor } from "./diffs.ts";
import { type Engine, notice, ownerOf, projectOf, send, storeOf } from "./engine.ts";
import { assign } from "./prompts/assign.ts";
import type { Section } from "./prompts/assignment.ts";
import { type Prompt, renderPrompt } from "./prompts/render.ts";
import { readResult } from "./read-result.ts";
import { stackOn } from "./stack.ts";
import { captureWorkspace, storeWork } from "./work.ts";

/** The limits of a turn that only asks a builder for the result that its last turn lacked. */
const ACCOUNT_LIMITS = { ms: 120_000, toolCalls: 10 };

/** Where a turn takes place, and what its prompt has to say about that. */
interface Placed {
  place: TurnPlace;
  sections?: Section[];
}

export async function takeTurn(
  engine: Engine,
  state: RunState,
  running: RunningTurn,
  signal: AbortSignal,
): Promise<Outcome> {
  const { step, token } = running;
  const task = taskOfStep(state, step);
  const own = isOwnTurn(step) ? task : undefined;
  const channel = state.run.recipe.place === "folder" ? await engine.openChannel?.(running) : undefined;
  let left: TurnLeft | null = null;
  try {
    const { place, sections = [] } = await placeOf(engine, state, running);
    const diffs = engine.store && (await diffsFor(engine.store, state, step, token));
    if (diffs && (step.role === "reviewer" || !task)) warnOfOmitted(engine, state, diffs);
    const promptOf = (followUp: boolean): Prompt => {
      const assignment = assign(state, step, {
        token,
        followUp,
        mayDelegate: channel !== undefined && state.run.depth < MAX_DEPTH,
        conflicts: place.kind === "build" && place.on.conflicted !== undefined,
        moved: place.kind === "build" && task?.work !== undefined && task.work.base !== place.on.base,
        runsCode: "project" in place,
        part: diffs?.part,
        sections: [...sections, ...(channel?.unfinished ?? []), ...(followUp ? [] : (diffs?.sections ?? []))],
      });
      // Secrets are masked before the prompt is cut, since half a secret would not be recognised.
      return renderPrompt(maskWithin(assignment, engine.secrets), engine.overrides[step.role]);
    };
    const job: TurnJob = {
      kind: "turn",
      ...nameOf(state, running),
      task: own?.unit.stages[own.stage]?.[0]?.id ?? step.task ?? "",
      gate: step.gate,
      effort: effortFor(state, step.role, task),
      place,
      readOnly: place.kind !== "review" && !(own && writes(step) && mayWrite(own)),
      ...promptOf(false),
      followUp: step.session?.handle && promptOf(true).prompt,
      diff: diffs?.toSave,
      allowedTools: place.kind === "empty" ? ["Read"] : own && allowedToolsOf(own),
      limits: limitsOf(state, step, task),
    };
    left = await send(engine, job, { signal, channel, task: step.task });
  } catch (error) {
    if (!signal.aborted) throw error;
    return await recoverTurn(engine, running);
  } finally {
    await channel?.close();
  }
  return conclude(engine, running, left);
}

/** The outcome of a turn that was cut off, read from what it left on disk. */
export async function recoverTurn(engine: Engine, running: RunningTurn): Promise<Outcome> {
  const name = nameOf(engine.journal.state, running);
  return conclude(engine, running, await send(engine, { kind: "recover", ...name }, { task: running.step.task }));
}

async function conclude(engine: Engine, running: RunningTurn, left: TurnLeft | null): Promise<Outcome> {
  const { state } = engine.journal;
  const { step, id } = running;
  const result = left && (await readResult(engine, state, running, left));
  // A builder keeps its workspace until its task lands, and another agent keeps its own while its session goes on.
  // A reviewer that was stopped while it restated its reply is asked again, in the same workspace.
  const isPaused = step.restates && (result?.kind === "refusal" || result?.kind === "interruption");
  const goesOn = result?.kind === "report" || (result?.kind === "failure" && result.canAsk) || isPaused;
  if (step.role !== "builder" && !goesOn) {
    const session = isOwnTurn(step) ? undefined : left?.session.id;
    await send(engine, { kind: "release", workspace: nameOf(state, running).workspace, session });
  }
  if (!left || !result) return { kind: "none" };

  const { session, usage } = left;
  const task = taskOfStep(state, step);
  const work =
    task && left.work && left.work !== "lost" ? await storeWork(engine, state, task, id, left.work) : undefined;
  if (task && work && result.kind === "report") {
    work.facts.push(...(await factsOf(engine, state, task, work, result.report)));
  }
  if (usage && usage.cost === undefined && state.settings.limits.maxCost !== undefined) {
    notice(
      engine,
      `${step.agent} reports tokens but no cost, so --max-cost cannot count its turns. --max-tokens does.`,
    );
  }
  return { kind: "turn", result, usage, work, session };
}

/** What reviewers and the person have to know of finished work, beyond what its files show. */
async function factsOf(
  engine: Engine,
  { run }: RunState,
  task: TaskState,
  work: Work,
  last: Report,
): Promise<string[]> {
  const files = [...work.files, ...task.landedFiles];
  const reports = [...lastReports(task).slice(0, task.stage), last];
  const isReviewed = run.recipe.gates.some(({ kind }) => kind === "review");
  return [
    ...reports.flatMap((report) => overstatements(report, files)),
    ...(isReviewed ? await diffFacts(storeOf(engine), work) : []),
  ];
}

/** Warns the person of the files that a review of no single task leaves out, unless a task's facts name them already. */
function warnOfOmitted(engine: Engine, { tasks }: RunState, { omitted }: Diffs): void {
  const facts = tasks.flatMap(({ candidate }) => candidate?.facts ?? []).join("\n");
  const untold = omitted.filter(({ path }) => !facts.includes(JSON.stringify(path)));
  for (const text of describeOmitted(untold)) notice(engine, text, { warning: true });
}

function nameOf({ run }: RunState, { step, id, token }: RunningTurn): TurnName {
  const workspace =
    step.task !== undefined && isOwnTurn(step) ? ownerOf(run.id, step.task) : `${run.id}/turn-${step.restates ?? id}`;
  return { key: id, token, role: step.role, agent: step.agent, session: step.session, workspace };
}

function limitsOf(state: RunState, step: TurnStep, task?: TaskState): TurnLimits {
  const { turnMs, toolCalls, tokens } = allowanceOf(state, task);
  const most = step.purpose === "account" && step.role === "builder" ? ACCOUNT_LIMITS : { ms: turnMs, toolCalls };
  return {
    ms: Math.min(turnMs, most.ms),
    toolCalls: Math.min(toolCalls, most.toolCalls),
    silenceMs: state.settings.limits.silenceTimeout,
    // A task's tokens are counted over all its turns, by the engine.
    tokens: task ? undefined : tokens,
    allowedPaths: task && allowedPathsOf(task),
    changed: task?.work?.files ?? [],
  };
}

async function placeOf(engine: Engine, state: RunState, running: RunningTurn): Promise<Placed> {
  const { step } = running;
  const task = taskOfStep(state, step);
  if (state.run.recipe.place === "folder") return { place: { kind: "folder" } };
  if (task && step.role === "builder") return buildersPlace(engine, state, running, task);
  const gate = reviewOf(state.run.recipe, step);
  if (gate && !gate.shown.includes("repository") && task?.candidate?.files.length) return emptyPlace(engine, state);
  return readersPlace(engine, state, step, task);
}

/** With no files to find the project's instructions in, the prompt quotes them, as they were before the work began. */
async function emptyPlace(engine: Engine, { run }: RunState): Promise<Placed> {
  const files = await readFiles(storeOf(engine), run.base, INSTRUCTION_FILES);
  const sections = [...files].map(([path, { content }]) => ({
    label: `The project's instructions for agents, from ${path}. The builder had them too`,
    text: content.toString(),
  }));
  return { place: { kind: "empty" }, sections };
}

/** The task's own workspace, with its work moved onto the commit that the step names. */
async function buildersPlace(
  engine: Engine,
  state: RunState,
  { step, id }: RunningTurn,
  task: TaskState,
): Promise<Placed> {
  const store = storeOf(engine);
  const base = await stackOn(store, state, step.base, step.atop);
  const standsOn = step.atop ? standingOn(step.atop) : task.work?.standsOn;
  const build = { kind: "build", on: { base, standsOn }, project: projectOf(state) } as const;
  if (!task.work || task.work.base === base) return { place: { ...build, commit: task.work?.commit } };

  const work = (await captureWorkspace(engine, state, task, `${id}-before`)) ?? task.work;
  if (work.refused) {
    const sections = [{ label: "What the engine refused", text: work.problems.join("\n") }];
    return { place: { ...build, on: { base: work.base, standsOn: work.standsOn }, commit: work.commit }, sections };
  }
  const { change, conflicts } = await rebase(store, work, base);
  if (conflicts.length === 0) return { place: { ...build, commit: change.commit } };
  const sides = `The landed side: git show ${base}:PATH\nYour side: git show ${work.commit}:PATH`;
  return {
    place: { ...build, on: { ...build.on, conflicted: conflicts }, commit: change.commit },
    sections: [{ label: "Files in conflict", text: `${conflicts.join("\n")}\n\n${sides}` }],
  };
}

/** The commit to read, with the files that instruct agents put back as they were before the work began. */
async function readersPlace(engine: Engine, state: RunState, step: TurnStep, own?: TaskState): Promise<Placed> {
  const store = storeOf(engine);
  const { run, tasks } = state;
  const unlanded = own ? [own, ...tasksBelow(state, own)] : [];
  const changed = [
    ...tasks.flatMap((task) => task.landedFiles),
    ...unlanded.flatMap(({ work, candidate }) => [...(work?.files ?? []), ...(candidate?.files ?? [])]),
    ...(run.subject?.files ?? []),
  ];
  const restored = [...new Set(changed.filter(instructsAgents))];
  const at = (commit: string): TurnPlace =>
    step.gate ? { kind: "review", commit, project: projectOf(state) } : { kind: "read", commit };
  if (restored.length === 0) return { place: at(step.base) };

  const from = run.subject?.since ?? run.base;
  const tree = await replaceFiles(store, step.base, Object.fromEntries(restored.map((path) => [path, { from }])));
  const commit = await commitTree(store, {
    tree,
    parent: step.base,
    message: "Restore the agents' instructions for the review",
  });
  const label = "These files instruct agents, so your folder has their old versions; the diff shows the real ones";
  return { place: at(commit), sections: [{ label, text: restored.join("\n") }] };
}
