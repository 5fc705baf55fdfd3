// When a run needs the person: the notifications that it sends, and the questions that the terminal asks.
import type { Request } from "../core/events.ts";
import { inert, oneLine } from "../text.ts";
import type { RunView } from "./view.ts";

/** A moment at which a person should look at a run. */
export interface Attention {
  event: "needs-person" | "ended";
  run: string;
  title: string;
  status: RunView["status"];
  task?: string;
  message: string;
}

/** Returns a function to call with each new view of a run. It returns only what it did not find in the view before. */
export function attentionWatcher(): (view: RunView) => Attention[] {
  const told = new Set<string>();
  return ({ id: run, title, status, tasks }) => {
    const moments = tasks.flatMap(({ id: task, status: taskStatus, question, detail, with: leader }): Attention[] => {
      const message =
        taskStatus === "blocked" ? `Task ${task} is blocked: ${detail}` : question && `Task ${task}: ${question}`;
      return message && !leader ? [{ event: "needs-person", run, title, status, task, message }] : [];
    });
    if (status !== "running") moments.push({ event: "ended", run, title, status, message: `${title}: ${status}` });
    const fresh = moments.filter(({ message }) => !told.has(message));
    told.clear();
    for (const { message } of moments) told.add(message);
    return fresh;
  };
}

/** Something that only a person can settle, by typing a line. */
export interface Ask {
  task: string;
  kind: "answer" | "approval" | "point";
  heading: string;
  text: string;
}

export function asksOf({ tasks, points, status, error, finished }: RunView): Ask[] {
  if ((status !== "running" && status !== "waiting") || error || finished) return [];
  const waiting = tasks.flatMap(({ id, title, question, detail, waitingFor, with: leader }): Ask[] => {
    if (question === undefined || leader) return [];
    const kind = waitingFor === "answer" ? "answer" : "approval";
    const heading = oneLine(`Task ${id} (${oneLine(title, 50)}) ${kind === "answer" ? "asks" : "waits for you"}:`, 300);
    return [{ task: id, kind, heading, text: inert(detail ? `${question}\n(${detail})` : question).trim() }];
  });
  // The run does not wait for the plan's unclear points, so they are asked only while it is running.
  const unclear = (status === "running" ? points : []).map(
    ({ id, text }): Ask => ({ task: id, kind: "point", heading: `The plan is unclear (${id})`, text: inert(text) }),
  );
  return [...waiting, ...unclear];
}

/** What a typed line decides, if anything. An input method may give its letters at full width. */
export function replyTo({ task, kind }: Ask, line: string): Request | undefined {
  const text = line.trim();
  if (kind === "point") return text ? { type: "answer", task, text } : { type: "skip", task };
  if (kind === "answer") return text ? { type: "answer", task, text } : undefined;
  const word = text.normalize("NFKC").toLowerCase();
  if (["y", "yes", "approve"].includes(word)) return { type: "approve", task };
  return word === "skip" ? { type: "skip", task } : undefined;
}
