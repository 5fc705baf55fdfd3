// Runs an agent under watch, in the sandbox.

import { once } from "node:events";
import { messageOf } from "../errors.ts";
import { fullDisk } from "../store/layout.ts";
import { addUsage, NO_USAGE, type Usage } from "../vocabulary.ts";
import type { Agent, AgentEvent, Turn, TurnEnd } from "./agents/agent.ts";
import { holdsResult } from "./agents/result-block.ts";
import type { JobIo, TurnJob } from "./jobs.ts";
import type { Machine } from "./machine.ts";
import type { TurnTools } from "./own-tools.ts";
import { type Access, type Launched, mergeAccess } from "./sandbox/sandbox.ts";
import type { TurnLog } from "./turn-log.ts";
import { watchTurn } from "./watch.ts";

export interface TurnFolder {
  cwd: string;
  access?: Access;
  /** How the project is set up and tested in it. */
  commands?: string;
  /** What the prompt has to add about it. */
  note?: string;
}

interface Conversation {
  agent: Agent;
  folder: TurnFolder;
  tools: TurnTools;
  log: TurnLog;
  prompt: string;
  preamble: string;
  home: string;
  /** The handle of the session to continue. */
  resume?: string;
}

/** How long an adapter has to cancel a turn through its protocol before the process is stopped for it. */
const GOODBYE_MS = 3000;
/** An adapter that has still not returned this long after a stop is left behind, so that it cannot hang the run. */
const GIVE_UP_MS = 8000;

/** Logs how the turn ended. No process of its outlasts the call. */
export async function converse(machine: Machine, job: TurnJob, io: JobIo, conversation: Conversation): Promise<void> {
  const { agent, folder, tools, log, prompt, preamble, home, resume } = conversation;
  const { sandbox, layout } = machine;
  const { role, task, gate, effort, token, readOnly, allowedTools } = job;
  const { channel, report } = io;
  const { cwd } = folder;
  const session = log.record.session.id;
  const stopper = new AbortController();
  const signal = AbortSignal.any([io.signal, stopper.signal]);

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
  const watch = watchTurn(machine, { ...job.limits, cwd, reportsTools: agent.capabilities.turnLimit }, (stop) => {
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
    const event = { type: "usage", usage: addUsage(used.own, used.children) } as const;
    see(event);
    report(event);
  };
  channel?.onUsage((usage) => charge("children", usage));
  let over = false;
  const emit = (event: AgentEvent): void => {
    if (over) return;
    if (event.type === "usage") charge("own", event.usage);
    else if (event.type === "notice") report(event);
    else see(event);
  };

  const env = {
    DEPUTANT_ROLE: role,
    DEPUTANT_GATE: gate ?? "",
    DEPUTANT_EFFORT: effort ?? "",
    DEPUTANT_TASK: task,
    DEPUTANT_SESSION: session,
    // The code under review inherits this, and could print a verdict with it. A model has the token from its prompt.
    DEPUTANT_TURN: job.place.kind === "review" || readOnly ? "withheld" : token,
  };
  const grants = [folder.access, channel?.access, { readable: [layout.documents, ...tools.readable], env }];
  const { launch, close } = launcherFor(machine, agent, { cwd, home, readOnly, signal }, grants);
  const turn: Turn = {
    ...{ role, task, session, resume, token, prompt, cwd, home, readOnly, allowedTools, signal, emit, launch },
    preamble,
    documents: layout.documents,
    spool: log.folder,
    confined: sandbox.confined,
    mcp: agent.capabilities.mcp ? channel?.mcp : undefined,
    ownServers: agent.capabilities.mcp ? tools.servers : [],
    skillFolders: tools.skillFolders,
    effort,
    isComplete: (text) => holdsResult(job, text),
  };
  const end = await runToEnd(agent, turn);
  over = true;
  watch.end();
  const denials = await close();
  // A full disk is no fault of the agent's.
  log.finish(end.kind === "failed" && fullDisk(layout.root) ? { kind: "stopped", text: end.text } : end);
  // Only the person can widen the sandbox, so they hear of what it denied.
  for (const text of denials.slice(0, 5)) report({ type: "notice", text });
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

/** Starts one turn's processes. `close` stops whatever still runs, and resolves to all that the sandbox denied. */
export function launcherFor(
  { sandbox, secrets }: Pick<Machine, "sandbox" | "secrets">,
  agent: Agent,
  { cwd, home, readOnly, signal }: Pick<Turn, "cwd" | "home" | "readOnly" | "signal">,
  grants: (Access | undefined)[],
): { launch: Turn["launch"]; close(): Promise<string[]> } {
  const overdue = delayed(signal, GOODBYE_MS);
  const launched = new Set<Launched>();
  const denials = new Set<string>();
  return {
    async launch(command) {
      // An agent may fetch a new key for each turn.
      secrets.push(...(agent.secrets ?? []).filter((secret) => !secrets.includes(secret)));
      const process = await sandbox.launch({
        ...command,
        cwd,
        home,
        readOnly,
        access: mergeAccess([...grants, command.access]),
        secrets,
        // Unconfined, an agent's own sandbox may not reach a cache outside its home.
        cache: readOnly || !sandbox.confined ? undefined : "agents",
        signal: AbortSignal.any([command.interactive ? overdue : signal, command.signal ?? overdue]),
      });
      launched.add(process);
      void process.exited.then((exit) => {
        launched.delete(process);
        for (const denial of exit.denials) denials.add(denial);
      });
      return process;
    },
    async close() {
      await Promise.all([...launched].map((process) => process.stop()));
      return [...denials];
    },
  };
}

/** A signal that follows this one after `ms`. */
function delayed(signal: AbortSignal, ms: number): AbortSignal {
  const later = new AbortController();
  const start = (): unknown => setTimeout(() => later.abort(), ms).unref();
  if (signal.aborted) start();
  else signal.addEventListener("abort", start);
  return later.signal;
}
