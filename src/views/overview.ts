// What the dashboard shows first: a lean row for each task, and all that needs a person.
import { objectionToAdding } from "../core/additions.ts";
import { FINAL, objectionTo } from "../core/requests.ts";
import { describeFinding } from "../core/reviews.ts";
import type { Ending, Finding, RunState } from "../core/state.ts";
import { taskOf } from "../core/tasks.ts";
import { oneLine } from "../text.ts";
import type { History } from "./history.ts";
import { describeProof } from "./proof.ts";
import {
  type Action,
  activityOf,
  BUSY,
  branchOf,
  needsPerson,
  quietOf,
  roundOf,
  shortCostOf,
  tallyOf,
  timeOf,
} from "./standing.ts";
import type { RunStanding, RunView, TaskStanding, TaskView } from "./view.ts";
import { WORDS, type Words } from "./words.ts";

/** Picks a status's colour and icon. `waiting` needs the person, `stuck` has given up, and `paused` goes on by itself. */
export type Tone = "idle" | "busy" | "paused" | "waiting" | "stuck" | "done" | "skipped";

export type Choice = "answer" | "tell" | "approve" | "retry" | "skip";

export interface Overview extends Omit<RunView, "tasks"> {
  tone: Tone;
  tasks: TaskRow[];
  /** The number of tasks with each status. */
  tallies: { tone: Tone; count: number; label: string }[];
  holds: Hold[];
  can: { cancel: boolean; resume: boolean; amend: boolean; finish: Ending[] };
}

export interface TaskRow extends Pick<TaskView, "id" | "title" | "dependsOn" | "with"> {
  tone: Tone;
  stage: string;
  /** Empty before the first fix round. */
  round: string;
  /** What its agent is doing, or what is in the way. */
  note?: string;
  agent?: string;
  worker?: string;
  /** Milliseconds for which its agent has been silent. Absent while that is short. */
  quiet?: number;
  ms: number;
  cost?: string;
}

/** A card that asks for a decision: a task that waits or is blocked, failed final gates, or an unclear point of the plan. */
export interface Hold {
  /** The id to put in the request: a task's, a point's, or `final`. */
  task: string;
  /** Absent for a point of the plan, since its question never changes. */
  questionId?: number;
  about: "task" | "whole" | "plan";
  title: string;
  tone: Tone;
  text: string;
  why?: string;
  /** What the last gate that failed has found. */
  findings: string[];
  choices: Choice[];
}

export const RUN_TONES: Record<RunStanding, Tone> = {
  running: "busy",
  done: "done",
  failed: "stuck",
  waiting: "waiting",
  cancelled: "skipped",
  crashed: "stuck",
  merged: "done",
  proposed: "done",
  kept: "skipped",
  discarded: "skipped",
};
const TONES: Partial<Record<TaskStanding, Tone>> = {
  landed: "done",
  done: "done",
  blocked: "stuck",
  waiting: "waiting",
  skipped: "skipped",
};
const TALLIED: Tone[] = ["done", "busy", "waiting", "stuck", "idle", "skipped"];

export function overviewOf(
  view: RunView,
  state: RunState,
  history: History,
  actionOf: (turn: number) => Action | undefined,
  now = Date.now(),
): Overview {
  const { status, finished, tasks, notices, final } = view;
  const words = WORDS[view.lang];
  const running = status === "running";
  return {
    ...view,
    tone: RUN_TONES[view.standing],
    branch: branchOf(view),
    notices: [...new Set(notices)].map(words.stored),
    final: final?.reason ? { ...final, reason: words.stored(final.reason) } : final,
    tasks: tasks.map((task) => taskRow(task, words, task.turn && actionOf(task.turn.id), now)),
    tallies: tallyOf(tasks)
      .map(([standing, count]) => ({
        tone: toneOf({ standing }),
        count,
        label: words.tally(count, words.status[standing]),
      }))
      .sort((one, other) => TALLIED.indexOf(one.tone) - TALLIED.indexOf(other.tone)),
    holds: holdsOf(view, state, history, words),
    can: {
      cancel: running,
      resume: !running && status !== "done" && !finished,
      amend: !objectionToAdding(state),
      finish: endingsOf(view),
    },
  };
}

function holdsOf(view: RunView, state: RunState, history: History, words: Words): Hold[] {
  const open = ({ findings }: { findings: Finding[] }): string[] =>
    findings.filter((finding) => finding.state === "open").map(describeFinding);
  const holds = view.tasks.filter(needsPerson).map((task): Hold => {
    const { id, title, question, questionId, detail = "" } = task;
    const said =
      question === undefined
        ? { text: words.stored(detail), findings: open(taskOf(state, id)) }
        : { text: words.stored(question), why: detail, findings: [] };
    const choices = choicesFor(state, id).filter((choice) => choice !== "tell" || question === undefined);
    return { task: id, questionId, about: "task", title, tone: toneOf(task), ...said, choices };
  });
  for (const { id, text } of view.status === "running" ? view.points : []) {
    holds.push({
      task: id,
      about: "plan",
      title: id,
      tone: "waiting",
      text,
      findings: [],
      choices: ["answer", "skip"],
    });
  }
  if (!isWholeHeld(view)) return holds;
  const said = { text: words.stored(view.final?.reason ?? ""), findings: open(state.final) };
  const { questionId } = history.of();
  return [
    ...holds,
    { task: FINAL, questionId, about: "whole", title: words.whole, tone: "stuck", ...said, choices: ["retry"] },
  ];
}

/** Whether the final gates have failed, and wait for the person to retry them. */
export function isWholeHeld({ final, finished }: RunView): boolean {
  return final?.status === "failed" && !finished;
}

/** The decisions about a task that the run would accept now. */
export function choicesFor(state: RunState, task: string): Choice[] {
  const accepted = (["answer", "tell", "approve", "retry", "skip"] as const).filter(
    (type) => !objectionTo(state, type === "answer" || type === "tell" ? { type, task, text: "?" } : { type, task }),
  );
  return accepted.filter((choice) => choice !== "tell" || !accepted.includes("answer"));
}

function endingsOf({ status, finished, branch, target, head, base }: RunView): Ending[] {
  if (status === "running" || finished?.how === "merge" || finished?.how === "discard") return [];
  if (!branch || head === base) return ["keep", "discard"];
  // A run that started on a detached HEAD has no branch to merge into.
  return target ? ["merge", "pr", "keep", "discard"] : ["pr", "keep", "discard"];
}

function taskRow(task: TaskView, words: Words, action: Action | undefined, now: number): TaskRow {
  const { id, title, dependsOn, turn } = task;
  const note = noteOn(task, words, action);
  return {
    id,
    title: oneLine(title, 200),
    dependsOn,
    with: task.with,
    tone: toneOf(task),
    stage: activityOf(task, words),
    round: roundOf(task, words),
    note: note && oneLine(note, 200),
    agent: turn?.agent,
    worker: task.worker,
    quiet: quietOf(task, action?.at, now),
    ms: timeOf(task, now),
    cost: shortCostOf(task),
  };
}

function noteOn(task: TaskView, words: Words, action: Action | undefined): string | undefined {
  const { status, standing, proof, question, detail } = task;
  if (task.with) return words.with(task.with);
  if (task.tested === false) return words.untested;
  if (status === "landed") return proof && describeProof(proof, words.lang);
  if (BUSY.includes(status) || standing === "unfinished") return action?.text;
  return words.stored(question ?? detail ?? "");
}

function toneOf({ standing, waitingFor }: Pick<TaskView, "standing" | "waitingFor">): Tone {
  if (standing === "waiting" && waitingFor === "provider") return "paused";
  return BUSY.includes(standing) ? "busy" : (TONES[standing] ?? "idle");
}
