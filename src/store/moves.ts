// A journal names folders as they were when its run started. A file beside it lists how they have moved since.
import { dirname, join } from "node:path";
import type { RunEvent } from "../core/events.ts";
import { textIn, writeWhole } from "../files.ts";

export interface Move {
  from: string;
  to: string;
}

export function recordMove(journal: string, move: Move): void {
  const moves = movesOf(journal);
  if (JSON.stringify(moves.at(-1)) === JSON.stringify(move)) return;
  writeWhole(fileBeside(journal), JSON.stringify([...moves, move]), { flush: true });
}

/** The event, with the paths that it names where they are now. */
export function withMoves(journal: string, event: RunEvent): RunEvent {
  if (event.type !== "started" && event.type !== "revised") return event;
  const moves = movesOf(journal);
  if (moves.length === 0) return event;
  const now = (path: string): string =>
    moves.reduce((at, { from, to }) => (`${at}/`.startsWith(`${from}/`) ? to + at.slice(from.length) : at), path);

  const source = { ...event.source, path: event.source.path && now(event.source.path) };
  if (event.type === "revised") return { ...event, source };
  const { folder, cwd, checkout, gitFolder } = event.run;
  const places = {
    folder: now(folder),
    cwd: now(cwd),
    checkout: checkout && now(checkout),
    gitFolder: gitFolder && now(gitFolder),
  };
  return { ...event, source, run: { ...event.run, ...places } };
}

function movesOf(journal: string): Move[] {
  return JSON.parse(textIn(fileBeside(journal)) ?? "[]");
}

function fileBeside(journal: string): string {
  return join(dirname(journal), "moves.json");
}
