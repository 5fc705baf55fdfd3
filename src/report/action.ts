import { oneLine } from "../text.ts";

/** As much of a transcript's entry as it takes to say what an agent is doing. */
type Entry = { at: number } & (
  | { type: "text"; text: string }
  | { type: "tool-start"; id: string; name: string; input: string }
  | { type: "tool-end"; id: string }
);

export interface Action {
  text: string;
  /** When the agent last said or did anything. */
  at: number;
}

const LONGEST = 200;

/** What an agent is doing, from the end of its transcript: a tool that is still running, else the last thing it did. */
export function currentAction(transcript: Entry[]): Action | undefined {
  const ended = new Set(transcript.flatMap((entry) => (entry.type === "tool-end" ? entry.id : [])));
  const deeds = transcript.filter((entry) => entry.type !== "tool-end");
  const deed = deeds.findLast((entry) => entry.type === "tool-start" && !ended.has(entry.id)) ?? deeds.at(-1);
  if (!deed) return undefined;
  const text = deed.type === "text" ? deed.text : `${deed.name} ${deed.input}`;
  return { text: oneLine(text, LONGEST), at: transcript.at(-1)?.at ?? deed.at };
}
