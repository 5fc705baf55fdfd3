// Showing a run from its start to its end.
import { DeputantError } from "../errors.ts";
import { openRun, type Run, type RunEvent, type RunStatus, type RunView } from "../index.ts";
import { formatTime } from "../report/format.ts";
import { type Line, narrator } from "../report/narrate.ts";
import { summary } from "../report/summary.ts";
import { type Globals, print, say } from "./output.ts";

const EXIT_CODES: Record<RunStatus, number> = { running: 0, done: 0, failed: 1, waiting: 3, cancelled: 130 };

/** Prints a line for each step while the run goes on, and sets the exit code from how it ends. */
export async function follow(run: Run, flags: Globals & { detach?: boolean }): Promise<RunView> {
  const narrate = narrator();
  const { events } = run.journal;
  // What happened before this start or resume has been told already.
  const since = flags.detach ? 0 : events.findLastIndex(({ type }) => type === "resumed" || type === "started");
  const [start] = events.slice(since);
  let index = 0;
  for await (const event of run.events()) {
    const lines = narrate(event);
    if (index++ >= since && (!flags.detach || isOpening(event)))
      for (const line of lines) say(formatLine(line, start?.at));
    // A detached run is left once it is past what could still refuse it.
    const { baseline, run: info } = run.journal.state;
    if (flags.detach && index === events.length && (baseline || info.recipe.baseline !== "refuse")) break;
  }

  const view = flags.detach && !run.journal.state.halt ? run.view() : await run.result();
  if (view.error?.code === "red-baseline") throw new DeputantError(view.error.code, view.error.message);
  process.exitCode = EXIT_CODES[view.status];
  return view;
}

export async function printSummary(run: Run, view: RunView, globals: Globals, lead = ""): Promise<void> {
  const blocked = view.tasks.some((task) => task.status === "blocked");
  const workspaces = blocked ? await run.workspaces() : {};
  const tasks = view.tasks.map((task) =>
    task.status === "blocked" ? { ...task, workspace: workspaces[task.with ?? task.id] } : task,
  );
  const flag = globals.json ? "" : await flagFor(run);
  print(globals, { ...view, tasks }, () => `${lead}${summary(view, flag, workspaces)}`);
}

/** What to add to a command so that it acts on this run. */
export async function flagFor(run: Run): Promise<string> {
  const usual = await openRun().catch(() => undefined);
  return usual?.id === run.id ? "" : ` --run ${run.id}`;
}

export function formatLine({ at, task, text }: Line, since = at): string {
  return `${formatTime(Math.max(0, at - since)).padStart(7)}  ${task === undefined ? "" : `[${task}] `}${text}`;
}

function isOpening({ type }: RunEvent): boolean {
  return type === "started" || type === "notice";
}
