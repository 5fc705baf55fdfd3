// What every interface shows of a run. None of them works out state by itself.
import type { RunEvent } from "../core/events.ts";
import { finalGatesOf, finalNeed, type Need } from "../core/need.ts";
import type { Recipe } from "../core/recipes.ts";
import type { TurnResult } from "../core/results.ts";
import type { RunState, TaskState, Verdicts } from "../core/state.ts";
import { type RunStatus, type TaskStatus, taskStatus } from "../core/status.ts";
import { isGate, isOwnTurn, type TurnStep } from "../core/steps.ts";
import { dependenciesOf, partsOf } from "../core/tasks.ts";
import { addUsage, NO_USAGE, type Proof, type Role, tokensOf, type Usage } from "../vocabulary.ts";

export interface RunView {
  id: string;
  recipe: Recipe["name"];
  /** What the recipe gives its caller at the end. */
  returns: Recipe["returns"];
  title: string;
  status: RunStatus;
  /** Absent where the recipe makes none, or has not yet. */
  branch?: string;
  /** The branch that `finish` merges into by default. */
  target?: string;
  folder: string;
  base: string;
  head: string;
  parent?: string;
  lang: "en" | "ja";
  /** The builder's agent, or that of the one role that does the work. */
  agent: string;
  tasks: TaskView[];
  /** The gates of the whole, where the recipe has any and something has landed. */
  final?: { status: "pending" | "running" | "passed" | "failed"; reason?: string };
  /** Of the whole, where the recipe proves that rather than each task. */
  proof?: Proof;
  usage: Spend;
  startedAt: number;
  /** Running time in milliseconds, without the time spent stopped. */
  elapsed: number;
  notices: string[];
  /** The notices that the person must not miss. */
  warnings: string[];
  error?: { code: string; message: string };
  finished?: RunState["finished"];
}

export interface TaskView {
  id: string;
  title: string;
  status: TaskStatus;
  /** What it is doing, or why it is pending, skipped or blocked. */
  detail?: string;
  waitingFor?: "answer" | "approval" | "manual" | "checkpoint" | "provider";
  question?: string;
  dependsOn: string[];
  /** The first task of the change that it is part of, where that is another. Turns and usage are shown on that one. */
  with?: string;
  /** Fix rounds so far. */
  round: number;
  /** The turn that is running. One that is `fixing` is not yet counted in `round`. */
  turn?: { id: number; role: Role; agent: string; startedAt: number; fixing: boolean };
  commit?: string;
  /** False where it landed with no test command to run. */
  tested?: boolean;
  /** Of its latest candidate, once that has passed or failed the proof. */
  proof?: Proof;
  /** The final text of a task that builds nothing, or as much of it as there was. */
  result?: string;
  usage: Spend;
  /** Agent time of its ended turns, in milliseconds. */
  ms: number;
}

/** `tokens` and `cost` are null unless every turn reported them. `knownCost` and the parts sum those that did. */
export interface Spend extends Omit<Usage, "cost"> {
  turns: number;
  tokens: number | null;
  cost: number | null;
  knownCost: number;
}

const SKIPPED = {
  done: "already ticked",
  optional: "optional",
  "not-selected": "not selected",
  person: "skipped by you",
};

export function runView(state: RunState, events: RunEvent[], status: RunStatus): RunView {
  const { run, halt, settings } = state;
  const turns = turnsOf(events);
  const byTask = new Map<string | undefined, TurnView[]>();
  for (const turn of turns) {
    const earlier = byTask.get(turn.task);
    if (earlier) earlier.push(turn);
    else byTask.set(turn.task, [turn]);
  }
  const live = status === "running";
  return {
    id: run.id,
    recipe: run.recipe.name,
    returns: run.recipe.returns,
    title: run.title,
    status,
    branch: state.published || run.recipe.branchFrom === "start" ? state.branch : undefined,
    target: run.target,
    folder: run.folder,
    base: run.base,
    head: state.head,
    parent: run.parent,
    lang: settings.lang,
    agent: nameOfAgent(state, settings.roles[state.tasks[0]?.role ?? "builder"]),
    tasks: state.tasks.flatMap((task) => taskViews(state, task, byTask.get(task.id) ?? [], live)),
    final: finalView(state),
    proof: proofOf(state.final.verdicts),
    usage: spendOf(turns),
    startedAt: events[0]?.at ?? 0,
    elapsed: state.elapsed + (live && state.running.length > 0 ? Math.max(0, Date.now() - state.now) : 0),
    notices: events.flatMap((event) => (event.type === "notice" && !event.routine ? event.text : [])),
    warnings: [
      ...events.flatMap((event) => (event.type === "notice" && event.warning ? event.text : [])),
      ...flakyTests(events).map((name) => `This test is flaky. It failed, and passed when run again: ${name}`),
    ],
    error: halt?.kind === "error" ? { code: halt.code, message: halt.message } : undefined,
    finished: state.finished,
  };
}

function flakyTests(events: readonly RunEvent[]): string[] {
  const checks = events.flatMap((event) =>
    "outcome" in event && event.outcome.kind === "check" ? event.outcome.check : [],
  );
  return [...new Set(checks.flatMap(({ flaky = [] }) => flaky))];
}

export function spendOf(all: TurnView[]): Spend {
  // A provider's refusal with nothing used is no turn that anyone paid for.
  const turns = all.filter(
    (turn) => turn.endedAt !== undefined && (turn.usage || (turn.result !== "refusal" && turn.result !== "none")),
  );
  const { cost = 0, ...parts } = turns.reduce((sum, turn) => addUsage(sum, turn.usage ?? NO_USAGE), NO_USAGE);
  return {
    ...parts,
    turns: turns.length,
    tokens: turns.every((turn) => turn.usage) ? tokensOf(parts) : null,
    cost: turns.every((turn) => turn.usage?.cost !== undefined) ? cost : null,
    knownCost: cost,
  };
}

/** A configured name reads better than the command behind it. */
export function nameOfAgent({ settings }: RunState, spec: string): string {
  const named = /^(command|acp):/.test(spec) && Object.entries(settings.agents).find(([, each]) => each === spec);
  return named ? named[0] : spec;
}

function taskViews(state: RunState, task: TaskState, turns: TurnView[], live: boolean): TaskView[] {
  const { status, need } = taskStatus(state, task);
  const current = live ? turns.find((turn) => turn.endedAt === undefined) : undefined;
  const shared = {
    status,
    detail: detailOf(state, task, need),
    waitingFor: need.kind === "person" ? need.wants : need.kind === "provider" ? ("provider" as const) : undefined,
    question: need.kind === "person" ? need.text : undefined,
    dependsOn: [...new Set(task.unit.edges.map((edge) => edge.on))],
    round: Math.max(task.counts.rounds, 0),
    commit: task.end?.kind === "landed" ? task.end.commit : undefined,
    tested: status === "landed" ? testedOf(task) : undefined,
    proof: proofOf(task.candidate?.verdicts),
    result: status === "landed" ? task.reply : (task.failedTurn?.partial ?? task.reply),
  };
  return partsOf(task).map(({ id, title }) => {
    if (id !== task.id) return { id, title, ...shared, with: task.id, usage: spendOf([]), ms: 0 };
    const turn = current && {
      id: current.id,
      role: current.role,
      agent: nameOfAgent(state, current.agent),
      startedAt: current.startedAt,
      fixing: current.purpose === "work" && task.candidate !== undefined,
    };
    const ms = turns.reduce((sum, each) => sum + (each.endedAt ?? each.startedAt) - each.startedAt, 0);
    return { id, title, ...shared, turn, usage: spendOf(turns), ms };
  });
}

function proofOf(verdicts: Verdicts = {}): Proof | undefined {
  return Object.values(verdicts).find(({ proof }) => proof)?.proof;
}

function testedOf({ candidate }: TaskState): boolean | undefined {
  const checks = Object.values(candidate?.verdicts ?? {}).flatMap(({ check }) => check ?? []);
  return checks.length > 0 ? checks.some(({ tested }) => tested) : undefined;
}

function detailOf(state: RunState, task: TaskState, need: Need): string | undefined {
  if (task.end) return task.end.kind === "skipped" ? SKIPPED[task.end.why] : undefined;
  switch (need.kind) {
    case "blocked":
      return need.reason;
    case "provider":
      return `Paused until ${new Date(need.pause.until).toISOString().slice(0, 19)}Z: ${need.pause.message}`;
    case "person":
      return task.hold?.kind === "question" ? task.hold.why : undefined;
    case "nothing": {
      const after = dependenciesOf(state, task).flatMap((other) => (other.end ? [] : other.id));
      return `after ${after.slice(0, 5).join(", ")}${after.length > 5 ? ", …" : ""}`;
    }
    default: {
      const [step] = need.kind === "steps" ? need.steps : [];
      return step?.kind === "turn" && !isOwnTurn(step) ? (step.gate ?? step.role) : undefined;
    }
  }
}

function finalView(state: RunState): RunView["final"] {
  const { run, final, head } = state;
  if (run.recipe.finalGates.length === 0 || head === run.base) return undefined;
  if (finalGatesOf(state).every((gate) => final.verdicts[gate.name]?.passed)) return { status: "passed" };
  if (state.running.some(({ step }) => isGate(step) && step.task === undefined)) {
    return { status: "running" };
  }
  const need = finalNeed(state);
  if (need.kind === "provider") return { status: "pending", reason: `Its provider is paused: ${need.pause.message}` };
  return need.kind === "blocked" ? { status: "failed", reason: need.reason } : { status: "pending" };
}

export interface TurnView {
  id: number;
  task?: string;
  role: Role;
  purpose: TurnStep["purpose"];
  agent: string;
  session?: string;
  startedAt: number;
  endedAt?: number;
  /** `none` where its agent was never started. */
  result?: TurnResult["kind"] | "none";
  usage?: Usage;
}

export function turnsOf(events: RunEvent[]): TurnView[] {
  const turns = new Map<number, TurnView>();
  for (const event of events) {
    if (event.type === "step-started" && event.step.kind === "turn") {
      const { task, role, purpose, agent } = event.step;
      turns.set(event.id, { id: event.id, task, role, purpose, agent, startedAt: event.at });
    }
    const turn = event.type === "step-ended" && turns.get(event.id);
    if (!turn) continue;
    const ended = event.outcome.kind === "turn" ? event.outcome : undefined;
    Object.assign(turn, {
      endedAt: event.at,
      result: ended?.result.kind ?? "none",
      usage: ended?.usage,
      session: ended?.session?.id,
    });
  }
  return [...turns.values()];
}
