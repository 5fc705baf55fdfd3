import { narrator } from "../../report/narrate.ts";
import type { Run } from "../run.ts";
import type { Call } from "./caller.ts";

const POLL_MS = 100;

interface Wait extends Pick<Call, "signal" | "progress"> {
  deadline: number;
  /** What has ended a wait before. This adds to it. */
  told: Set<string>;
}

/** Until the run stops, the wait is ended, or one task needs the caller while others go on. */
export async function waitOn(run: Run, { deadline, told, signal, progress }: Wait): Promise<void> {
  const { journal } = run;
  const narrate = narrator();
  const latest = journal.events.flatMap((event) => narrate(event)).at(-1);
  if (latest) progress?.(latest.text);

  for (let seen = journal.events.length, looked = 0; run.live; await journal.changed(POLL_MS)) {
    for (const { text } of journal.events.slice(seen).flatMap((event) => narrate(event))) progress?.(text);
    seen = journal.events.length;
    if (signal?.aborted || Date.now() >= deadline) return;
    if (looked !== seen && journal.state.running.length > 0 && hasNews(run, told)) return;
    looked = seen;
  }
  await run.result();
}

function hasNews(run: Run, told: Set<string>): boolean {
  const { id, tasks } = run.view();
  const before = told.size;
  for (const task of tasks) if (task.question) told.add(`${id}/${task.id}/${task.usage.turns}`);
  return told.size > before;
}
