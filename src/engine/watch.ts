import { isAbsolute, relative } from "node:path";
import type { AgentEvent } from "../agents/agent.ts";
import { allowanceOf, spentLimit } from "../core/limits.ts";
import { outOfScope } from "../core/scope.ts";
import type { RunState, TaskState } from "../core/state.ts";
import { digestOf } from "../digest.ts";
import { fullDisk } from "../journal/disk.ts";
import { maskSecrets } from "../sandbox/mask.ts";
import { addUsage, NO_USAGE, tokensOf } from "../usage.ts";
import type { Context } from "./context.ts";

const LOOK_EVERY_MS = 250;
/** The same action, failing this often with no edit between, is a loop. */
const REPEATS = 5;
/** An agent that is asked for its state has little to do. */
const ACCOUNT = { turnMs: 120_000, toolCalls: 10 };

/** Why a turn was stopped. A `stall` counts against its agent; a `limit` belongs to the task or the run. */
export interface Stop {
  kind: "stall" | "limit";
  reason: string;
}

export interface Watched {
  id: number;
  task?: TaskState;
  cwd: string;
  accounting: boolean;
  /** An agent that does not report its tool calls may be running a command whenever it is silent. */
  reportsTools: boolean;
}

/** The run's state, counting what running turns have used so far. */
export function withSpending({ journal, spending }: Context): RunState {
  const { state } = journal;
  const live = state.running.map(({ id }) => spending.get(id) ?? NO_USAGE);
  return { ...state, usage: live.reduce(addUsage, state.usage) };
}

/** Enforces the limits while a turn runs, and looks for stalls. Calls `stop` at the first that it meets. */
export function watchTurn(
  context: Context,
  turn: Watched,
  stop: (why: Stop) => void,
): { see(event: AgentEvent): void; end(): void } {
  const { id, task, accounting } = turn;
  const allowed = allowanceOf(context.journal.state, task);
  const turnMs = accounting ? Math.min(allowed.turnMs, ACCOUNT.turnMs) : allowed.turnMs;
  const toolCalls = accounting ? Math.min(allowed.toolCalls, ACCOUNT.toolCalls) : allowed.toolCalls;
  const { silenceTimeout } = context.journal.state.settings.limits;
  const stall = (reason: string): void => stop({ kind: "stall", reason });

  const began = performance.now();
  let lastSign = began;
  let calls = 0;
  const open = new Map<string, AgentEvent & { type: "tool-start" }>();
  const failures = new Map<string, number>();

  const look = (): void => {
    const now = performance.now();
    const state = withSpending(context);
    const used = context.spending.get(id) ?? NO_USAGE;
    const counts = task && {
      ...task.counts,
      tokens: task.counts.tokens + tokensOf(used),
      cost: task.counts.cost + (used.cost ?? 0),
    };
    const limit = spentLimit(
      { ...state, elapsed: state.elapsed + Date.now() - state.now },
      task && counts && { ...task, counts },
    );
    if (fullDisk(context.layout.root)) stop({ kind: "limit", reason: "The disk is full." });
    else if (limit) stop({ kind: "limit", reason: limit });
    else if (!task && tokensOf(used) >= allowed.tokens) stall(`It went past the limit of ${allowed.tokens} tokens.`);
    else if (now - began >= turnMs) stall(`It ran past the turn's time limit of ${seconds(turnMs)}.`);
    else if (turn.reportsTools && open.size === 0 && now - lastSign >= silenceTimeout) {
      stall(`It was silent for ${seconds(silenceTimeout)}.`);
    }
  };
  const timer = setInterval(look, LOOK_EVERY_MS);

  const see = (event: AgentEvent): void => {
    lastSign = performance.now();
    if (event.type === "usage") context.spending.set(id, event.usage);
    if (event.type === "tool-start") {
      open.set(event.id, event);
      if (++calls > toolCalls) stall(`It went past the limit of ${toolCalls} tool calls.`);
      if (event.kind === "spawn") stall("It tried to start an agent of its own.");
      const [stray] = task ? outOfScope(task, pathsWithin(turn.cwd, event.writes)) : [];
      if (stray && task?.work?.files.includes(stray) !== true) {
        stall(`It wrote to ${stray}, outside the allowed paths.`);
      }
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
      const shown = maskSecrets(action, context.secrets).slice(0, 200);
      stall(`No progress: the same action failed ${count} times (${shown}).`);
    }
  };
  return { see, end: () => clearInterval(timer) };
}

/** Scratch files elsewhere are the sandbox's concern, and never part of a candidate. */
function pathsWithin(cwd: string, paths: string[] = []): string[] {
  return paths
    .map((path) => (isAbsolute(path) ? relative(cwd, path) : path.replace(/^\.\//, "")))
    .filter((path) => !path.startsWith("../"));
}

function seconds(ms: number): string {
  return ms >= 120_000 ? `${Math.round(ms / 60_000)} min` : `${ms / 1000} s`;
}
