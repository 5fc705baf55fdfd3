import type { Agent, Turn } from "../../agents/agent.ts";
import type { Access, Launched } from "../../sandbox/sandbox.ts";
import type { Context } from "../context.ts";
import type { Site } from "./site.ts";

/** How long an adapter has to cancel a turn through its protocol before the process is stopped for it. */
const GOODBYE_MS = 3000;

interface Setting {
  agent: Agent;
  site: Site;
  home: string;
  /** They add to what each command asks for itself. */
  grants: (Access | undefined)[];
  signal: AbortSignal;
}

interface Launcher {
  launch: Turn["launch"];
  /** Stops whatever still runs, and resolves to all that the sandbox denied. */
  close(): Promise<string[]>;
}

/** Starts one turn's processes in its sandbox. */
export function launcherFor({ sandbox, secrets }: Context, { agent, site, home, grants, signal }: Setting): Launcher {
  const { cwd, readOnly } = site;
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
        access: merge([command.access, site.access, ...grants]),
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
export function delayed(signal: AbortSignal, ms: number): AbortSignal {
  const later = new AbortController();
  const start = (): unknown => setTimeout(() => later.abort(), ms).unref();
  if (signal.aborted) start();
  else signal.addEventListener("abort", start);
  return later.signal;
}

function merge(all: (Access | undefined)[]): Access {
  const list = (key: Exclude<keyof Access, "env">): string[] => all.flatMap((access) => access?.[key] ?? []);
  const env: Record<string, string> = Object.assign({}, ...all.map((access) => access?.env));
  return {
    hosts: list("hosts"),
    readable: list("readable"),
    writable: list("writable"),
    sockets: list("sockets"),
    env,
  };
}
