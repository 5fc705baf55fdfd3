import { join } from "node:path";
import type { AgentEvent } from "../agents/agent.ts";
import { textIn } from "../files.ts";
import { type RunLayout, TURN_FILES } from "../journal/layout.ts";

const TAIL_ENTRIES = 10;

export interface TurnText {
  prompt: string;
  transcript: (AgentEvent & { type: "text" | "tool-start" | "tool-end"; at: number })[];
}

export function readTurn(layout: RunLayout, id: number, { tail = false } = {}): TurnText {
  const read = (name: string): string => textIn(join(layout.turn(id), name)) ?? "";
  // What follows the last line break is still being written, or was cut off by a crash.
  const lines = read(TURN_FILES.transcript)
    .split("\n")
    .slice(tail ? -TAIL_ENTRIES - 1 : 0, -1);
  return { prompt: tail ? "" : read(TURN_FILES.prompt), transcript: lines.flatMap(parseEntry) };
}

function parseEntry(line: string): TurnText["transcript"] {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}
