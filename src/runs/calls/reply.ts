// The calls by which an agent hands work on, and the replies that it gets.

import { fenceFor } from "../../text.ts";
import { taskTable } from "../../views/summary.ts";
import type { RunView, TaskView } from "../../views/view.ts";
import { resultText } from "../../views/written/result.ts";
import type { Run } from "../run.ts";

/** Hosts cut or refuse a longer result. */
const DIFF_CHARS = 60_000;

const NOTICES = 5;

const NEEDS_INPUT = { en: "[delegate needs input]", ja: "[delegate 要追加情報]" };

export async function replyOf(run: Run): Promise<Reply> {
  const view = run.view();
  const { id, status, returns, tasks, error } = view;
  const table = tasks.length > 1 ? [taskTable(view)] : [];
  // Such as uncommitted work that was left behind, or a host that the sandbox denied.
  const notices = view.notices.slice(-NOTICES);
  const reply = (kind: Reply["kind"], ...parts: string[]): Reply => ({ kind, id, text: parts.join("\n\n") });

  const waiting = tasks.filter((task) => task.question && !task.with);
  if (waiting.length > 0 && !error && status !== "cancelled") {
    return reply(
      "question",
      ...waiting.map((task) => questionOf(view, task)),
      ...(returns === "text" ? [] : notices),
      ...table,
    );
  }
  if (status === "running") {
    return reply(
      "running",
      `[delegate running]\nid: ${id}\nThe work goes on. Wait for it with TaskOutput (wait: true), and do not start it again.`,
      ...notices,
      ...table,
    );
  }
  if (status === "done") return reply("result", returns === "text" ? (tasks[0]?.result ?? "") : await reportOf(run));

  const aborted = `[delegate aborted]\nid: ${id}\n${reasonOf(view)}`;
  if (returns !== "text") return reply("aborted", aborted, await reportOf(run));
  const partial = tasks[0]?.result;
  return reply("aborted", aborted, ...notices, ...(partial ? [`Partial text:\n${partial}`] : []));
}

function questionOf({ id, lang, tasks }: RunView, task: TaskView): string {
  const head = `${NEEDS_INPUT[lang]}\nid: ${tasks.length > 1 ? `${id}/${task.id}` : id}`;
  if (task.waitingFor === "answer") return `${head}\n${task.question}`;
  return `${head}\n${task.title}: ${task.question}\nOnly the person approves. To put it to them, send "approve" to this id.`;
}

function reasonOf({ error, status, tasks, final }: RunView): string {
  if (error) return error.message;
  if (status === "cancelled") return "It was cancelled.";
  const stuck = tasks.filter((task) => !task.with && (task.status === "blocked" || task.waitingFor === "provider"));
  const reasons = stuck.map(({ id, detail }) => (tasks.length > 1 ? `Task ${id}: ${detail}` : detail));
  return reasons.join("\n") || (final?.reason ?? "It has stopped, and waits for the person to resume it.");
}

async function reportOf(run: Run): Promise<string> {
  const details = run.details();
  const { id, returns, branch } = details;
  const parts = [resultText(details).trimEnd()];
  if (returns === "report") parts.push(fencedDiff(await run.diff(undefined, { maxChars: DIFF_CHARS + 1 }), id));
  return [...parts, `id: ${id}${branch ? `\nbranch: ${branch}` : ""}`].filter(Boolean).join("\n\n");
}

function fencedDiff(diff: string, id: string): string {
  if (diff === "") return "";
  const shown = diff.slice(0, DIFF_CHARS).trimEnd();
  const fence = fenceFor(shown, 3);
  const rest = diff.length > DIFF_CHARS ? `\nThe diff is cut here. For all of it: deputant diff --run ${id}` : "";
  return `${fence}diff\n${shown}\n${fence}${rest}`;
}

/** The engine as a calling agent sees it, in this process or through a channel. */
export interface Caller {
  delegate(job: DelegateJob, call: Call): Promise<Reply>;
  /** Answers or re-instructs an agent, and returns as the call that started it would. */
  send(id: string, message: string, call: Call): Promise<Reply>;
  output(id: string, wait: boolean, call: Call): Promise<Reply>;
  stop(id: string): Promise<Reply>;
}

export interface DelegateJob {
  prompt: string;
  description?: string;
}

export interface Call {
  /** Stops the work that this call set going. */
  signal?: AbortSignal;
  /** After this long the call returns the id, and the work goes on. */
  patienceMs?: number;
  progress?(text: string): void;
  /** Asks the person, never a model. Absent where there is no way to. */
  confirm?(question: string): Promise<boolean>;
}

export interface Reply {
  kind: "result" | "question" | "running" | "aborted";
  /** The run's id. */
  id: string;
  text: string;
}
