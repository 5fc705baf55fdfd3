import type { Request } from "../core/events.ts";
import { inert, oneLine } from "../text.ts";
import type { RunView } from "./view.ts";

/** Something that only a person can settle, by typing a line. */
export interface Ask {
  task: string;
  kind: "answer" | "approval";
  heading: string;
  text: string;
}

export function asksOf({ tasks, status, error, finished }: RunView): Ask[] {
  if ((status !== "running" && status !== "waiting") || error || finished) return [];
  return tasks.flatMap(({ id, title, question, detail, waitingFor, with: leader }): Ask[] => {
    if (question === undefined || leader) return [];
    const kind = waitingFor === "answer" ? "answer" : "approval";
    const heading = oneLine(`Task ${id} ${kind === "answer" ? "asks" : "waits for you"}: ${title}`, 300);
    return [{ task: id, kind, heading, text: inert(detail ? `${question}\n(${detail})` : question).trim() }];
  });
}

/** What a typed line decides, if anything. An input method may give its letters at full width. */
export function replyTo({ task, kind }: Ask, line: string): Request | undefined {
  const text = line.trim();
  if (kind === "answer") return text ? { type: "answer", task, text } : undefined;
  const word = text.normalize("NFKC").toLowerCase();
  if (["y", "yes", "approve"].includes(word)) return { type: "approve", task };
  return word === "skip" ? { type: "skip", task } : undefined;
}
