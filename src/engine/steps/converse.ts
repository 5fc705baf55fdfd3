import { once } from "node:events";
import type { Agent, AgentEvent, Turn, TurnEnd } from "../../agents/agent.ts";
import { allowedToolsOf } from "../../core/scope.ts";
import type { RunningTurn } from "../../core/state.ts";
import { taskOfTurn } from "../../core/tasks.ts";
import { messageOf } from "../../errors.ts";
import { fullDisk } from "../../journal/disk.ts";
import { addUsage, NO_USAGE } from "../../usage.ts";
import type { Usage } from "../../vocabulary.ts";
import { type Channel, type Context, reportDenials } from "../context.ts";
import { holdsResult } from "../read-result.ts";
import type { TurnLog } from "../turn-log.ts";
import { watchTurn } from "../watch.ts";
import { delayed, launcherFor } from "./launcher.ts";
import type { Site } from "./site.ts";

interface Conversation {
  agent: Agent;
  site: Site;
  log: TurnLog;
  prompt: string;
  home: string;
  followUp: boolean;
  channel?: Channel;
  signal: AbortSignal;
}

/** An adapter that has still not returned this long after a stop is left behind, so that it cannot hang the run. */
const GIVE_UP_MS = 8000;

/** Runs the agent under watch, in the sandbox, and logs how it ended. No process of its outlasts the call. */
export async function converse(
  context: Context,
  { id, step, token }: RunningTurn,
  conversation: Conversation,
): Promise<void> {
  const { agent, site, log, prompt, home, followUp, channel } = conversation;
  const { sandbox, journal, layout } = context;
  const { cwd, readOnly } = site;
  const { session } = log.record;
  const task = taskOfTurn(journal.state, step);
  const stopper = new AbortController();
  const signal = AbortSignal.any([conversation.signal, stopper.signal]);

  // The log can fail on a full disk. That must stop the turn, not throw into an adapter's callback.
  const faults: unknown[] = [];
  const guarded = (write: () => void): void => {
    try {
      write();
    } catch (error) {
      faults.push(error);
      stopper.abort();
    }
  };
  const watched = { id, task, cwd, accounting: step.purpose === "account", reportsTools: agent.capabilities.turnLimit };
  const watch = watchTurn(context, watched, (stop) => {
    if (!signal.aborted) guarded(() => log.update({ stop }));
    stopper.abort();
  });
  const see = (event: AgentEvent): void => {
    guarded(() => log.see(event));
    watch.see(event);
  };
  // What a delegate's children use counts against its own limits.
  const used = { own: NO_USAGE, children: NO_USAGE };
  const charge = (who: keyof typeof used, usage: Usage): void => {
    used[who] = usage;
    see({ type: "usage", usage: addUsage(used.own, used.children) });
  };
  channel?.onUsage((usage) => charge("children", usage));
  let over = false;
  const emit = (event: AgentEvent): void => {
    if (over) return;
    if (event.type === "usage") charge("own", event.usage);
    else see(event);
  };

  const own = task?.role === step.role ? task : undefined;
  const taskId = own?.unit.stages[own.stage]?.[0]?.id ?? step.task ?? "";
  const env = {
    DEPUTANT_ROLE: step.role,
    DEPUTANT_TASK: taskId,
    DEPUTANT_SESSION: session.id,
    DEPUTANT_TURN: token,
  };
  const grants = [channel?.access, { readable: [layout.documents], env }];
  const { launch, close } = launcherFor(context, { agent, site, home, grants, signal });

  const allowedTools = site.bare ? ["Read"] : own && allowedToolsOf(own);
  const turn: Turn = {
    role: step.role,
    task: taskId,
    session: session.id,
    resume: followUp ? session.handle : undefined,
    token,
    prompt,
    cwd,
    home,
    documents: layout.documents,
    spool: log.folder,
    readOnly,
    confined: sandbox.confined,
    allowedTools,
    mcp: agent.capabilities.mcp ? channel?.mcp : undefined,
    signal,
    emit,
    launch,
    isComplete: (text) => holdsResult(step, text, token),
  };
  const end = await runToEnd(agent, turn);
  over = true;
  watch.end();
  const denials = await close();
  // A full disk is no fault of the agent's.
  log.finish(end.kind === "failed" && fullDisk(layout.root) ? { kind: "stopped", text: end.text } : end);
  reportDenials(context, denials, step.task);
  if (faults.length > 0) throw faults[0];
}

async function runToEnd(agent: Agent, turn: Turn): Promise<TurnEnd> {
  const stopped: TurnEnd = { kind: "stopped", text: "" };
  try {
    const abandoned = once(delayed(turn.signal, GIVE_UP_MS), "abort").then(() => stopped);
    const end = await Promise.race([agent.run(turn), abandoned]);
    // A stop counts against no limit, so one that nobody asked for could repeat without end.
    if (end.kind !== "stopped" || turn.signal.aborted) return end;
    return { kind: "failed", text: end.text, message: "It stopped before it had finished." };
  } catch (error) {
    return turn.signal.aborted ? stopped : { kind: "failed", text: "", message: messageOf(error) };
  }
}
