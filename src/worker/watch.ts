import { isAbsolute, relative } from "node:path";
import { outside } from "../allowed-paths.ts";
import { awakeNow } from "../clock.ts";
import { digestOf } from "../files.ts";
import { fullDisk } from "../store/layout.ts";
import { tokensOf } from "../vocabulary.ts";
import type { AgentEvent } from "./agents/agent.ts";
import type { TurnLimits } from "./jobs.ts";
import type { Machine } from "./machine.ts";
import { maskSecrets } from "./sandbox/mask.ts";

const LOOK_EVERY_MS = 250;
/** The same action, failing this often with no edit between, is a loop. */
const REPEATS = 5;

/** Why the watch stopped a turn. A `stall` is the agent's fault. A `limit` is the machine's, such as a full disk. */
export interface Stop {
  kind: "stall" | "limit";
  reason: string;
}

interface Watched extends TurnLimits {
  cwd: string;
  /** An agent that does not report its tool calls may be running a command whenever it is silent. */
  reportsTools: boolean;
}

/** Enforces a turn's limits while it runs, and looks for stalls. Calls `stop` at the first that it meets. */
export function watchTurn(
  { layout, secrets }: Machine,
  turn: Watched,
  stop: (why: Stop) => void,
): { see(event: AgentEvent): void; end(): void } {
  const { ms, silenceMs, toolCalls, tokens, allowedPaths, changed } = turn;
  const stall = (reason: string): void => stop({ kind: "stall", reason });

  const began = awakeNow();
  let lastEventAt = began;
  let calls = 0;
  const open = new Map<string, AgentEvent & { type: "tool-start" }>();
  const failures = new Map<string, number>();

  const look = (): void => {
    const now = awakeNow();
    if (fullDisk(layout.root)) stop({ kind: "limit", reason: "The disk is full." });
    else if (now - began >= ms) stall(`It ran past the turn's time limit of ${seconds(ms)}.`);
    else if (turn.reportsTools && open.size === 0 && now - lastEventAt >= silenceMs) {
      stall(`It was silent for ${seconds(silenceMs)}.`);
    }
  };
  const timer = setInterval(look, LOOK_EVERY_MS);

  const see = (event: AgentEvent): void => {
    lastEventAt = awakeNow();
    if (event.type === "usage" && tokens !== undefined && tokensOf(event.usage) >= tokens) {
      stall(`It went past the limit of ${tokens} tokens.`);
    }
    if (event.type === "tool-start") {
      open.set(event.id, event);
      if (++calls > toolCalls) stall(`It went past the limit of ${toolCalls} tool calls.`);
      if (event.kind === "spawn") stall("It tried to start an agent of its own.");
      const stray = outside(allowedPaths, pathsWithin(turn.cwd, event.writes)).find((path) => !changed.includes(path));
      if (stray) stall(`It wrote to ${stray}, outside the allowed paths.`);
    }
    if (event.type === "tool-end") {
      const call = open.get(event.id);
      open.delete(event.id);
      if (call?.kind === "edit" && !event.failed) failures.clear();
      if (!call || !event.failed) return;
      const action = `${call.name} ${call.input}`;
      const key = digestOf(`${action}\0${event.output}`);
      const count = (failures.get(key) ?? 0) + 1;
      failures.set(key, count);
      if (count < REPEATS) return;
      // Masked before it is cut, since half a secret would no longer be recognised.
      const shown = maskSecrets(action, secrets).slice(0, 200);
      stall(`No progress: the same action failed ${count} times (${shown}).`);
    }
  };
  return { see, end: () => clearInterval(timer) };
}

/**
 * The paths that lie in the workspace, from its top. A file elsewhere never lands, and the sandbox decides about it.
 */
function pathsWithin(cwd: string, paths: string[] = []): string[] {
  return paths
    .map((path) => (isAbsolute(path) ? relative(cwd, path) : path.replace(/^\.\//, "")))
    .filter((path) => !path.startsWith("../"));
}

function seconds(ms: number): string {
  return ms >= 120_000 ? `${Math.round(ms / 60_000)} min` : `${ms / 1000} s`;
}
