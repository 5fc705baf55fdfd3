// What every interface shows of a run. None of them works out state by itself.
import { proofIn } from "../core/answers.ts";
import type { RunEvent } from "../core/events.ts";
import { finalGatesOf, finalNeed, type Need } from "../core/need.ts";
import { openPoints } from "../core/points.ts";
import type { Recipe } from "../core/recipes.ts";
import type { RunState, TaskSeed, TaskState } from "../core/state.ts";
import { type RunStatus, type TaskStatus, taskStatus } from "../core/status.ts";
import { isGate, isOwnTurn, type Step } from "../core/steps.ts";
import { dependenciesOf, openMerge, partsOf, seedOf } from "../core/tasks.ts";
import type { Proof, Role } from "../vocabulary.ts";
import { type History, historyOf, type Moment } from "./history.ts";
import { agentTimeOf, type Spend, spendOf, turnsOf } from "./turns.ts";

/** A status as a person should read it. It tells a crash from a cancellation, and says how a run was finished. */
export type RunStanding = RunStatus | "crashed" | "merged" | "proposed" | "kept" | "discarded";

/**
 * A task's status as a person should read it. A task is `stopped` if its run stopped while it was at work, `unfinished`
 * if its run was finished without it, and `done` if its job, such as a review, had nothing to land.
 */
export type TaskStanding = TaskStatus | "stopped" | "unfinished" | "done";

export interface RunView {
  id: string;
  recipe: Recipe["name"];
  /** What the recipe gives its caller at the end. */
  returns: Recipe["returns"];
  title: string;
  status: RunStatus;
  standing: RunStanding;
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
  /** What is being done for all tasks before they start: the first run of the tests, or the sequencer's turn. */
  preparing: ("baseline" | "order")[];
  /** How the final gates stand. Absent until something has landed, and where the recipe has none. */
  final?: { status: "pending" | "running" | "passed" | "failed"; reason?: string };
  /** The proof of the whole change, in a recipe that does not prove each task. */
  proof?: Proof;
  /** How often a gate has sent work back, that of the whole included. */
  rejections: number;
  usage: Spend;
  startedAt: number;
  /** Running time in milliseconds, without the time spent stopped. */
  elapsed: number;
  notices: string[];
  /** The notices that the person must not miss. */
  warnings: string[];
  /** What the plan leaves unclear. The run does not wait for an answer. */
  points: { id: string; text: string }[];
  error?: { code: string; message: string };
  finished?: RunState["finished"];
  /** The address of its pull request, which `finish pr` updates. */
  pullRequest?: string;
}

export interface TaskView {
  id: string;
  title: string;
  status: TaskStatus;
  standing: TaskStanding;
  /** What it is doing, or why it is pending, skipped or blocked. */
  detail?: string;
  waitingFor?: "answer" | "approval" | "manual" | "checkpoint" | "provider";
  question?: string;
  /** Changes with each question and each decision, so that a request can name what it replies to. */
  questionId: number;
  dependsOn: string[];
  /** Why it is skipped, where the plan or `--only` kept it out of the run. */
  leftOut?: TaskSeed["leftOut"];
  /** Where several tasks land as one change, the others name the first here. Only the first has the turns and usage. */
  with?: string;
  /** Fix rounds so far, those before a retry included. */
  round: number;
  /** How often a gate has sent its work back. */
  rejections: number;
  /** The turn that is running. One that is `fixing` is not yet counted in `round`. */
  turn?: { id: number; role: Role; gate?: string; agent: string; startedAt: number; fixing: boolean };
  /** The other machine that has its turn or its check now. */
  worker?: string;
  commit?: string;
  /** False where it landed with no test command to run. */
  tested?: boolean;
  /** The proof of its latest candidate, once there is one. */
  proof?: Proof;
  /** What the engine noted of its latest candidate, such as a file that its report lists and that did not change. */
  facts: string[];
  /** The final text of a task that builds nothing, or as much of it as there was. */
  result?: string;
  usage: Spend;
  /** Agent time of its ended turns, in milliseconds. */
  ms: number;
}

const SKIPPED = {
  done: "already ticked",
  optional: "optional",
  "not-selected": "not selected",
  person: "skipped by you",
};

const FINISHED = { merge: "merged", pr: "proposed", keep: "kept", discard: "discarded" } as const;

export function runView(state: RunState, events: RunEvent[], status: RunStatus): RunView {
  const { run, halt, settings, finished } = state;
  const history = historyOf(events);
  const moments = [undefined, ...state.tasks].flatMap((task) => history.of(task?.id).moments);
  const live = status === "running";
  return {
    id: run.id,
    recipe: run.recipe.name,
    returns: run.recipe.returns,
    title: run.title,
    status,
    standing: finished ? FINISHED[finished.how] : status === "cancelled" && state.active && !halt ? "crashed" : status,
    branch: state.published || run.recipe.branchFrom === "start" ? state.branch : undefined,
    target: run.target,
    folder: run.folder,
    base: run.base,
    head: state.head,
    parent: run.parent,
    lang: settings.lang,
    agent: mainAgentOf(state),
    tasks: state.tasks.flatMap((task) => taskViews(state, task, history, live)),
    preparing: live ? state.running.flatMap(({ step }) => preparationOf(step) ?? []) : [],
    final: finalView(state, live),
    proof: proofIn(state.final.verdicts),
    rejections: moments.filter(isRejection).length,
    usage: spendOf(turnsOf(history.steps.values())),
    startedAt: history.startedAt,
    elapsed: state.elapsed + (live && state.running.length > 0 ? Math.max(0, Date.now() - state.now) : 0),
    notices: history.notices.flatMap(({ routine, text }) => (routine ? [] : text)),
    warnings: [
      ...history.notices.flatMap(({ warning, text }) => (warning ? text : [])),
      ...flakyTests(moments).map((name) => `This test is flaky. It failed, and passed when run again: ${name}`),
    ],
    points: openPoints(state).map(({ id, text }) => ({ id, text })),
    error: halt?.kind === "error" ? { code: halt.code, message: halt.message } : undefined,
    finished,
    pullRequest: state.pullRequest?.url,
  };
}

function preparationOf(step: Step): RunView["preparing"][number] | undefined {
  if (step.kind === "baseline") return "baseline";
  return step.kind === "turn" && step.purpose === "sequence" ? "order" : undefined;
}

function isRejection({ kind }: Moment): boolean {
  return kind === "rejected";
}

function flakyTests(moments: Moment[]): string[] {
  return [...new Set(moments.flatMap((moment) => (moment.kind === "flaky" ? moment.test : [])))];
}

/** The builder's agent, or in a run that builds nothing that of the role which does the work. */
export function mainAgentOf(state: RunState): string {
  return nameOfAgent(state, state.settings.roles[state.tasks[0]?.role ?? "builder"]);
}

/** An agent that is a command is shown by its name in the `agents` setting, where it has one. */
export function nameOfAgent({ settings }: RunState, spec: string): string {
  const named = /^(command|acp):/.test(spec) && Object.entries(settings.agents).find(([, each]) => each === spec);
  return named ? named[0] : spec;
}

function taskViews(state: RunState, task: TaskState, history: History, live: boolean): TaskView[] {
  const { status, need } = taskStatus(state, task);
  const { steps, moments, rounds, questionId } = history.of(task.id);
  const turns = turnsOf(steps);
  const current = live ? turns.find((turn) => turn.endedAt === undefined) : undefined;
  const shared = {
    status,
    standing: standingOf(state, task, status, live),
    detail: detailOf(state, task, need),
    waitingFor: need.kind === "person" ? need.wants : need.kind === "provider" ? ("provider" as const) : undefined,
    question: need.kind === "person" ? need.text : undefined,
    questionId,
    dependsOn: [...new Set(task.unit.edges.map((edge) => edge.on))],
    leftOut: seedOf(task).leftOut,
    round: rounds,
    worker: live ? steps.find(({ worker, outcome }) => worker && !outcome)?.worker : undefined,
    commit: task.end?.kind === "landed" ? task.end.commit : undefined,
    tested: status === "landed" ? testedOf(task) : undefined,
    proof: proofIn(task.candidate?.verdicts),
    result: status === "landed" ? task.reply : (task.failedTurn?.partial ?? task.reply),
  };
  return partsOf(task).map(({ id, title }) => {
    if (id !== task.id) {
      return { id, title, ...shared, with: task.id, facts: [], rejections: 0, usage: spendOf([]), ms: 0 };
    }
    const turn = current && {
      id: current.id,
      role: current.role,
      gate: current.gate,
      agent: nameOfAgent(state, current.agent),
      startedAt: current.startedAt,
      fixing: current.purpose === "work" && task.candidate !== undefined,
    };
    const rejections = moments.filter(isRejection).length;
    const facts = task.candidate?.facts ?? [];
    return { id, title, ...shared, facts, rejections, turn, usage: spendOf(turns), ms: agentTimeOf(turns) };
  });
}

function standingOf({ finished }: RunState, task: TaskState, status: TaskStatus, live: boolean): TaskStanding {
  if (task.end) return status === "landed" && task.role !== "builder" ? "done" : status;
  if (finished) return "unfinished";
  return live || ["pending", "waiting", "blocked"].includes(status) ? status : "stopped";
}

function testedOf({ candidate }: TaskState): boolean | undefined {
  const checks = Object.values(candidate?.verdicts ?? {}).flatMap(({ check }) => check ?? []);
  return checks.length > 0 ? checks.some(({ tested }) => tested) : undefined;
}

function detailOf(state: RunState, task: TaskState, need: Need): string | undefined {
  if (task.end) return task.end.kind === "skipped" ? SKIPPED[task.end.why] : undefined;
  if (state.finished && need.kind !== "blocked") return undefined;
  switch (need.kind) {
    case "blocked":
      return need.reason;
    case "provider":
      return `Paused until ${new Date(need.pause.until).toISOString().slice(0, 19)}Z: ${need.pause.message}`;
    case "person":
      return task.hold?.kind === "question" ? task.hold.why : undefined;
    case "nothing": {
      const first = [openMerge(state) ?? [], dependenciesOf(state, task)].flat();
      const after = first.flatMap((other) => (other.end || other === task ? [] : other.id));
      if (after.length === 0) return undefined;
      return `after ${after.slice(0, 5).join(", ")}${after.length > 5 ? ", …" : ""}`;
    }
    default: {
      const [step] = need.kind === "steps" ? need.steps : [];
      return step?.kind === "turn" && !isOwnTurn(step) ? (step.gate ?? step.role) : undefined;
    }
  }
}

function finalView(state: RunState, live: boolean): RunView["final"] {
  const { run, final, head } = state;
  if (run.recipe.finalGates.length === 0 || head === run.base) return undefined;
  if (finalGatesOf(state).every((gate) => final.verdicts[gate.name]?.passed)) return { status: "passed" };
  if (live && state.running.some(({ step }) => isGate(step) && step.task === undefined)) {
    return { status: "running" };
  }
  const need = finalNeed(state);
  if (need.kind === "provider") return { status: "pending", reason: `Its provider is paused: ${need.pause.message}` };
  return need.kind === "blocked" ? { status: "failed", reason: need.reason } : { status: "pending" };
}
