// Showing a run from its start to its end.
import { DeputantError } from "../errors.ts";
import {
  openRun,
  type Run,
  type RunDetails,
  type RunEvent,
  type RunStatus,
  type RunView,
  resultText,
  type Synthesis,
  synthesise,
} from "../index.ts";
import { formatTime } from "../views/format.ts";
import { type Line, narrator } from "../views/narrate.ts";
import { unmetOf } from "../views/notes.ts";
import { type Blockage, summary } from "../views/summary.ts";
import { WORDS } from "../views/words.ts";
import { interruption } from "./flags.ts";
import { canDraw, showLive } from "./live/live.ts";
import { type Globals, print, printText, say } from "./output.ts";

type LinesOf = (event: RunEvent) => string[];

const EXIT_CODES: Record<RunStatus, number> = { running: 0, done: 0, failed: 1, waiting: 3, cancelled: 130 };

/**
 * Shows a run that this command started until it stops, and sets the exit code from how it ends. If the person answers
 * a question on the screen, the run is resumed and still followed.
 */
export async function follow(run: Run, flags: Globals & { detach?: boolean }): Promise<RunView> {
  const events = run.history();
  // Events from before this start or resume were printed by an earlier command.
  const since = flags.detach ? 0 : events.findLastIndex(({ type }) => type === "resumed" || type === "started");
  const linesOf = linesSince(since);
  const live = !flags.detach && (await canDraw(flags));
  if (live) await showLive(run, false, forScrollback(linesOf));
  else if (flags.detach) await printOpening(run, linesOf);
  else await printLines(run, linesOf);

  const view = run.view();
  if (view.error?.code === "red-baseline") throw new DeputantError(view.error.code, view.error.message);
  process.exitCode = EXIT_CODES[view.status === "waiting" && interruption().aborted ? "cancelled" : view.status];
  return view;
}

/** Follows a run, and then prints its result. */
export async function followToResult(run: Run, flags: Globals & { detach?: boolean }): Promise<void> {
  await printResult(run, await follow(run, flags), flags);
}

/** Shows a run that another process drives, until it stops or the person leaves. Ctrl-C leaves it running. */
export async function watch(run: Run, globals: Globals): Promise<void> {
  const linesOf = linesSince(run.history().length);
  if (await canDraw(globals)) await showLive(run, true, forScrollback(linesOf));
  else for await (const event of run.events({ signal: interruption() })) linesOf(event).forEach(say);
  process.exitCode = EXIT_CODES[run.view().status];
}

/** Prints how a run ended: the recipe's own report where it has one, and the summary. */
export async function printResult(run: Run, view: RunView, globals: Globals): Promise<void> {
  const hasReport = view.returns === "report" || view.returns === "synthesis";
  if (!hasReport || view.status === "running") return printSummary(run, view, globals);
  const details = run.details();
  if (globals.json) return printSummary(run, { ...view, ...resultData(details) }, globals);
  // What to type next goes to stderr, so that stdout can be saved as the report.
  printText(resultText(details));
  say(`\n${summary(view, await flagFor(run), await blockagesOf(run, view))}`);
}

/** What JSON output adds to a run: the result as Markdown, and a synthesis as data too. */
export function resultData(details: RunDetails): { report: string; synthesis?: Synthesis } {
  return { report: resultText(details), synthesis: details.returns === "synthesis" ? synthesise(details) : undefined };
}

export async function printSummary(run: Run, view: RunView, globals: Globals, lead = ""): Promise<void> {
  const blockages = await blockagesOf(run, view);
  const tasks = view.tasks.map((task) =>
    task.status === "blocked" ? { ...task, workspace: blockages[task.with ?? task.id]?.workspace } : task,
  );
  const flag = globals.json ? "" : await flagFor(run);
  print(globals, { ...view, tasks }, () => `${lead}${summary(view, flag, blockages)}`);
}

async function blockagesOf(run: Run, { tasks, lang }: RunView): Promise<Record<string, Blockage>> {
  if (!tasks.some(({ status }) => status === "blocked")) return {};
  const workspaces = await run.workspaces();
  return Object.fromEntries(
    run.details().tasks.map((task) => [task.id, { workspace: workspaces[task.id], unmet: unmetOf(task, WORDS[lang]) }]),
  );
}

/** The `--run` flag that a suggested command needs to act on this run. Empty where this run is the default. */
export async function flagFor(run: Run): Promise<string> {
  const usual = await openRun().catch(() => undefined);
  return usual?.id === run.id ? "" : ` --run ${run.id}`;
}

export function formatLine({ at, task, text }: Line, since = at): string {
  return `${formatTime(Math.max(0, at - since)).padStart(7)}  ${task === undefined ? "" : `[${task}] `}${text}`;
}

/** Returns a function that gives each event's lines. Call it with every event, in order; the first `since` get none. */
function linesSince(since: number): LinesOf {
  const narrate = narrator();
  let index = 0;
  let start: number | undefined;
  return (event) => {
    const lines = narrate(event);
    if (index++ < since) return [];
    start ??= event.at;
    return lines.map((line) => formatLine(line, start));
  };
}

/** The live view shows the tasks' progress itself, and keeps only the lines about the run and the person's requests. */
function forScrollback(linesOf: LinesOf): LinesOf {
  return (event) => linesOf(event).filter(() => !/^(step|gate|round|task)-/.test(event.type));
}

async function printLines(run: Run, linesOf: LinesOf): Promise<void> {
  let seen = 0;
  for await (const event of run.events()) {
    linesOf(event).forEach(say);
    seen++;
  }
  // Tidying up after the run has stopped can leave notices too.
  await run.result();
  run.history().slice(seen).flatMap(linesOf).forEach(say);
}

/**
 * Prints the start of a detached run. It first waits for the baseline tests, since those could still refuse the run.
 */
async function printOpening(run: Run, linesOf: LinesOf): Promise<void> {
  await run.accepted();
  for (const event of run.history()) {
    const lines = linesOf(event);
    if (event.type === "started" || event.type === "notice") lines.forEach(say);
  }
}
