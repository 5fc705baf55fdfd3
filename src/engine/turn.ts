// A turn's step becomes a job, and what the worker returns becomes its outcome.
import type { Outcome } from "../core/events.ts";
import { allowanceOf, MAX_DEPTH } from "../core/limits.ts";
import { reviewOf } from "../core/recipes.ts";
import { allowedPathsOf, allowedToolsOf, mayWrite } from "../core/scope.ts";
import { tasksBelow } from "../core/stack.ts";
import type { RunningTurn, RunState, TaskState } from "../core/state.ts";
import { isOwnTurn, standingOn, type TurnStep, writes } from "../core/steps.ts";
import { taskOfStep } from "../core/tasks.ts";
import { commitTree, rebase, replaceFiles } from "../store/git/commits.ts";
import { isSteering } from "../store/git/facts/facts.ts";
import type { TurnJob, TurnLeft, TurnLimits, TurnName, TurnPlace } from "../worker/jobs.ts";
import { maskSecrets } from "../worker/sandbox/mask.ts";
import { diffsFor } from "./diffs.ts";
import { type Engine, notice, ownerOf, projectOf, send, storeOf } from "./engine.ts";
import { stackOn } from "./land.ts";
import { assign } from "./prompts/assign.ts";
import { renderPrompt, type Section } from "./prompts/render.ts";
import { readResult } from "./read-result.ts";
import { captureWorkspace, storeWork } from "./work.ts";

/** An agent that is asked for its state has little to do. */
const ACCOUNT = { ms: 120_000, toolCalls: 10 };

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
  const { step, id, token } = running;
  const task = taskOfStep(state, step);
  const own = isOwnTurn(step) ? task : undefined;
  const channel = state.run.recipe.place === "folder" ? await engine.openChannel?.(running) : undefined;
  let left: TurnLeft | null = null;
  try {
    const { place, sections = [] } = await placeOf(engine, state, running);
    const diffs = engine.store && (await diffsFor(engine.store, state, step, token));
    const promptOf = (followUp: boolean): string => {
      const assignment = assign(state, step, {
        token,
        followUp,
        mayDelegate: channel !== undefined && state.run.depth < MAX_DEPTH,
        conflicts: place.kind === "build" && place.on.conflicted !== undefined,
        sections: [...sections, ...(channel?.unfinished ?? []), ...(followUp ? [] : (diffs?.sections ?? []))],
      });
      return maskSecrets(renderPrompt(assignment, engine.overrides[step.role]), engine.secrets);
    };
    const job: TurnJob = {
      kind: "turn",
      ...nameOf(state, running),
      task: own?.unit.stages[own.stage]?.[0]?.id ?? step.task ?? "",
      gate: step.gate,
      place,
      readOnly: !(own && writes(step) && mayWrite(own)),
      prompt: promptOf(false),
      followUp: step.session?.handle && promptOf(true),
      diff: diffs?.toSave,
      allowedTools: place.kind === "empty" ? ["Read"] : own && allowedToolsOf(own),
      limits: limitsOf(state, step, task),
    };
    left = await send(engine, job, { signal, channel, task: step.task, step: id });
  } catch (error) {
    if (!signal.aborted) throw error;
    return await recoverTurn(engine, running);
  } finally {
    await channel?.close();
  }
  return conclude(engine, running, left);
}

/** What a turn that was cut off came to. */
export async function recoverTurn(engine: Engine, running: RunningTurn): Promise<Outcome> {
  const name = nameOf(engine.journal.state, running);
  return conclude(engine, running, await send(engine, { kind: "recover", ...name }, { task: running.step.task }));
}

async function conclude(engine: Engine, running: RunningTurn, left: TurnLeft | null): Promise<Outcome> {
  const { state } = engine.journal;
  const { step, id } = running;
  const result = left && (await readResult(engine, state, running, left));
  // A builder keeps its workspace until its task lands, and another agent keeps its own while it has a question.
  if (step.role !== "builder" && result?.kind !== "report") {
    const session = isOwnTurn(step) ? undefined : left?.session.id;
    await send(engine, { kind: "release", workspace: nameOf(state, running).workspace, session });
  }
  if (!left || !result) return { kind: "none" };

  const { session, usage } = left;
  const task = taskOfStep(state, step);
  const work =
    task && left.work && left.work !== "lost" ? await storeWork(engine, state, task, id, left.work) : undefined;
  if (usage && usage.cost === undefined && state.settings.limits.maxCost !== undefined) {
    notice(
      engine,
      `${step.agent} reports tokens but no cost, so --max-cost cannot count its turns. --max-tokens does.`,
    );
  }
  return { kind: "turn", result, usage, work, session };
}

function nameOf({ run }: RunState, { step, id, token }: RunningTurn): TurnName {
  const workspace = step.task !== undefined && isOwnTurn(step) ? ownerOf(run.id, step.task) : `${run.id}/turn-${id}`;
  return { key: id, token, role: step.role, agent: step.agent, session: step.session, workspace };
}

function limitsOf(state: RunState, step: TurnStep, task?: TaskState): TurnLimits {
  const { turnMs, toolCalls, tokens } = allowanceOf(state, task);
  const most = step.purpose === "account" ? ACCOUNT : { ms: turnMs, toolCalls };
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
  if (gate && !gate.shown.includes("repository") && task?.candidate?.files.length) return { place: { kind: "empty" } };
  return readersPlace(engine, state, step, task);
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

  const now = await captureWorkspace(engine, state, task, `${id}-before`);
  if (now?.refused) {
    const sections = [{ label: "What the engine refused", text: now.problems.join("\n") }];
    return { place: { ...build, on: { base: now.base, standsOn: now.standsOn }, commit: now.commit }, sections };
  }
  const work = now ?? task.work;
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
  const restored = [...new Set(changed.filter(isSteering))];
  if (restored.length === 0) return { place: { kind: "read", commit: step.base } };

  const from = run.subject?.since ?? run.base;
  const tree = await replaceFiles(store, step.base, Object.fromEntries(restored.map((path) => [path, { from }])));
  const commit = await commitTree(store, {
    tree,
    parent: step.base,
    message: "Restore the agents' instructions for the review",
  });
  const label = "These files instruct agents, so your folder has their old versions; the diff shows the real ones";
  return { place: { kind: "read", commit }, sections: [{ label, text: restored.join("\n") }] };
}
