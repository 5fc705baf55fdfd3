// Runs an agent for one turn: starts its processes in the sandbox, logs what it does, and stops it at its limits.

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
  /** Tells the agent how the project is set up and tested in this folder. */
  commands?: string;
  /** Text to add to the prompt, such as the output of a set-up that failed. */
  note?: string;
}

interface PreparedTurn {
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
const CANCEL_MS = 3000;
/** An adapter that has still not returned this long after a stop is left behind, so that it cannot hang the run. */
const GIVE_UP_MS = 8000;

/** Writes how the turn ended to its log. All of the turn's processes have ended when it resolves. */
export async function runAgent(machine: Machine, job: TurnJob, io: JobIo, prepared: PreparedTurn): Promise<void> {
  const { agent, folder, tools, log, prompt, preamble, home, resume } = prepared;
  const { sandbox, layout } = machine;
  const { role, task, gate, effort, token, readOnly, allowedTools } = job;
  const { channel, report } = io;
  const { cwd } = folder;
  const session = log.record.session.id;
  const stopper = new AbortController();
  const signal = AbortSignal.any([io.signal, stopper.signal]);

  // The log can fail on a full disk. That must stop the turn, not throw into an adapter's callback.
  const faults: unknown[] = [];
  const record = (write: () => void): void => {
    try {
      write();
    } catch (error) {
      faults.push(error);
      stopper.abort();
    }
  };
  const watch = watchTurn(machine, { ...job.limits, cwd, reportsTools: agent.capabilities.turnLimit }, (stop) => {
    if (!signal.aborted) record(() => log.update({ stop }));
    stopper.abort();
  });
  const see = (event: AgentEvent): void => {
    record(() => log.see(event));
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
    // A reviewer's commands run the code under review, which could read the token here and print a verdict of its own.
    // The model does not need the variable, since its prompt has the token.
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
  // A full disk is not the agent's fault, so the turn counts as stopped, not as failed.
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
    // A stopped turn is taken again and counts against no limit. If nobody asked for the stop, that could repeat for
    // ever.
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
  const overdue = delayed(signal, CANCEL_MS);
  const launched = new Set<Launched>();
  const denials = new Set<string>();
  return {
    async launch(command) {
      // An agent may fetch a new key for each turn.
      secrets.push(...(agent.secrets ?? []).filter((secret) => !secrets.includes(secret)));
      const started = await sandbox.launch({
        ...command,
        cwd,
        home,
        readOnly,
        access: mergeAccess([...grants, command.access]),
        secrets,
        // Without our sandbox an agent uses its own, which may not let it write to a cache outside its home.
        cache: readOnly || !sandbox.confined ? undefined : "agents",
        // An interactive process gets time to cancel through its protocol. Any other is stopped at once.
        signal: AbortSignal.any([command.interactive ? overdue : signal, command.signal ?? overdue]),
      });
      launched.add(started);
      void started.exited.then((exit) => {
        launched.delete(started);
        for (const denial of exit.denials) denials.add(denial);
      });
      return started;
    },
    async close() {
      await Promise.all([...launched].map((each) => each.stop()));
      return [...denials];
    },
  };
}

/** A signal that aborts `ms` after this one does. */
function delayed(signal: AbortSignal, ms: number): AbortSignal {
  const later = new AbortController();
  const start = (): unknown => setTimeout(() => later.abort(), ms).unref();
  if (signal.aborted) start();
  else signal.addEventListener("abort", start);
  return later.signal;
}
