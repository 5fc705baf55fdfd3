import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Agent } from "../../agents/agent.ts";
import type { Outcome } from "../../core/events.ts";
import { MAX_DEPTH } from "../../core/limits.ts";
import type { TurnResult } from "../../core/results.ts";
import type { RunningTurn } from "../../core/state.ts";
import type { Session, TurnStep } from "../../core/steps.ts";
import { taskOfTurn } from "../../core/tasks.ts";
import { watchCheckout } from "../../git/checkout-watch.ts";
import { assign } from "../../prompts/assign.ts";
import { renderPrompt } from "../../prompts/render.ts";
import { maskSecrets } from "../../sandbox/mask.ts";
import { setAside } from "../../sandbox/trusted-settings.ts";
import { type Channel, type Context, notice, ownerOf, workshopOf } from "../context.ts";
import { holdsResult, readResult } from "../read-result.ts";
import { TurnLog } from "../turn-log.ts";
import { capture } from "./capture.ts";
import { converse } from "./converse.ts";
import { diffsFor } from "./material.ts";
import { leaveSite, prepareSite } from "./site.ts";

/** How much of an unfinished message is kept. */
const PARTIAL_CHARS = 8000;
const PATHS_NAMED = 20;
const LOST: TurnResult = {
  kind: "failure",
  reason: "Its workspace was lost, and has been put back as it was before that turn.",
  partial: "",
  canAsk: false,
};

/** One turn of one agent, recorded in this order: intent, output, the ref of its work, result. */
export async function takeTurn(context: Context, running: RunningTurn, signal: AbortSignal): Promise<Outcome> {
  const { step, id, token } = running;
  const { state } = context.journal;
  const agent = agentOf(context, step);
  let channel: Channel | undefined;
  let log: TurnLog;
  try {
    const site = await prepareSite(context, running, signal);
    const { cwd } = site;
    // Agents resume by directory, so a session that has lost its own starts afresh, and is given the history.
    const session: Session =
      step.session?.cwd === cwd ? step.session : { id: `${state.run.id}-${id}`, agent: step.agent, cwd };
    const home = join(context.layout.homes, session.id);
    const followUp = session.handle !== undefined && agent.capabilities.resume;
    channel = step.role === "delegate" ? await context.openChannel?.(context, running) : undefined;

    const inputs = [
      ...site.inputs,
      ...(channel?.inputs ?? []),
      ...(await diffsFor(context, step, { followUp, folder: site.bare ? cwd : home })),
    ];
    const mayDelegate = channel !== undefined && state.run.depth < MAX_DEPTH;
    const assignment = assign(state, step, {
      token,
      followUp,
      mayDelegate,
      conflicts: site.footing?.conflicted !== undefined,
      inputs,
    });
    const prompt = maskSecrets(renderPrompt(assignment, context.overrides[step.role]), context.secrets);
    const { repository, sandbox } = context;
    const trespasses = repository && !sandbox.confined ? await watchCheckout(repository.store.repository) : undefined;

    signal.throwIfAborted();
    log = new TurnLog(
      context.layout.turn(id),
      { session, footing: site.footing, absent: site.absent },
      context.secrets,
    );
    log.begin(prompt);
    await converse(context, running, { agent, site, log, prompt, home, followUp, channel, signal });
    reportTrespasses(context, (await trespasses?.()) ?? [], step.task);
  } catch (error) {
    if (!signal.aborted) throw error;
    return await recoverTurn(context, running);
  } finally {
    await channel?.close();
  }
  return conclude(context, running, log);
}

/** What a turn that was cut off came to. One that had finished is not paid for again. */
export async function recoverTurn(context: Context, running: RunningTurn): Promise<Outcome> {
  const log = TurnLog.read(context.layout.turn(running.id), context.secrets);
  if (!log) {
    await leaveSite(context, running);
    return { kind: "none" };
  }
  if (!log.record.end) {
    const { session } = log.record;
    const home = join(context.layout.homes, session.id);
    const turn = {
      spool: log.folder,
      home,
      resume: running.step.session?.handle,
      emit: log.see.bind(log),
      isComplete: (text: string) => holdsResult(running.step, text, running.token),
    };
    log.finish((await context.agents.get(running.step.agent)?.recover?.(turn)) ?? { kind: "stopped", text: "" });
  }
  return conclude(context, running, log);
}

async function conclude(context: Context, running: RunningTurn, log: TurnLog): Promise<Outcome> {
  const { step, id } = running;
  const { session, usage, footing, absent = [] } = log.record;
  for (const path of setAside(absent)) {
    notice(
      context,
      `Settings that your tools would run unasked appeared during an agent's turn. Read ${path}, and rename it to use it.`,
      { warning: true },
    );
  }
  const task = taskOfTurn(context.journal.state, step);
  const lost = task && footing && (await isLost(context, task.id));
  const result = lost ? LOST : await resultOf(context, running, log);
  const reported = result.kind === "report" ? result.report.changedFiles.map(({ path }) => path) : [];
  const work = task && footing && !lost ? await capture(context, id, task, footing, reported) : undefined;

  if (usage && usage.cost === undefined && context.journal.state.settings.limits.maxCost !== undefined) {
    notice(
      context,
      `${step.agent} reports tokens but no cost, so --max-cost cannot count its turns. --max-tokens does.`,
    );
  }

  const lasts = task?.role === step.role;
  await leaveSite(context, running, result);
  if (!lasts) await rm(join(context.layout.homes, session.id), { recursive: true, force: true }).catch(() => undefined);
  return { kind: "turn", result, usage, work, session };
}

async function resultOf(context: Context, { step, token }: RunningTurn, { record }: TurnLog): Promise<TurnResult> {
  const { end = { kind: "stopped", text: "" }, stop, session } = record;
  if (end.kind === "refused") {
    return { kind: "refusal", cause: end.cause, message: end.message, resetsAt: end.resetsAt };
  }

  const { text } = end;
  const partial = text.slice(-PARTIAL_CHARS).trim();
  const canAsk = session.handle !== undefined && context.agents.get(step.agent)?.capabilities.resume === true;
  // Asking only helps where the work may be sound and its account missing.
  const failure = (reason: string): TurnResult => ({
    kind: "failure",
    reason,
    partial,
    canAsk: canAsk && step.role === "builder",
  });
  if (end.kind === "failed") return failure(end.message);
  if (end.kind === "stopped" && !holdsResult(step, text, token)) {
    return stop?.kind === "stall" ? failure(stop.reason) : { kind: "interruption", partial };
  }
  const result = await readResult(context, step, { text, token, cwd: session.cwd });
  return result.kind === "failure" ? failure(result.reason) : result;
}

function reportTrespasses(context: Context, paths: string[], task?: string): void {
  const named = paths.length > PATHS_NAMED ? [`${paths[0]} and ${paths.length - 1} other files`] : paths;
  const what = "in your checkout changed while an agent ran without the sandbox. If that was not you, it was an agent.";
  for (const name of named) notice(context, `${name} ${what}`, { task, warning: true });
}

/** The folder may have been deleted, or a power cut may have lost the record of what was checked out in it. */
async function isLost(context: Context, task: string): Promise<boolean> {
  const workspace = await workshopOf(context).pool.claim("build", ownerOf(context.layout.id, task));
  return (await workspace.base()) === undefined;
}

function agentOf({ agents }: Context, step: TurnStep): Agent {
  const agent = agents.get(step.agent);
  if (!agent) throw new Error(`The agent ${step.agent} was not opened.`);
  return agent;
}
